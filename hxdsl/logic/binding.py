"""Which variables a body binds."""

from collections.abc import Container, Set

from hxdsl.logic.clauses import Apply, Body, Generate, Literal, Match, Term, variables_in


def is_known(term: Term, bound: Set[str]) -> bool:
    if isinstance(term, str):
        return term in bound
    return not isinstance(term, Apply) or term.variables <= bound


def assignment(condition: Apply, bound: Set[str]) -> tuple[str, Term] | None:
    """The variable that an equation gives a value to, and that value."""
    if condition.operator == "==":
        for target, value in (condition.operands, condition.operands[::-1]):
            if isinstance(target, str) and target not in bound and is_known(value, bound):
                return target, value
    return None


def _can_run(literal: Literal, bound: Set[str]) -> bool:
    if isinstance(literal, Match):
        return not literal.negated or literal.variables <= bound
    if isinstance(literal, Generate):
        return variables_in(literal.given) <= bound
    return literal.variables <= bound or assignment(literal, bound) is not None


def closure(body: Body) -> tuple[set[str], Body]:
    """The variables that get a value, and the literals that cannot run for want of one."""
    bound: set[str] = set()
    while True:
        stuck: Body = []
        for literal in body:
            if _can_run(literal, bound):
                bound |= literal.variables
            else:
                stuck.append(literal)
        if len(stuck) in (0, len(body)):
            return bound, stuck
        body = stuck


def runnable(body: Body) -> tuple[set[str], Body]:
    """The part of a body that can run by itself, and what it binds."""
    bound, stuck = closure(body)
    left_out: Container[Literal] = set(stuck)
    return bound, [literal for literal in body if literal not in left_out]


def inverted(condition: Apply, bound: Set[str]) -> Apply | None:
    """`y == x + 1` as `x == y - 1`."""
    unknown, known = condition.operands
    if is_known(unknown, bound):
        unknown, known = known, unknown
    while isinstance(unknown, Apply):
        if unknown.operator not in ("+", "-") or len(unknown.operands) != 2:
            return None
        if unknown.slot.type == "String":
            return None
        left, right = unknown.operands
        opposite = "-" if unknown.operator == "+" else "+"
        if is_known(right, bound):
            operator, operands, rest = opposite, (known, right), left
        else:
            operator, rest = "-", right
            operands = (known, left) if unknown.operator == "+" else (left, known)
        known = Apply(operator, operands, unknown.operand_slots, unknown.slot, unknown.span)
        unknown = rest
    return condition.on(unknown, known) if is_known(known, bound) else None


def solved(body: Body) -> tuple[Body, set[str], Body]:
    """The body with sums and differences inverted, what it binds, and what is still stuck.

    Saturation makes an inverse inexact, so it is used only where nothing else binds a variable.
    """
    while True:
        bound, stuck = closure(body)
        for old in stuck:
            if isinstance(old, Apply) and old.operator == "==" and (new := inverted(old, bound)):
                body = [new if literal is old else literal for literal in body]
                break
        else:
            return body, bound, stuck
