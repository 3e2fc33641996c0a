"""Rewrites of typed clauses, once it is known which relations are recursive."""

from collections.abc import Iterator, Set
from dataclasses import replace

from hxdsl.logic.binding import inverted
from hxdsl.logic.clauses import Apply, Clause, Definition, Match, demand_of, is_helper, steps_of
from hxdsl.logic.scalars import INTEGERS, SIGNED

_UNSIGNED = INTEGERS - SIGNED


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
    if len(atoms) != 2 or any(len(p.variables) < len(p.arguments) for p in atoms):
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


def linearised(definitions: list[Definition]) -> Iterator[Definition]:
    """Extend paths by one step, not by whole paths: the same relation for far less work."""
    for closure in definitions:
        if (second := _transitive_step(closure)) and isinstance(closure, Clause):
            steps = steps_of(closure.relation)
            step = Match(steps, second.arguments, second.span)
            yield replace(closure, body=[*(p for p in closure.body if p is not second), step])
            for other in definitions:
                if not _transitive_step(other):
                    yield from (other, replace(other, relation=steps))
            return
    yield from definitions
