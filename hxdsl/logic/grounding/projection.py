"""Early projection: what the rest of a rule still needs of the variables bound so far.

After two atoms of `sum(a + b + c) = d(0, a), d(1, b), d(2, c)` that is only `a + b`, so
bindings with equal partial sums merge, and the work grows with the sums and not with 10^n.
"""

from collections.abc import Callable, Iterable, Set

from hxdsl.logic.clauses import Apply, Const, Generate, Literal, Match, Term


def replace_known(
    term: Term, bound: Set[str], name: Callable[[Term], Term], optional: bool = False
) -> Term:
    """Pass each largest part of `term` that is known through `name`.

    A branch of an `if` is `optional`: it may fail without harm, so it is not computed early.
    """
    if isinstance(term, str):
        return name(term) if term in bound else term
    if isinstance(term, Const) or term.variables.isdisjoint(bound):
        return term
    if term.variables <= bound and not optional:
        return name(term)
    return term.on(
        *(
            replace_known(operand, bound, name, optional or (term.operator == "if" and at > 0))
            for at, operand in enumerate(term.operands)
        )
    )


def with_known_replaced(literal: Literal, bound: Set[str], name: Callable[[Term], Term]) -> Literal:
    if isinstance(literal, Apply):
        replaced = replace_known(literal, bound, name)
        assert isinstance(replaced, Apply), "a condition whose variables are known has run"
        return replaced
    for argument in literal.arguments:
        if isinstance(argument, str) and argument in bound:
            name(argument)
    if isinstance(literal, Match):
        return literal
    given = tuple(replace_known(term, bound, name) for term in literal.given)
    return Generate(literal.predicate, literal.rows, given, literal.arguments, literal.span)


def recoverable(terms: Iterable[Term]) -> set[str]:
    """The variables that the terms all but determine, so that merging gains nothing."""
    found = set()
    for term in terms:
        match term:
            case str(name) | Apply(operator="+" | "-", operands=(str(name), Const())):
                found.add(name)
    return found


def evaluation_order(terms: Iterable[Term]) -> dict[str, int]:
    """Ranks the variables of each expression so that few of its parts are open at a time."""
    ranks: dict[str, int] = {}

    def size(term: Term) -> int:
        return len(term.variables) if isinstance(term, Apply) else 0

    pending = [term for term in terms if size(term) > 1][::-1]
    while pending:
        term = pending.pop()
        if isinstance(term, str):
            ranks.setdefault(term, len(ranks))
        elif isinstance(term, Apply):
            pending += sorted(term.operands, key=size, reverse=True)[::-1]
    return ranks
