"""A checked program as one file that Scallop runs to the same relations."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from hxdsl.errors import Span
from hxdsl.logic.binding import closure
from hxdsl.logic.checker import CheckedProgram
from hxdsl.logic.clauses import (
    Apply,
    Clause,
    Const,
    Generate,
    Literal,
    Match,
    Term,
    demand_of,
    variables_in,
)
from hxdsl.logic.library.scalars import FLOATS, INTEGERS, NUMBERS, SIGNED, bounds
from hxdsl.syntax.headroom import headroom
from hxdsl.syntax.scallop import tree
from hxdsl.syntax.scallop.text import Writer
from hxdsl.syntax.scallop.tokens import quote

# Scallop replaces one kind of escape after another, so it reads a backslash and an n, however
# they are written in one literal, as a backslash and a line break.
_MISREAD = re.compile(r"(?<=\\)(?=[trn0'])")
_CASTABLE = ("i32", "usize", "i8")  # the only integers that Scallop casts to other numbers


@headroom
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


def _operations(term: Term | Literal, in_branch: bool = False) -> Iterator[tuple[Apply, bool]]:
    """Each, with whether it lies in a branch of an `if`."""
    if isinstance(term, Generate):
        for given in term.given:
            yield from _operations(given)
    elif isinstance(term, Apply):
        yield term, in_branch
        for at, operand in enumerate(term.operands):
            yield from _operations(operand, in_branch or (term.operator == "if" and at > 0))


def _may_divide_by_zero(term: Apply) -> bool:
    if term.operator not in ("/", "%") or term.slot.type not in INTEGERS:
        return False
    return not (isinstance(divisor := term.operands[1], Const) and divisor.value)


def _is_missing_cast(term: Apply) -> bool:
    if term.operator != "as" or term.slot.type not in NUMBERS:
        return False
    source = term.operand_slots[0].type
    is_between_floats = {source, term.slot.type} == FLOATS
    return source in NUMBERS and source not in _CASTABLE and not is_between_floats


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
        terms = (term for clause in clauses for term in (*clause.head, *clause.body))
        operations = [pair for term in terms for pair in _operations(term)]
        self._divisions = {
            term.span: (term.slot.type, in_branch)
            for term, in_branch in operations
            if _may_divide_by_zero(term)
        }
        self._casts = {
            term.span: (term.operand_slots[0].type, term.slot.type)
            for term, _ in operations
            if _is_missing_cast(term)
        }
        self._result_types = checked.result_types
        self._constants: set[str] = set()  # those declared so far
        self._read = {name for name, readers in checked.uses.readers.items() if readers}
        names = (f"selected_{number}" for number in count(1))
        self._helper_names = (name for name in names if name not in checked.types)
        self._helpers: list[str] = []  # rules that the present item needs
        equations = [pair for clause in clauses for pair in _constant_equations(clause)]
        self._tests = {span for span, _ in equations} - {span for span, binds in equations if binds}

    def item(self, item: tree.Item) -> str:
        if isinstance(item, tree.FactSet) and any(_pieces(c)[1:] for r in item.rows for c in r):
            facts = (tree.Atom(item.span, item.relation, row) for row in item.rows)
            return "\n".join(f"rel {self.value(fact)}" for fact in facts)  # a set computes nothing
        if isinstance(item, tree.Constants | tree.Enum):
            declared = item.members if isinstance(item, tree.Enum) else item.definitions
            self._constants.update(definition.name for definition in declared)
            return Writer().item(item)
        self._helpers = []
        return "\n".join([super().item(item), *self._helpers])

    def formula(self, node: tree.Node) -> str:
        """Scallop's optimiser drops the condition `x % 2 == 1`, but keeps `!(x % 2 != 1)`."""
        if isinstance(node, tree.Operation) and node.operator == "==" and node.span in self._tests:
            node = tree.Operation(node.span, "!", (replace(node, operator="!="),))
        elif isinstance(node, tree.Not) and isinstance(node.operand, tree.Atom):
            return f"not {self.value(self._negatable(node.operand))}"
        elif isinstance(node, tree.Atom) and node.relation in self._read:
            node = replace(node, arguments=tuple(map(self._computed, node.arguments)))
        elif isinstance(node, tree.Aggregate):
            return " and ".join([super().formula(node), *self._type_hints(node)])
        return super().formula(node)

    def _type_hints(self, node: tree.Aggregate) -> Iterator[str]:
        """Scallop loses a number's type in an aggregate, and panics when it next compares it."""
        for name in (result.name for result in node.results if isinstance(result, tree.Variable)):
            kind = self._result_types.get((node.span, name), "")
            if kind in NUMBERS - {"i32", "f32"}:
                least = "-inf" if kind in FLOATS else bounds(kind)[0]
                yield f'{name} >= "{least}" as {kind}'

    def _computed(self, argument: tree.Node) -> tree.Node:
        """Scallop reads `r($abs(3))` as `r(_)`, but it does compute an `if`."""
        parts = list(tree.walk(argument))
        has_call = any(isinstance(part, tree.Call) or _pieces(part)[1:] for part in parts)
        has_if = any(isinstance(part, tree.Operation) and part.operator == "if" for part in parts)
        names = {part.name for part in parts if isinstance(part, tree.Variable)}
        if not has_call or has_if or not names <= self._constants:
            return argument
        always = tree.Constant(argument.span, "bool", True)
        return tree.Operation(argument.span, "if", (always, argument, argument))

    def _negatable(self, atom: tree.Atom) -> tree.Atom:
        """Scallop panics on `not r(x, 1, x)`, so a relation of its own selects the constants."""
        columns = {at: a for at, a in enumerate(atom.arguments) if not self._is_constant(a)}
        names = [a.name for a in columns.values() if isinstance(a, tree.Variable)]
        is_plain = len(columns) == len(atom.arguments) or len(set(names)) == len(names)
        if is_plain or demand_of(atom.relation) in self._read:
            return atom
        stem = "x" * (1 + max(map(len, self._constants), default=0))
        fresh = {at: tree.Variable(atom.span, f"{stem}{at}") for at in columns}
        head = tree.Atom(atom.span, next(self._helper_names), tuple(fresh.values()))
        body = replace(
            atom, arguments=tuple(fresh.get(*pair) for pair in enumerate(atom.arguments))
        )
        self._helpers.append(f"rel {self.value(head)} = {self.value(body)}")
        return replace(head, arguments=tuple(columns.values()))

    def _is_constant(self, node: tree.Node) -> bool:
        is_named = isinstance(node, tree.Variable) and node.name in self._constants
        return is_named or isinstance(node, tree.Constant)

    def value(self, node: tree.Node, level: int = 0) -> str:
        if len(pieces := _pieces(node)) > 1:
            return f"$string_concat({', '.join(map(quote, pieces))})"
        if isinstance(node, tree.Cast) and node.span in self._casts:
            node = _through_text(node, *self._casts[node.span])
        return super().value(node, level)

    def operation(self, node: tree.Operation) -> str:
        if node.operator in ("/", "%") and node.span in self._divisions:
            dividend, divisor = node.operands
            divisor = _nonzero(divisor, node.span, *self._divisions[node.span])
            node = replace(node, operands=(dividend, divisor))
        return super().operation(node)


