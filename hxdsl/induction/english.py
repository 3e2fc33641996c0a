"""Rules, tests and scores in the table's own words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hxdsl.induction.rules import Learned, Rule, Test, without
from hxdsl.induction.scoring import Scores, true_labels
from hxdsl.phrases import counted
from hxdsl.reading.table import Table
from hxdsl.reading.table_cells import cell_text

VERBS = {"=": "", "<=": "at most ", ">": "above "}


@dataclass(frozen=True, slots=True)
class Coverage:
    rows: int
    precision: float | None

    def __str__(self) -> str:
        right = "" if self.precision is None else f", precision {self.precision:.1%}"
        return f"covers {counted(self.rows, 'row')}{right}"


def coverages(learned: Learned, table: Table) -> list[Coverage]:
    """One for each rule, then the fallback's. An ordered rule sees what earlier ones left."""
    truth = np.array(true_labels(learned, table), dtype=object)
    left = everything = np.arange(len(table))
    found = []
    for rule, label in zip(
        (*learned.rules, Rule(())), (*learned.labels, learned.fallback), strict=True
    ):
        rows = rule.covered(table, left if learned.ordered or not rule.tests else everything)
        precision = float((truth[rows] == label).mean()) if len(rows) else None
        found.append(Coverage(len(rows), precision))
        left = without(left, rows)
    return found


def shown(value: float | str) -> str:
    """Text that could break a line or steer the terminal is quoted, with escapes."""
    text = cell_text(value)
    return (text if text.isprintable() else repr(text)) or "missing"


def statement(test: Test) -> str:
    negation = "not " * test.negated
    return f"{shown(test.column)} is {negation}{VERBS[test.operator]}{shown(test.value)}"


def conclusion(learned: Learned, label: str) -> str:
    if learned.positive not in (None, label):
        return f"{shown(learned.target)} is not {shown(str(learned.positive))}"
    return f"{shown(learned.target)} is {shown(label)}"


def describe_rules(learned: Learned, table: Table) -> Iterator[str]:
    *covers, rest = coverages(learned, table)
    if learned.ordered:
        yield from ("The first rule that covers a row decides.", "")
    for number, (rule, label, cover) in enumerate(
        zip(learned.rules, learned.labels, covers, strict=True), 1
    ):
        yield f"Rule {number}: {conclusion(learned, label)}  ({cover})"
        yield from _conditions(rule, "if", "  ")
        yield ""
    opening = "Otherwise, as a fallback" if learned.rules else "No rule helps. As a fallback"
    yield f"{opening}: {conclusion(learned, learned.fallback)}  ({rest})"


def _conditions(rule: Rule, opening: str, indent: str) -> Iterator[str]:
    for position, test in enumerate(rule.tests):
        yield f"{indent}{'and' if position else opening:>{max(3, len(opening))}} {statement(test)}"
    for exception in rule.exceptions:
        yield from _conditions(exception, "unless", indent + "    ")


def describe_size(learned: Learned) -> str:
    rules, clauses = len(learned.rules), len(learned.clauses)
    counts = (
        ("rule", rules),
        ("exception", max(0, clauses - rules)),
        ("literal", len(learned.tests)),
    )
    return ", ".join(counted(count, noun) for noun, count in counts)


def describe_scores(scores: Scores) -> str:
    subject = "mean over the labels" if scores.positive is None else f"for {shown(scores.positive)}"
    return (
        f"accuracy {scores.accuracy:.1%}; {subject}: precision {scores.precision:.1%}, "
        f"recall {scores.recall:.1%}, F1 {scores.f1:.1%}"
    )
