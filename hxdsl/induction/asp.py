"""Learned rules as an answer set program, in the syntax that clingo and s(CASP) share."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hxdsl.induction.clauses import ClauseWriter
from hxdsl.induction.relations import column_relations
from hxdsl.induction.rules import Learned, Test
from hxdsl.reading.table import Table
from hxdsl.reading.table_cells import cell_text

LARGEST = 2**31 - 2  # clingo has no decimals, and its integers wrap at 32 bits
ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


def to_asp(learned: Learned, table: Table, rows: Table | None = None) -> str:
    """Derives `label(Row, Label)` for each `row(Row)`. `rows` become facts, counted from 1."""
    writer = _Asp(learned, table)
    parts = [writer.legend(), writer.one_label(learned), ["#show label/2."]]
    if rows is not None:
        parts.append(list(writer.facts(rows)))
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


@dataclass(frozen=True, slots=True)
class _Scale:
    """Turns a column's numbers into integers that compare with its thresholds as they do."""

    thresholds: tuple[float, ...]
    whole: bool

    def integer(self, number: float) -> int:
        if self.whole:
            return max(-LARGEST, min(math.ceil(number), LARGEST))
        return bisect_left(self.thresholds, number)

    def __str__(self) -> str:
        if self.whole:
            return "is the number, rounded up"
        return f"counts which of these lie below it: {' '.join(map(cell_text, self.thresholds))}"


class _Asp(ClauseWriter):
    def __init__(self, learned: Learned, table: Table) -> None:
        super().__init__()
        self._names = column_relations("has", map(table.column, learned.symbols))
        thresholds: dict[str, set[float]] = {}
        for test in learned.tests:
            if not isinstance(test.value, str):
                thresholds.setdefault(test.column, set()).add(test.value)
        self._scales = {
            name: _Scale(tuple(sorted(cuts)), all(c % 1 == 0 and abs(c) < LARGEST for c in cuts))
            for name, cuts in thresholds.items()
        }

    def legend(self) -> list[str]:
        lines = ["% Give each row as row(R), with one fact for each of these columns:"]
        for name, relations in self._names.items():
            lines.append(f"% {_quote(name)}: {relations.symbols}(R,Text)")
            if name in self._scales:
                lines[-1] += f" or {relations.numbers}(R,N), where N {self._scales[name]}"
        return lines

    def facts(self, rows: Table) -> Iterator[str]:
        for index in range(len(rows)):
            row = index + 1
            facts = [f"row({row})."]
            for name, relations in self._names.items():
                cell = rows.column(name).cell(index)
                if isinstance(cell, str):
                    facts.append(f"{relations.symbols}({row},{_quote(cell)}).")
                elif name in self._scales:
                    facts.append(f"{relations.numbers}({row},{self._scales[name].integer(cell)}).")
            yield " ".join(facts)

    def clause(self, head: str, body: Sequence[str]) -> str:
        return f"{head} :- {', '.join(['row(R)', *body])}."

    def helper(self, name: str) -> str:
        return f"{name}(R)"

    def has_label(self, label: str) -> str:
        return f"label(R,{_quote(label)})"

    def has_symbol(self, column: str, symbol: str) -> str:
        return f"{self._names[column].symbols}(R,{_quote(symbol)})"

    def has_number(self, column: str, variable: int) -> str:
        return f"{self._names[column].numbers}(R,N{variable})"

    def comparison(self, variable: int, test: Test) -> str:
        threshold = self._scales[test.column].integer(float(test.value))
        # clingo writes `<=` and s(CASP) `=<`, but both have `>=`.
        if test.operator == "<=":
            return f"{threshold} >= N{variable}"
        return f"N{variable} > {threshold}"


def _quote(text: str) -> str:
    return f'"{text.translate(ESCAPES)}"'
