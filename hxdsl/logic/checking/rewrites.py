"""Rewrites of clauses, once their types are known."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import replace
from math import inf

from hxdsl.logic.binding import inverted
from hxdsl.logic.clauses import (
    Aggregation,
    Apply,
    Clause,
    Const,
    Definition,
    Match,
    Term,
    demand_of,
    is_helper,
    steps_of,
)
from hxdsl.logic.library.scalars import COMPARISONS, INTEGERS, SIGNED

_UNSIGNED = INTEGERS - SIGNED


def simplified(definitions: list[Definition]) -> Iterator[Definition]:
    """The same relations, for less work."""
    by_relation = defaultdict(list)
    for definition in _capped(definitions):
        by_relation[definition.relation].append(definition)
    for own in by_relation.values():
        yield from _linearised(own)


def oriented(clause: Clause, recursive: Set[str]) -> Clause:
    """Read `r(x - 1)` in the direction that Scallop does, which shows where 0 - 1 saturates.

    Scallop starts from the atoms outside the recursion, in the order written. If it meets
    `r(x - 1)` before x is bound, it adds one to the column, and so never finds x = 0.
    """
    offsets = {
        name: literal
        for literal in clause.body
        if isinstance(literal, Apply)
        and literal.operator == "=="
        and isinstance(name := literal.operands[0], str)
        and is_helper(name)
        and len(literal.variables) == 2
        and literal.operand_slots[0].type in _UNSIGNED
    }
    if not offsets:
        return clause
    atoms = [p for p in clause.body if isinstance(p, Match) and not p.negated]
    atoms.sort(key=lambda p: (p.relation != demand_of(clause.relation), p.relation in recursive))
    body, bound = clause.body, set[str]()
    for position, atom in enumerate(atoms):
        bound |= atom.variables
        for name in offsets.keys() & atom.variables:
            old = offsets[name]
            unknown = old.variables - bound
            if any(unknown & later.variables for later in atoms[position:]):
                new = inverted(old, {name}) or old
                body = [new if literal is old else literal for literal in body]
    return replace(clause, body=body)


def _transitive_step(clause: Definition) -> Match | None:
    """The second atom of `p(x, z) = p(x, y), p(y, z)`. Other columns may be passed along."""
    if not isinstance(clause, Clause) or len(clause.body) != 2:
        return None
    atoms = [
        p
        for p in clause.body
        if isinstance(p, Match) and p.relation == clause.relation and not p.negated
    ]
    if len(atoms) != 2 or not all(
        len(p.variables) == len(p.arguments) == len(clause.head) for p in atoms
    ):
        return None
    for first, second in (atoms, atoms[::-1]):
        columns = list(zip(clause.head, first.arguments, second.arguments, strict=True))
        leaving = [b for head, a, b in columns if head == a != b]
        arriving = [a for head, a, b in columns if head == b != a]
        passed = [head for head, a, b in columns if head == a == b]
        names = {*clause.head, *leaving}
        if leaving == arriving and len(passed) + 2 * len(leaving) == len(columns):
            return second if len(names) == len(columns) + len(leaving) else None
    return None


def _linearised(definitions: list[Definition]) -> Iterator[Definition]:
    """Extend paths by one step, not by whole paths: the same relation for far less work."""
    for closure in definitions:
        if (second := _transitive_step(closure)) and isinstance(closure, Clause):
            steps = steps_of(closure.relation)
            step = Match(steps, second.arguments, second.span)
            yield replace(closure, body=[*(p for p in closure.body if p is not second), step])
            for other in definitions:
                if other is not closure:
                    yield from (other, replace(other, relation=steps))
            return
    yield from definitions


def _largest_constant(term: Term, name: str) -> float:
    """Of those that the variable is compared with; infinite if it has any other use."""
    match term:
        case Apply(operands=(str(), Const(value=value)) | (Const(value=value), str())) if (
            term.operator in COMPARISONS and name in term.operands
        ):
            return value if type(value) is int else inf
        case Apply():
            return max((_largest_constant(part, name) for part in term.operands), default=0)
    return inf if term == name else 0


def _largest_count(clause: Clause, atom: Match) -> float:
    """The largest count that the clause can tell from all higher ones."""
    groups, count = atom.arguments[:-1], atom.arguments[-1]
    if not isinstance(count, str):
        return 0 if count is None else count.value if type(count.value) is int else inf
    others = [p for p in clause.body if p is not atom and count in p.variables]
    conditions = [p for p in others if isinstance(p, Apply)]
    if count in groups or len(conditions) < len(others):
        return inf
    return max((_largest_constant(term, count) for term in (*clause.head, *conditions)), default=0)


def _capped(definitions: list[Definition]) -> Iterator[Definition]:
    """A count that is only compared with constants stops above them: n·k states, not n²."""
    largest = {
        d.relation: 0.0 for d in definitions if isinstance(d, Aggregation) and d.operator == "count"
    }
    for clause in (d for d in definitions if isinstance(d, Clause)):
        for atom in clause.body:
            if isinstance(atom, Match) and atom.relation in largest:
                found = _largest_count(clause, atom)
                largest[atom.relation] = max(largest[atom.relation], found)
    for definition in definitions:
        if isinstance(definition, Aggregation) and largest.get(definition.relation, inf) < 2**31:
            yield replace(definition, parameters={"cap": int(largest[definition.relation]) + 1})
        else:
            yield definition
