"""From a conjunction with nested `or` to safe clauses, and the helper clauses that they need."""

from collections.abc import Iterator
from functools import partial
from typing import NoReturn, TypeAlias

from hxdsl import limits
from hxdsl.errors import Diagnostic, SourceError
from hxdsl.logic.binding import runnable, solved
from hxdsl.logic.checking.declarations import Declarations
from hxdsl.logic.checking.entity_text import EntityReader
from hxdsl.logic.checking.expressions import Expressions
from hxdsl.logic.clauses import (
    Apply,
    Body,
    Clause,
    Generate,
    Literal,
    Match,
    Origin,
    Term,
    demand_of,
    instances_of,
    is_helper,
    variables_in,
)

Conjunction: TypeAlias = list["Literal | list[Conjunction]"]  # an inner list holds alternatives

_FEW_BODIES = 16  # past this many, a helper relation stands for the alternatives so far


def mentioned(parts: Conjunction) -> set[str]:
    found: set[str] = set()
    for part in parts:
        found.update(*(map(mentioned, part) if isinstance(part, list) else [part.variables]))
    return found


def _subterms(terms: list[Term]) -> Iterator[Apply]:
    while terms:
        if isinstance(term := terms.pop(), Apply):
            yield term
            terms += term.operands


def _creations(terms: list[Term]) -> list[Apply]:
    return [
        term for term in _subterms(terms) if term.operator.startswith(("new ", "$parse_entity"))
    ]


