"""Rewrites `implies`, `forall` and `not` into what Scallop's own compiler can always take.

Afterwards `not` stands only before an atom or a bare `exists`.
"""

from dataclasses import replace

from hxdsl.errors import Diagnostic, SourceError
from hxdsl.logic.library.aggregators import result_width
from hxdsl.syntax.scallop import tree


def desugar(item: tree.Rule | tree.AggregateRule) -> tree.Rule:
    if isinstance(item, tree.AggregateRule):
        item = _as_rule(item)
    body = item.body and _formula(item.body)
    if body and _may_aggregate(body):
        body = _grouped(body, _names(*item.heads))
    return item if body is item.body else replace(item, body=body)


def _names(*nodes: tree.Node) -> set[str]:
    parts = (part for node in nodes for part in tree.walk(node))
    return {part.name for part in parts if isinstance(part, tree.Variable)}


def _may_aggregate(node: tree.Node) -> bool:
    if isinstance(node, tree.And | tree.Or):
        return any(map(_may_aggregate, node.parts))
    return isinstance(node.operand if isinstance(node, tree.Not) else node, tree.Aggregate)


def _matched(node: tree.Node) -> set[str]:
    """The variables that stand in an atom without `not`, on every side of each `or`."""
    match node:
        case tree.Atom() | tree.Case():
            return _names(node)
        case tree.And():
            return set().union(*map(_matched, node.parts))
        case tree.Or():
            return set.intersection(*map(_matched, node.parts))
    return set()


def _grouped(node: tree.Node, wanted: set[str]) -> tree.Node:
    """Repeat a `where` inside its aggregate, if nothing else gives a wanted variable its values.

    Scallop panics on `all(s) = forall(c: course(c) implies passed(s, c) where s: student(s))`.
    """
    match node:
        case tree.And() | tree.Or():
            wanted = wanted - _matched(node)
            return replace(node, parts=tuple(_grouped(part, wanted) for part in node.parts))
        case tree.Not():
            return replace(node, operand=_grouped(node.operand, wanted))
        case tree.Aggregate():
            body = _grouped(node.body, _names(*node.keys, *node.variables))
            if node.domain and _names(*node.groups) & wanted - _matched(body):
                body = tree.And(body.span, (node.domain, body))
            return replace(node, body=body)
    return node


def _unused_names(node: tree.Node, stem: str, count: int) -> tuple[tree.Variable, ...]:
    taken = _names(node)
    names = (f"{stem}_{n}" for n in range(len(taken) + count) if f"{stem}_{n}" not in taken)
    return tuple(tree.Variable(node.span, next(names)) for _ in range(count))


def _as_rule(rule: tree.AggregateRule) -> tree.Rule:
    results = _unused_names(rule.aggregate, "result", result_width(rule.aggregate))
    head = tree.Atom(rule.span, rule.relation, results)
    body = replace(rule.aggregate, results=results)
    return tree.Rule(rule.span, (head,), body, last_line=rule.last_line)


def _formula(node: tree.Node) -> tree.Node:
    match node:
        case tree.Atom() | tree.Operation():
            return node
        case tree.And(parts=parts) | tree.Or(parts=parts):
            rewritten = tuple(map(_formula, parts))
            return node if rewritten == parts else type(node)(node.span, rewritten)
        case tree.Implies():
            return tree.Or(node.span, (_negated(node.premise), _formula(node.conclusion)))
        case tree.Not(operand=tree.Aggregate(results=()) as quantifier):
            inner = _formula(quantifier)
            return inner.operand if isinstance(inner, tree.Not) else tree.Not(node.span, inner)
        case tree.Not(operand=tree.And() | tree.Or() | tree.Implies()):
            hint = "give the group a relation of its own, and negate that"
            raise SourceError([Diagnostic(node.span, "`not` cannot take a group", hint)])
        case tree.Not():
            return _negated(node.operand)
        case tree.Aggregate(operator="forall"):
            return _forall(node)
        case tree.Aggregate():
            return replace(
                node, body=_formula(node.body), domain=node.domain and _formula(node.domain)
            )
    return node


def _negated(node: tree.Node) -> tree.Node:
    match node:
        case tree.Atom():
            return tree.Not(node.span, node)
        case tree.Not():
            return _formula(node.operand)
        case tree.And():
            return tree.Or(node.span, tuple(map(_negated, node.parts)))
        case tree.Or():
            return tree.And(node.span, tuple(map(_negated, node.parts)))
        case tree.Implies():
            return tree.And(node.span, (_formula(node.premise), _negated(node.conclusion)))
        case tree.Aggregate() | tree.Case():
            what = node.operator if isinstance(node, tree.Aggregate) else "case"
            message = f"`{what}` cannot be negated, as `not`, `implies` or `forall` does here"
            raise SourceError([Diagnostic(node.span, message, "give it a relation of its own")])
    return tree.Operation(node.span, "!", (node,))


def _forall(node: tree.Aggregate) -> tree.Node:
    if not isinstance(node.body, tree.Implies):
        hint = "write `forall(x: a(x) implies b(x))`"
        raise SourceError([Diagnostic(node.span, "the body of `forall` needs `implies`", hint)])
    domain = node.domain and _formula(node.domain)
    breach = replace(node, operator="exists", body=_negated(node.body), domain=domain)
    match node.results:
        case ():
            return tree.Not(node.span, breach)
        case (tree.Variable() as result,):
            broken = _unused_names(node, f"{result.name}_broken", 1)
            opposite = tree.Operation(node.span, "==", (result, _negated(broken[0])))
            return tree.And(node.span, (replace(breach, results=broken), opposite))
    return breach
