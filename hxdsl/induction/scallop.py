"""Learned rules as Scallop."""

from collections.abc import Mapping

import numpy as np

from hxdsl.induction.relations import Relations
from hxdsl.induction.rules import Learned, Rule, Test

ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def to_scallop(learned: Learned, relation: str, columns: Mapping[str, Relations]) -> str:
    """`relation()` if a positive was asked for, and else `relation(label)` with one row."""
    writer = _Writer(relation, columns)
    bodies = [writer.body(rule) for rule in learned.rules]
    if learned.positive is None:
        lines = [f"type {relation}(String)", *_labelling(learned, relation, bodies)]
    else:
        lines = [f"type {relation}()", *(f"rel {relation}() = {body}" for body in bodies)]
    return "\n".join([*lines, *writer.helpers]) + "\n"


def to_program(learned: Learned, relation: str, columns: Mapping[str, Relations]) -> str:
    """A whole program, which lacks only the facts of one row."""
    types = []
    for name in learned.symbols:
        if columns[name].numbers:
            types.append(f"type {columns[name].numbers}(f64)\n")
        types.append(f"type {columns[name].symbols}(String)\n")
    return f"{''.join(types)}\n{to_scallop(learned, relation, columns)}\nquery {relation}\n"


def quoted(text: str) -> str:
    return f'"{text.translate(ESCAPES)}"'


def _labelling(learned: Learned, relation: str, bodies: list[str]) -> list[str]:
    """Labels are tried in order. A run of rules with one label needs no order within it."""
    lines, unmet, run = [], "", 0
    for position, (label, body) in enumerate(zip(learned.labels, bodies, strict=True)):
        lines.append(f"rel {relation}_case{run + 1}() = {body}")
        if learned.labels[position + 1 : position + 2] != (label,):
            run += 1
            case = f"{relation}_case{run}()"
            lines.append(f"rel {relation}({quoted(label)}) = {unmet}{case}")
            lines.append(f"rel {relation}_past{run}() = {unmet}not {case}")
            unmet = f"{relation}_past{run}(), "
    fallback = f"rel {relation}({quoted(learned.fallback)})"
    return [*lines, f"{fallback} = {unmet.removesuffix(', ')}" if unmet else fallback]


class _Writer:
    def __init__(self, relation: str, columns: Mapping[str, Relations]) -> None:
        self.helpers: list[str] = []
        self._relation, self._columns = relation, columns
        self._heads: dict[Rule, str] = {}

    def body(self, rule: Rule) -> str:
        variables: dict[str, str] = {}
        parts = [self._test(test, variables) for test in rule.tests]
        return ", ".join([*parts, *(f"not {self._head(other)}" for other in rule.exceptions)])

    def _test(self, test: Test, variables: dict[str, str]) -> str:
        names = self._columns[test.column]
        if isinstance(test.value, str):
            return f"{'not ' * test.negated}{names.symbols}({quoted(test.value)})"
        if test.negated:
            return f"not {self._head(Rule((~test,)))}"
        bound = test.column in variables
        variable = variables.setdefault(test.column, f"v{len(variables) + 1}")
        comparison = f"{variable} {test.operator} {_float(test.value)}"
        return comparison if bound else f"{names.numbers}({variable}), {comparison}"

    def _head(self, rule: Rule) -> str:
        if rule not in self._heads:
            head = self._heads[rule] = f"{self._relation}_unless{len(self._heads) + 1}()"
            position = len(self.helpers)
            self.helpers.insert(position, f"rel {head} = {self.body(rule)}")
        return self._heads[rule]


def _float(value: float) -> str:
    """Exact, and in the only form that Scallop reads: digits on both sides of a point."""
    if value == 0 or 1e-9 < abs(value) < 1e16:
        return np.format_float_positional(value, trim="0")
    return np.format_float_scientific(value, trim="0").replace("+", "")
