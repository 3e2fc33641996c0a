"""A checked program as one file that Scallop runs to the same relations."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hxdsl.errors import Span
from hxdsl.logic.binding import closure
from hxdsl.logic.checker import CheckedProgram
from hxdsl.logic.clauses import Apply, Clause, Const, Literal, Match, Term, demand_of, variables_in
from hxdsl.logic.scalars import INTEGERS
from hxdsl.syntax import scallop_tree as tree
from hxdsl.syntax.scallop_text import Writer
from hxdsl.syntax.scallop_tokens import quote

# Scallop replaces one kind of escape after another, so it reads a backslash and an n, however
# they are written in one literal, as a backslash and a line break.
_MISREAD = re.compile(r"(?<=\\)(?=[trn0'])")


def to_scallop(checked: CheckedProgram) -> str:
    """Inputs are declared and left empty, and the needed relations are queried."""
    declared = {
        shape.name
        for item in checked.items
        if isinstance(item, tree.RelationTypes)
        for shape in item.relations
    }
    inputs = (name for name in checked.inputs if name not in declared)
    lines = [f"type {name}({', '.join(checked.types[name])})" for name in inputs]
    lines += map(_GuardedWriter(checked).item, checked.items)
    written = set(lines)
    lines += [f"query {name}" for name in checked.needed if f"query {name}" not in written]
    return "".join(f"{line}\n" for line in lines)


def _pieces(node: tree.Node) -> list[str]:
    if isinstance(node, tree.Constant) and node.kind == "string":
        return _MISREAD.split(str(node.value))
    return []


def _divisions(term: Term | Literal, in_branch: bool = False) -> Iterator[tuple[Apply, bool]]:
    """Those of integers that may be by zero, and whether each lies in a branch of an `if`."""
    if isinstance(term, Apply):
        if term.operator in ("/", "%") and term.slot.type in INTEGERS:
            divisor = term.operands[1]
            if not (isinstance(divisor, Const) and divisor.value):
                yield term, in_branch
        for at, operand in enumerate(term.operands):
            yield from _divisions(operand, in_branch or (term.operator == "if" and at > 0))


def _constant_equations(clause: Clause) -> Iterator[tuple[Span, bool]]:
    """Each `computed == constant`, and whether the clause needs it to bind a variable."""
    body = clause.body
    matched = {v for p in body if isinstance(p, Match) and not p.negated for v in p.variables}
    for literal in clause.body:
        if isinstance(literal, Apply) and literal.operator == "==":
            sides = [side for side in literal.operands if variables_in((side,))]
            if len(sides) == 1 and sides[0] not in matched:
                others = [p for p in body if p is not literal]
                binds = not literal.variables <= closure(others)[0]
                body = body if binds else others
                yield literal.span, binds


class _GuardedWriter(Writer):
    """Steps around the faults of Scallop 0.2.5 that would change a result."""

    def __init__(self, checked: CheckedProgram) -> None:
        clauses = [
            clause
            for stratum in checked.strata
            for clause in stratum.definitions
            if isinstance(clause, Clause) and not clause.relation.startswith(demand_of(""))
        ]
        self._divisions = {
            division.span: (division.slot.type, in_branch)
            for clause in clauses
            for term in (*clause.head, *clause.body)
            for division, in_branch in _divisions(term)
        }
        equations = [pair for clause in clauses for pair in _constant_equations(clause)]
        self._tests = {span for span, _ in equations} - {span for span, binds in equations if binds}

    def item(self, item: tree.Item) -> str:
        if isinstance(item, tree.FactSet) and any(_pieces(c)[1:] for r in item.rows for c in r):
            facts = (tree.Atom(item.span, item.relation, row) for row in item.rows)
            return "\n".join(f"rel {self.value(fact)}" for fact in facts)  # a set computes nothing
        return Writer().item(item) if isinstance(item, tree.Constants) else super().item(item)

    def formula(self, node: tree.Node) -> str:
        """Scallop's optimiser drops the condition `x % 2 == 1`, but keeps `!(x % 2 != 1)`."""
        if isinstance(node, tree.Operation) and node.operator == "==" and node.span in self._tests:
            node = tree.Operation(node.span, "!", (replace(node, operator="!="),))
        return super().formula(node)

    def value(self, node: tree.Node, level: int = 0) -> str:
        if len(pieces := _pieces(node)) > 1:
            return f"$string_concat({', '.join(map(quote, pieces))})"
        return super().value(node, level)

    def operation(self, node: tree.Operation) -> str:
        if node.operator in ("/", "%") and node.span in self._divisions:
            dividend, divisor = node.operands
            node = replace(
                node, operands=(dividend, _nonzero(divisor, *self._divisions[node.span]))
            )
        return super().operation(node)


def _nonzero(divisor: tree.Node, kind: str, in_branch: bool) -> tree.Node:
    """Scallop panics on a division by zero, even in a branch that is not taken.

    There any other divisor will do. Elsewhere a failing cast drops the row, as we do.
    """
    span = divisor.span
    is_zero = tree.Operation(span, "==", (divisor, tree.Constant(span, "integer", 0)))
    if in_branch:
        return tree.Operation(span, "if", (is_zero, tree.Constant(span, "integer", 1), divisor))
    digits = tree.Cast(span, divisor, tree.Name(span, "String"))
    text = tree.Operation(span, "if", (is_zero, tree.Constant(span, "string", ""), digits))
    return tree.Cast(span, text, tree.Name(span, kind))
