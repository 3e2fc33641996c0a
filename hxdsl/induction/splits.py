"""Repeatable splits of a table's rows."""

import numpy as np

from hxdsl.arrays import Ints, Ints32


def folds(classes: Ints32, count: int, most_rows: int | None = None) -> list[tuple[Ints, Ints]]:
    """Ascending (training, held-out) rows, with each class spread evenly over the folds."""
    rows = np.random.default_rng(0).permutation(len(classes))[:most_rows]
    rows = rows[np.argsort(classes[rows], kind="stable")]
    fold = np.full(len(classes), -1)
    fold[rows] = np.arange(len(rows)) % count
    return [
        (np.flatnonzero((fold >= 0) & (fold != held)), np.flatnonzero(fold == held))
        for held in range(min(count, len(rows)))
    ]
