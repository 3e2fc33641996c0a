"""Which columns, if any, the label is a function of."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import prod

import numpy as np

from hxdsl.arrays import Ints
from hxdsl.induction.problem import Problem
from hxdsl.reading.table import Column

FEW_VALUES = 32  # a column with more is a measurement, which a look-up table cannot hold
MOST_COLUMNS = 100  # whose pairs are tried
MOST_DETERMINANTS = 4
SAMPLE_ROWS = 10_000
NEARLY_ALL = 0.9
SLACK = 0.01  # the two errors are estimated in different ways


def is_identifier(column: Column) -> bool:
    """Text that differs in nearly every row: a rule about it would only recite the table."""
    rows = len(column.codes)
    return len(column.symbols) > NEARLY_ALL * rows and rows > FEW_VALUES


def is_truth_table(problem: Problem) -> bool:
    """Nearly every combination of the columns' values occurs, and each with one label."""
    columns = problem.features.columns
    sizes = [column.distinct for column in columns]
    if max(sizes) > FEW_VALUES or prod(sizes) > 2 * len(problem):
        return False
    keys = _keys(columns, slice(None))
    seen = len(np.unique(keys))
    labelled = len(np.unique(keys * problem.target.distinct + problem.classes))
    return seen == labelled and seen >= NEARLY_ALL * prod(sizes)


def likely_determinants(problem: Problem, error: float) -> tuple[Column, ...]:
    """A few columns whose look-up table errs no more than `error`. Empty if none are found."""
    columns = [c for c in problem.features.columns if 1 < c.distinct <= FEW_VALUES][:MOST_COLUMNS]
    rows = np.random.default_rng(0).permutation(len(problem))[:SAMPLE_ROWS]
    classes = problem.classes[rows]

    def lookup_error(chosen: Sequence[Column]) -> float:
        """Leaving out one row at a time: it is right if its label still leads its combination."""
        labels = problem.target.distinct
        pairs, counts = np.unique(_keys(chosen, rows) * labels + classes, return_counts=True)
        first = np.diff(pairs // labels, prepend=-1) > 0
        starts = np.flatnonzero(first)
        top = np.maximum.reduceat(counts, starts)
        leaders = np.add.reduceat(counts >= top[first.cumsum() - 1] - 1, starts)
        return 1 - float(top[(leaders == 1) & (top > 1)].sum()) / len(rows)

    best: tuple[Column, ...] = ()
    least = 1.0
    options: Iterable[tuple[Column, ...]] = combinations(columns, 2)
    while len(best) < MOST_DETERMINANTS:
        found = min(options, key=lookup_error, default=None)
        if found is None or lookup_error(found) >= least:
            break
        best, least = found, lookup_error(found)
        options = [(*best, column) for column in columns if column not in best]
    return best if least <= error + SLACK and len(best) < len(problem.features.columns) else ()


def _keys(columns: Sequence[Column], rows: Ints | slice) -> Ints:
    """One number for each combination of values."""
    keys = columns[0].codes[rows].astype(np.int64)
    for column in columns[1:]:
        keys = keys * column.distinct + column.codes[rows]
    return keys