class Emitter:
    def __init__(self, names: Declarations, values: Expressions, origin: Origin) -> None:
        self._names = names
        self._values = values
        self._origin = origin
        self._earlier_mistakes = len(names.mistakes)

    def helper(self, role: str) -> str:
        return f"{role}#{next(self._names.serial)}"

    def bodies(
        self,
        parts: Conjunction,
        required: frozenset[str],
        wanted: set[str] | frozenset[str] = frozenset(),
    ) -> tuple[list[Body], set[str]]:
        """One body for each alternative, and the variables that all of them bind.

        Each must bind the `required` ones; the `wanted` ones are kept if they are bound.
        """
        if len(parts) > limits.CONDITIONS.value:
            self._refuse(limits.CONDITIONS)
        bodies: list[Body] = []
        bindings = []
        for alternative in self._alternatives(parts, required | wanted):
            body, bound, stuck = solved(alternative)
            needed = [literal.variables for literal in stuck if not isinstance(literal, Match)]
            if unbound := required.union(*needed) - bound:
                self._report_unbound(unbound)
            else:
                bodies.append(body)
            bindings.append(bound)
        return bodies, set.intersection(*bindings)

    def _report_unbound(self, unbound: frozenset[str]) -> None:
        errors = self._names.mistakes[self._earlier_mistakes :]
        if any("is never given a value" not in error.message for error in errors):
            return  # the part that failed may have been the one to bind it
        hint = "an atom without `not`, or `==`, must bind it, on every side of each `or`"
        for name in [name for name in unbound if not is_helper(name)] or unbound:
            what = "this" if is_helper(name) else f"`{name}`"
            self._names.report(self._values.spans[name], f"{what} is never given a value", hint)

    def _alternatives(self, parts: Conjunction, kept: frozenset[str]) -> list[Body]:
        plain = [part for part in parts if not isinstance(part, list)]
        if len(plain) == len(parts):
            return [plain]
        choices = [part for part in parts if isinstance(part, list)]
        _, first = runnable(plain)
        rest: Body = [literal for literal in plain if literal not in first]
        bodies = [first]
        for position, choice in enumerate(choices):
            options = [body for option in choice for body in self._multiplied(option)]
            if len(bodies) > 1 and len(bodies) * len(options) > _FEW_BODIES:
                bodies = self._folded(bodies, kept | mentioned([*choices[position:], *rest]))
            bodies = self._product(bodies, options)
        return [body + rest for body in bodies]

    def _multiplied(self, parts: Conjunction) -> list[Body]:
        bodies: list[Body] = [[]]
        for part in parts:
            if isinstance(part, list):
                bodies = self._product(bodies, [b for o in part for b in self._multiplied(o)])
            else:
                for body in bodies:
                    body.append(part)
        return bodies

    def _product(self, bodies: list[Body], options: list[Body]) -> list[Body]:
        if len(bodies) * len(options) > limits.ALTERNATIVES.value:
            self._refuse(limits.ALTERNATIVES)
        return [body + option for body in bodies for option in options]

    def _refuse(self, limit: limits.Limit) -> NoReturn:
        message = f"the rule for `{self._origin.relation}` has {limit.refusal}"
        hint = f"give a part of it a relation of its own, or {limit.hint}"
        raise SourceError([Diagnostic(self._origin.span, message, hint)])

    def _folded(self, bodies: list[Body], used_later: frozenset[str]) -> list[Body]:
        """One atom for all the bodies, if each runs by itself and binds what later parts share."""
        shared = used_later & mentioned([literal for body in bodies for literal in body])
        for body in bodies:
            bound, running = runnable(body)
            if len(running) < len(body) or not shared <= bound:
                return bodies
        relation, columns = self.helper("or"), tuple(sorted(shared))
        for body in bodies:
            self.clause(relation, columns, body)
        return [[Match(relation, columns, self._origin.span)]]

    def clause(self, relation: str, head: tuple[Term, ...], body: Body) -> None:
        if self._names.demands:
            self._ask(body)
        if self._values.creates_entities:
            self._create_entities(head, body)
        self._add(relation, head, body)

    def _add(self, relation: str, head: tuple[Term, ...], body: Body) -> None:
        if any(isinstance(literal, Match) and literal.negated for literal in body):
            bound, _ = runnable(body)
            body = [self._closed(literal, bound) for literal in body]
        self._names.definitions.append(Clause(relation, head, body, self._origin))

    def _closed(self, literal: Literal, bound: set[str]) -> Literal:
        """`not r(x, _)` as `not helper(x)`, so that a negation always names one whole row."""
        if not isinstance(literal, Match) or not literal.negated:
            return literal
        if literal.variables <= bound and None not in literal.arguments:
            return literal
        relation, columns = self.helper("some"), tuple(sorted(literal.variables & bound))
        self._add(relation, columns, [Match(literal.relation, literal.arguments, literal.span)])
        return Match(relation, columns, literal.span, negated=True)

    def _ask(self, body: Body) -> None:
        """Magic sets: an atom on demand is asked for by all of the body that can run before it."""
        demands = self._names.demands
        waiting = [atom for atom in body if isinstance(atom, Match) and atom.relation in demands]
        before = [literal for literal in body if literal not in waiting]
        while waiting:
            bound, running = runnable(before)
            asked = []
            for atom in waiting:
                pairs = zip(atom.arguments, demands[atom.relation], strict=False)
                given = [argument for argument, is_bound in pairs if is_bound]
                if None not in given and variables_in(given) <= bound:
                    self._add(demand_of(atom.relation), tuple(filter(None, given)), running)
                    asked.append(atom)
            if not asked:
                message = (
                    f"nothing is asked of `{waiting[0].relation}`: a bound column has no value"
                )
                return self._names.warn(waiting[0].span, message)
            before += [atom for atom in asked if not atom.negated]
            waiting = [atom for atom in waiting if atom not in asked]
        return None

    def _create_entities(self, head: tuple[Term, ...], body: Body) -> None:
        """A term from `new` exists wherever its rule's body holds."""
        made = [(term, body) for term in _creations(list(head))]
        for condition in body:
            for term in _creations([condition]) if isinstance(condition, Apply) else ():
                # The atoms that read the new term cannot be a condition for making it.
                target = condition.variables - term.variables
                others = [p for p in body if not (isinstance(p, Match) and p.variables & target)]
                bound, running = runnable(others)
                made.append((term, running if term.variables <= bound else body))
        for term, support in made:
            if term.operator.startswith("new "):
                constructor = term.operator.removeprefix("new ")
                self._add(instances_of(constructor), (term, *term.operands), support)
            else:
                self._create_subterms(term, support)

    def _create_subterms(self, parsed: Apply, support: Body) -> None:
        reader = EntityReader(self._names.constructors)
        for constructor, kinds in self._names.constructors.items():
            columns = tuple(f"#column{number}" for number in range(1 + len(kinds)))
            rows = partial(reader.instances, constructor)
            subterms = Generate(parsed.operator, rows, parsed.operands, columns, parsed.span)
            self._add(instances_of(constructor), columns, [*support, subterms])
