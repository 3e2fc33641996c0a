"""Learned rules as Scallop."""

from collections.abc import Mapping, Sequence

import numpy as np

from hxdsl.errors import Source
from hxdsl.induction.clauses import ClauseWriter
from hxdsl.induction.relations import Relations
from hxdsl.induction.rules import Learned, Test
from hxdsl.logic import printer
from hxdsl.logic.checker import check
from hxdsl.syntax.scallop.parser import parse_scallop
from hxdsl.syntax.scallop.tokens import quote


def to_scallop(learned: Learned, relation: str, columns: Mapping[str, Relations]) -> str:
    """`relation()` if a positive was asked for, and else `relation(label)` with one row."""
    writer = _Scallop(relation, columns)
    if learned.positive is None:
        lines = [f"type {relation}(String)", *writer.one_label(learned)]
    else:
        lines = [f"type {relation}()", *writer.any_rule(learned, f"{relation}()")]
    return "\n".join(lines) + "\n"


def to_program(learned: Learned, relation: str, columns: Mapping[str, Relations]) -> str:
    """A whole program, which lacks only the facts of one row."""
    types = []
    for name in learned.symbols:
        if columns[name].numbers:
            types.append(f"type {columns[name].numbers}(f64)\n")
        types.append(f"type {columns[name].symbols}(String)\n")
    text = f"{''.join(types)}{to_scallop(learned, relation, columns)}query {relation}\n"
    # The printer respells what Scallop would misread, such as a backslash before an n.
    return printer.to_scallop(check(parse_scallop(Source(relation, text)), crisp=False))


class _Scallop(ClauseWriter):
    def __init__(self, relation: str, columns: Mapping[str, Relations]) -> None:
        super().__init__()
        self._relation, self._columns = relation, columns

    def clause(self, head: str, body: Sequence[str]) -> str:
        return f"rel {head} = {', '.join(body)}" if body else f"rel {head}"

    def helper(self, name: str) -> str:
        return f"{self._relation}_{name}()"

    def has_label(self, label: str) -> str:
        return f"{self._relation}({quote(label)})"

    def has_symbol(self, column: str, symbol: str) -> str:
        return f"{self._columns[column].symbols}({quote(symbol)})"

    def has_number(self, column: str, variable: int) -> str:
        return f"{self._columns[column].numbers}(v{variable})"

    def comparison(self, variable: int, test: Test) -> str:
        return f"v{variable} {test.operator} {_float(float(test.value))}"


def _float(value: float) -> str:
    """Exact, and in the only form that Scallop reads: digits on both sides of a point."""
    if value == 0 or 1e-9 < abs(value) < 1e16:
        return np.format_float_positional(value, trim="0")
    return np.format_float_scientific(value, trim="0").replace("+", "")