def _nonzero(divisor: tree.Node, span: Span, kind: str, in_branch: bool) -> tree.Node:
    """Scallop panics on a division by zero, even in a branch that is not taken.

    There any other divisor will do. Elsewhere a failing cast drops the row, as we do.
    """
    is_zero = tree.Operation(span, "==", (divisor, tree.Constant(span, "integer", 0)))
    if in_branch:
        return tree.Operation(span, "if", (is_zero, tree.Constant(span, "integer", 1), divisor))
    digits = tree.Cast(span, divisor, tree.Name(span, "String"))
    text = tree.Operation(span, "if", (is_zero, tree.Constant(span, "string", ""), digits))
    return tree.Cast(span, text, tree.Name(span, kind))


def _through_text(cast: tree.Cast, source: str, target: str) -> tree.Node:
    """Scallop panics on most casts between numbers, but it can print and read them all."""
    span, value, steps = cast.type.span, cast.operand, ["String", target]
    if source in INTEGERS:
        low, high = bounds(source)
        # From a type that Scallop casts, the value wraps as it should.
        steps[1:1] = [t for t in _CASTABLE if bounds(t)[0] <= low and high <= bounds(t)[1]][:1]
    elif target in INTEGERS:
        zero = tree.Constant(span, "float", 0.0)
        upward = tree.Call(span, "ceil", (value,)) if target in SIGNED else zero
        is_positive = tree.Operation(span, ">", (value, zero))
        value = tree.Operation(
            span, "if", (is_positive, tree.Call(span, "floor", (value,)), upward)
        )
    for kind in dict.fromkeys(steps):
        value = tree.Cast(span, value, tree.Name(span, kind))
    return value
