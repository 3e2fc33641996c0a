"""How well rules do on rows that they were not learned from."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from hxdsl.arrays import Ints
from hxdsl.induction.learner import learn
from hxdsl.induction.problem import labelled
from hxdsl.induction.rules import Learned
from hxdsl.induction.settings import Settings
from hxdsl.induction.splits import folds
from hxdsl.reading.table import Table
from hxdsl.reading.table_cells import find_symbol


@dataclass(frozen=True, slots=True, eq=False)
class Scores:
    """Precision, recall and F1 are those of `positive`, or else their mean over the labels."""

    rows: Ints
    accuracy: float
    precision: float
    recall: float
    f1: float
    positive: str | None


def hold_out(table: Table, settings: Settings) -> Scores:
    """Learn again without a fifth of the rows, and score on that fifth."""
    training, held = folds(labelled(table, settings.target).codes, 5)[0]
    return score(learn(table.take(training), settings), table, held)


def score(learned: Learned, table: Table, rows: Ints) -> Scores:
    said = learned.predict(table.take(rows))
    truth = true_labels(learned, table)
    pairs = Counter(zip(said, (truth[row] for row in rows.tolist()), strict=True))
    right, given, due = Counter[str](), Counter[str](), Counter[str]()
    for (label, true_label), count in pairs.items():
        given[label] += count
        due[true_label] += count
        right[label] += count * (label == true_label)
    labels = sorted(given | due) if learned.positive is None else [learned.positive]
    precision, recall, f1 = np.mean(
        [
            (
                right[label] / max(1, given[label]),
                right[label] / max(1, due[label]),
                2 * right[label] / max(1, given[label] + due[label]),
            )
            for label in labels
        ],
        axis=0,
    ).tolist()
    return Scores(rows, right.total() / len(rows), precision, recall, f1, learned.positive)


def true_labels(learned: Learned, table: Table) -> list[str]:
    """Each row's label as the rules would spell it. Given a positive, all others are one."""
    column = labelled(table, learned.target)
    known = {*learned.labels, learned.fallback, learned.positive or learned.fallback}
    labels = [find_symbol(symbol, known) or symbol for symbol in column.symbols]
    if learned.positive is not None:
        labels = [label if label == learned.positive else learned.fallback for label in labels]
    return [labels[code] for code in column.codes.tolist()]
