"""Translates one rule to clauses, with a helper relation for each part of an aggregate."""

from itertools import chain
from typing import Any

from hxdsl.errors import Span
from hxdsl.logic.checking.declarations import Declarations
from hxdsl.logic.checking.emission import Conjunction, Emitter, mentioned
from hxdsl.logic.checking.expressions import Expressions
from hxdsl.logic.checking.inference import ONLY, Slot
from hxdsl.logic.clauses import (
    Aggregation,
    Apply,
    Argument,
    Const,
    Generate,
    Match,
    Origin,
    Term,
    demand_of,
    equation,
    instances_of,
    is_helper,
    variables_in,
)
from hxdsl.logic.library.aggregators import AGGREGATORS, Aggregator, result_width
from hxdsl.logic.library.functions import PREDICATES
from hxdsl.phrases import counted
from hxdsl.syntax.scallop import tree


class Translation:
    def __init__(self, names: Declarations, origin: Origin) -> None:
        self._names = names
        self._origin = origin
        self._values = Expressions(names)
        self._emitter = Emitter(names, self._values, origin)
        self._head: frozenset[str] = frozenset()  # only these variables group an aggregate
        self._private: list[tuple[Span, set[str], set[str]]] = []  # and which of them are bound

    def rule(self, relation: str, head: tree.Atom, body: tree.Node | None) -> None:
        columns = self._names.relation(head.relation, len(head.arguments), head.span)
        parts: Conjunction = []
        terms = tuple(
            self._pattern(node, slot, parts) if isinstance(node, tree.Atom)
            else self._values.term(node, slot)
            for node, slot in zip(head.arguments, columns, strict=True)
        )  # fmt: skip
        self._head = variables_in(terms)
        if demand := self._names.demands.get(relation):
            asked = [(t, s) for t, s, bound in zip(terms, columns, demand, strict=False) if bound]
            arguments = tuple(self._named(term, slot, parts) for term, slot in asked)
            parts.append(Match(demand_of(relation), arguments, head.span))
        if body is not None:
            self._formula(body, parts)
        for body_of_clause in self._emitter.bodies(parts, self._head)[0]:
            self._emitter.clause(relation, terms, body_of_clause)
        self._warn_of_private_variables(parts)

    def query(self, name: str, atom: tree.Atom) -> None:
        """The rows that match an atom, as a relation of their own."""
        columns = self._names.relation(atom.relation, len(atom.arguments), atom.span)
        self._names.columns[name] = columns
        parts: Conjunction = []
        arguments = tuple(
            self._argument(node, slot, parts) or self._values.fresh(slot, node.span)
            for node, slot in zip(atom.arguments, columns, strict=True)
        )
        parts.append(Match(atom.relation, arguments, atom.span))
        for body in self._emitter.bodies(parts, variables_in(arguments))[0]:
            self._emitter.clause(name, arguments, body)

    def _formula(self, node: tree.Node, parts: Conjunction) -> None:
        match node:
            case tree.Atom():
                self._atom(node, parts, negated=False)
            case tree.And():
                for part in node.parts:
                    self._formula(part, parts)
            case tree.Or():
                parts.append([self._conjunction(part) for part in node.parts])
            case tree.Not(operand=tree.Atom() as atom):
                self._atom(atom, parts, negated=True)
            case tree.Not(operand=tree.Aggregate() as quantifier):
                self._aggregate(quantifier, parts, verdict=False)
            case tree.Aggregate():
                self._aggregate(node, parts, verdict=True)
            case tree.Case():
                slot = Slot()
                subject = self._values.term(node.variable, slot)
                value = self._argument(node.pattern, slot, parts)
                parts.append(equation(subject, value or subject, slot, node.span))
            case _:
                slot = Slot(ONLY["bool"])
                term = self._values.term(node, slot)
                if not isinstance(term, Apply):
                    term = Apply("&&", (term, term), (slot, slot), slot, node.span)
                parts.append(term)

    def _conjunction(self, node: tree.Node) -> Conjunction:
        parts: Conjunction = []
        self._formula(node, parts)
        return parts

    def _atom(self, node: tree.Atom, parts: Conjunction, negated: bool) -> None:
        foreign = PREDICATES.get(node.relation)
        if node.type_argument or (foreign and not foreign.family):
            self._foreign(node, parts, negated)
            return
        columns = self._names.relation(node.relation, len(node.arguments), node.span)
        arguments = [
            self._argument(n, s, parts) for n, s in zip(node.arguments, columns, strict=True)
        ]
        parts.append(Match(node.relation, tuple(arguments), node.span, negated))

    def _argument(self, node: tree.Node, slot: Slot, parts: Conjunction) -> Argument:
        if isinstance(node, tree.Wildcard):
            return None
        if isinstance(node, tree.Atom):
            return self._pattern(node, slot, parts)
        return self._named(self._values.term(node, slot), slot, parts)

    def _named(self, term: Term, slot: Slot, parts: Conjunction) -> str | Const:
        if not isinstance(term, Apply):
            return term
        name = self._values.fresh(slot, term.span)
        parts.append(equation(name, term, slot, term.span))
        return name

    def _pattern(self, node: tree.Atom, slot: Slot, parts: Conjunction) -> str | Const:
        kinds = self._names.constructor(node.relation, len(node.arguments), node.span)
        if kinds is None:
            return Const(0, Slot())
        self._names.inference.narrow(slot, ONLY["Entity"], node.span, "this")
        entity = self._values.fresh(slot, node.span)
        pairs = zip(node.arguments, kinds, strict=True)
        arguments = [self._argument(part, Slot(ONLY[kind]), parts) for part, kind in pairs]
        parts.append(Match(instances_of(node.relation), (entity, *arguments), node.span))
        return entity

    def _foreign(self, node: tree.Atom, parts: Conjunction, negated: bool) -> None:
        name, generic, predicate = node.relation, node.type_argument, PREDICATES.get(node.relation)
        if predicate is None:
            return self._names.report_unknown(node.span, "foreign predicate", name, PREDICATES)
        kinds = predicate.given + predicate.produced
        if generic and generic not in (predicate.family or ()):
            return self._names.report(node.span, f"there is no `{name}<{generic}>`")
        if len(kinds) != len(node.arguments):
            wanted = counted(len(kinds), "argument")
            return self._names.report(node.span, f"`{name}` takes {wanted}")
        if negated:
            hint = "give it a relation of its own, and negate that"
            return self._names.report(node.span, f"`{name}` cannot be negated", hint)
        slots = [Slot(ONLY[generic if generic and kind == "T" else kind]) for kind in kinds]
        pairs, split = list(zip(node.arguments, slots, strict=True)), len(predicate.given)
        given = tuple(self._values.term(*pair) for pair in pairs[:split])
        produced = tuple(self._argument(*pair, parts) for pair in pairs[split:])
        return parts.append(Generate(name, predicate.rows, given, produced, node.span))

    def _aggregate(self, node: tree.Aggregate, parts: Conjunction, verdict: bool) -> None:
        """`verdict` is the result that a bare `exists` asks for."""
        listed = tuple(self._values.variable(v, Slot()) for v in (*node.keys, *node.variables))
        outer, self._head = self._head, frozenset(listed)
        body = self._conjunction(node.body)
        self._head = frozenset(self._values.variable(v, Slot()) for v in node.groups)
        domain = self._conjunction(node.domain) if node.domain else None
        required, self._head = self._head, outer

        wanted = mentioned(domain) if domain else outer.difference(listed)
        bodies, bound = self._emitter.bodies(body, frozenset(listed), wanted)
        groups = sorted(name for name in bound & wanted if not is_helper(name))
        domain_name = None
        if domain is not None:
            domain_name, groups = self._domain(domain, required, groups, parts, node.span)
        elif groups and not verdict:
            self._warn_of_empty_groups(node, groups)
        self._private.append((node.span, mentioned(body).difference(groups, listed), bound))

        source = self._emitter.helper("rows")
        # `exists` does not care which values there are, and projecting them early is cheaper.
        columns = (*groups, *(() if node.operator == "exists" else listed))
        for clause_body in bodies:
            self._emitter.clause(source, columns, clause_body)
        relation = self._emitter.helper(node.operator)
        results = self._results(node, parts) or (Const(verdict, Slot(ONLY["bool"])),)
        parts.append(Match(relation, (*groups, *results), node.span))
        slot = self._values.slots[listed[-1]] if listed else Slot()
        self._names.definitions.append(
            Aggregation(
                relation, node.operator, self._parameters(node), source, len(groups),
                len(node.keys), domain_name, slot, self._origin,
            )
        )  # fmt: skip

    def _domain(
        self, domain: Conjunction, required: frozenset[str], shared: list[str],
        parts: Conjunction, span: Span,
    ) -> tuple[str, list[str]]:  # fmt: skip
        """The relation of a `where`, and those of its variables that group the rows."""
        bodies, bound = self._emitter.bodies(domain, required, mentioned(domain))
        groups = [name for name in shared if name in bound]
        columns = (*groups, *sorted(n for n in bound.difference(groups) if not is_helper(n)))
        relation = self._emitter.helper("where")
        for body in bodies:
            self._emitter.clause(relation, columns, body)
        parts.append(Match(relation, columns, span))
        return relation, groups

    def _results(self, node: tree.Aggregate, parts: Conjunction) -> tuple[Argument, ...]:
        aggregator = AGGREGATORS.get(node.operator)
        problem = aggregator and _misuse(node, aggregator)
        if aggregator is None:
            self._names.report_unknown(node.span, "aggregator", node.operator, AGGREGATORS)
        elif problem:
            self._names.report(node.span, f"`{node.operator}` {problem}")
        if aggregator is None or problem:
            return tuple(self._argument(result, Slot(), parts) for result in node.results)
        own = {
            "keys": [self._values.slots[key.name] for key in node.keys],
            "values": [self._values.slots[value.name] for value in node.variables],
        }
        if aggregator.family:
            self._values.variable(node.variables[0], Slot(aggregator.family, node.span))
        slots = [
            slot
            for part in aggregator.results
            for slot in (own[part] if part in own else [Slot(ONLY[part], node.span)])
        ]
        results = [self._argument(*pair, parts) for pair in zip(node.results, slots, strict=False)]
        for result, slot in zip(results, slots, strict=False):
            if isinstance(result, str) and slot in chain(*own.values()):
                self._names.results[node.span, result] = slot
        return tuple(results)

    def _parameters(self, node: tree.Aggregate) -> dict[str, Any]:
        return {setting.name or "": setting.value for setting in node.parameters}

    def _warn_of_empty_groups(self, node: tree.Aggregate, groups: list[str]) -> None:
        name = groups[0]
        message = f"this never holds: `{name}` forms a group only where the inner formula has rows"
        self._names.warn(node.span, message, f"add `where {name}: …` to list the groups")

    def _warn_of_private_variables(self, parts: Conjunction) -> None:
        for span, private, bound in self._private:
            for name in sorted(private & mentioned(parts)):
                message = f"`{name}` inside this aggregate is not the `{name}` outside it"
                hint = f"to group by it, put it in the head or add `where {name}: …`"
                if name not in bound:
                    hint = f"bind it inside too, by an atom without `not`, with `where {name}: …`"
                self._names.warn(span, message, hint)


def _misuse(node: tree.Aggregate, aggregator: Aggregator) -> str | None:
    if node.keys and aggregator.keys == "none":
        return "takes no variables in square brackets"
    if not node.keys and aggregator.keys == "required":
        return f"needs the variables to return: `{node.operator}[k](v: …)`"
    if aggregator.family and len(node.variables) != 1:
        return f"takes one variable; others go in square brackets: `{node.operator}[k](v: …)`"
    if not node.variables and aggregator.method != "exists":
        return f"needs variables: `{node.operator}(x: …)`"
    if node.results and len(node.results) != result_width(node):
        return f"gives {counted(result_width(node), 'result')} here, not {len(node.results)}"
    if len({setting.name for setting in node.parameters}) < len(node.parameters):
        return "has too many parameters"
    for setting in node.parameters:
        if type(setting.value) is not aggregator.parameters.get(setting.name or ""):
            return f"does not take the parameter `{setting.name or setting.value}`"
    return (
        "needs a number of rows: `top<2>(…)`"
        if node.operator == "top" and not node.parameters
        else None
    )
