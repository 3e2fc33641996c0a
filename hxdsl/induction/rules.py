"""Default rules with exceptions, and what they say about a table's rows."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.reading.table import Column, Table
from hxdsl.values import Decision

Operator: TypeAlias = Literal["<=", ">", "="]


@dataclass(frozen=True, slots=True)
class Test:
    """A literal. A comparison is false of a symbol, so `not <=` differs from `>`."""

    __test__ = False  # for pytest

    column: str
    operator: Operator
    value: float | str
    negated: bool = False

    def __invert__(self) -> "Test":
        return replace(self, negated=not self.negated)

    def accepts(self, cell: float | str) -> bool:
        if isinstance(cell, str) or isinstance(self.value, str):
            return (cell == self.value) != self.negated
        return (cell <= self.value if self.operator == "<=" else cell > self.value) != self.negated

    def holds(self, table: Table, rows: Ints) -> Bools:
        column = table.column(self.column)
        start, stop = self._codes(column)
        # Unsigned, a code below `start` wraps around to a large one.
        offsets = column.codes.take(rows).view(np.uint32) - start
        return offsets >= stop - start if self.negated else offsets < stop - start

    def _codes(self, column: Column) -> tuple[int, int]:
        """The range of codes that pass, before negation."""
        numbers = len(column.numbers)
        if isinstance(self.value, str):
            at = bisect_left(column.symbols, self.value)
            return numbers + at, numbers + at + (column.symbols[at : at + 1] == (self.value,))
        cut = int(column.numbers.searchsorted(self.value, "right"))
        return (0, cut) if self.operator == "<=" else (cut, numbers)


@dataclass(frozen=True, slots=True)
class Rule:
    """Covers a row if all its tests hold and none of its exceptions covers the row."""

    tests: tuple[Test, ...]
    exceptions: tuple["Rule", ...] = ()

    def covered(self, table: Table, rows: Ints) -> Ints:
        """Those of the ascending `rows` that the rule covers."""
        for test in self.tests:
            rows = rows.compress(test.holds(table, rows))
        for exception in self.exceptions:
            rows = without(rows, exception.covered(table, rows))
        return rows

    def clauses(self) -> Iterator["Rule"]:
        """The exceptions at every depth, each before its parent, and last the rule itself."""
        for exception in self.exceptions:
            yield from exception.clauses()
        yield self


@dataclass(frozen=True, slots=True)
class Learned:
    """The first rule that covers a row gives its label. With none, the row gets `fallback`."""

    target: str
    positive: str | None  # as the user asked; then every rule gives this label
    rules: tuple[Rule, ...]
    labels: tuple[str, ...]  # one for each rule
    fallback: str
    method: str = ""  # in words, with the settings that were used

    @property
    def ordered(self) -> bool:
        return len(set(self.labels)) > 1

    @property
    def clauses(self) -> tuple[Rule, ...]:
        """Rules and exceptions. Identical ones stand once."""
        return tuple(dict.fromkeys(clause for rule in self.rules for clause in rule.clauses()))

    @property
    def tests(self) -> tuple[Test, ...]:
        return tuple(test for clause in self.clauses for test in clause.tests)

    @property
    def symbols(self) -> dict[str, set[str]]:
        """For each column that the rules read, the symbols that they name."""
        named: dict[str, set[str]] = {}
        for test in self.tests:
            named.setdefault(test.column, set())
            if isinstance(test.value, str):
                named[test.column].add(test.value)
        return named

    def respelled(self, table: Table) -> Table:
        """Another table than the one learned from, with its symbols spelled as the rules do."""
        named = self.symbols
        columns = (c.spelled_like(named[c.name]) if c.name in named else c for c in table.columns)
        return Table(table.name, tuple(columns))

    def deciding_rules(self, table: Table, rows: Ints) -> Ints:
        """For each row the position of its first covering rule, or `len(rules)` for none."""
        deciding = np.full(len(table), len(self.rules))
        left = rows
        for position, rule in enumerate(self.rules):
            covered = rule.covered(table, left)
            deciding[covered] = position
            left = without(left, covered)
        return deciding.take(rows)

    def predict(self, table: Table) -> list[str]:
        labels = (*self.labels, self.fallback)
        deciding = self.deciding_rules(table, np.arange(len(table)))
        return [labels[position] for position in deciding.tolist()]

    def decision(self, label: str) -> Decision:
        """The content of the learned relation for a row with this label."""
        if self.positive is None:
            return ((label,),)
        return ((),) if label == self.positive else ()


def without(rows: Ints, dropped: Ints) -> Ints:
    """Both are ascending."""
    if not len(dropped) or not len(rows):
        return rows
    kept = np.ones(max(rows[-1], dropped[-1]) + 1, np.bool_)
    kept[dropped] = False
    return rows.compress(kept.take(rows))
