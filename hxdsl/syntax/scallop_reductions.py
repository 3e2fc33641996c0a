"""What each rule of `scallop.lark` becomes in the tree. Lark calls these as it parses."""

import re
from dataclasses import replace
from itertools import chain, groupby
from typing import Any, NoReturn, TypeAlias

from lark import Transformer

from hxdsl.errors import Diagnostic, SourceError, Span
from hxdsl.syntax import scallop_tree as tree
from hxdsl.syntax.scallop_tokens import TYPE_NAMES, Token, unescape

Parts: TypeAlias = list[Any]  # tokens and finished nodes, in the order of the grammar's rule

PRECEDENCE = {
    "&&": 1, "||": 1, "^": 1, "==": 2, "!=": 2, "<": 2, "<=": 2, ">": 2, ">=": 2,
    "+": 3, "-": 3, "*": 4, "/": 4, "%": 4,
}  # fmt: skip
_PLAIN = re.compile(r'"[^"]*"|[-.0-9]+')
_LONGEST_INTEGER = 400  # digits; more overflow even an f64


def _refuse(span: Span, message: str, hint: str | None = None) -> NoReturn:
    raise SourceError([Diagnostic(span, message, hint)])


def _name(token: Token) -> str:
    if token.value in TYPE_NAMES:
        _refuse(token.span, f"`{token.value}` is a type, and cannot name anything else")
    return token.value


def _type(token: Token) -> tree.Name:
    return tree.Name(token.span, token.value)


def _literal(token: Token) -> tree.Constant:
    span, text = token.span, token.value
    match token.type:
        case "INTEGER" if len(text) <= _LONGEST_INTEGER:
            return tree.Constant(span, "integer", int(text))
        case "INTEGER":
            _refuse(span, "this number is too large for any type")
        case "FLOAT":
            return tree.Constant(span, "float", float(text))
        case "BOOLEAN":
            return tree.Constant(span, "bool", text == "true")
        case "CHAR":
            return tree.Constant(span, "char", unescape(text[1:-1])[-1])
        case "STRING":
            quotes = 3 if text.startswith('"""') else 1
            return tree.Constant(span, "string", unescape(text[quotes:-quotes]))
    if text[0] != "s":
        _refuse(span, f"`{'DateTime' if text[0] == 't' else 'Duration'}` values are not supported")
    return tree.Constant(span, "symbol", text[2:-1])


def _signed(sign: Token, operand: tree.Node) -> tree.Node:
    match sign.value, operand:
        case "-", tree.Constant(kind="integer" | "float" as kind, value=int() | float() as number):
            return tree.Constant(replace(sign.span, width=operand.span.width + 1), kind, -number)
    return tree.Operation(sign.span, sign.value, (operand,))


def _listed(node: tree.Node | None, *allowed: type) -> tuple[Any, ...]:
    """`x, y` parses as a formula until the token after it shows that it lists variables."""
    parts = node.parts if isinstance(node, tree.And) else () if node is None else (node,)
    for part in parts:
        if not isinstance(part, allowed):
            _refuse(part.span, "expected a variable")
    return parts


def _joined(kind: type[tree.And] | type[tree.Or], parts: Parts) -> Any:
    return parts[0] if len(parts) == 1 else kind(parts[0].span, tuple(parts))


def _split(parts: Parts, words: tuple[str, ...]) -> list[Parts]:
    runs = groupby(parts, lambda part: isinstance(part, Token) and part.value in words)
    return [list(run) for is_word, run in runs if not is_word]


class Reductions(Transformer[Any, Any]):
    def attribute(self, parts: Parts) -> tree.Attribute:
        name, *settings = filter(None, parts)
        if settings and isinstance(settings[0], tuple):
            settings = [self.setting([None, value]) for value in settings[0]]
        return tree.Attribute(name.span, name.value, tuple(settings))

    def setting(self, parts: Parts) -> tree.Setting:
        name, value = parts
        return tree.Setting((name or value).span, name and name.value, value.value)

    def setting_list(self, parts: Parts) -> tree.Setting:
        """Inner lists are flattened, as no attribute that we know takes any."""
        lists = (p.value if isinstance(p.value, tuple) else (p.value,) for p in parts[1:])
        return tree.Setting(parts[0].span, None, tuple(chain.from_iterable(lists)))

    def setting_values(self, parts: Parts) -> tree.Setting:
        return self.setting_list([parts[0][0], *parts[0]])

    def import_(self, parts: Parts) -> tree.Import:
        return tree.Import(parts[1].span, str(_literal(parts[1]).value))

    def constants(self, parts: Parts) -> tree.Constants:
        return tree.Constants(parts[0].span, tuple(parts))

    def constant(self, parts: Parts) -> tree.Definition:
        name, declared, value = parts
        return tree.Definition(name.span, _name(name), declared and _type(declared), value)

    def query(self, parts: Parts) -> tree.Query:
        return tree.Query(parts[0].span, parts[0])

    def subtype(self, parts: Parts) -> tree.Alias:
        return tree.Alias(parts[0].span, _name(parts[0]), _type(parts[1]))

    def named_type(self, parts: Parts) -> tree.Item:
        name, first, *others = parts
        for other in others:
            if type(other) is not type(first):
                _refuse(other.span, "either every variant has parentheses, or none has")
        if isinstance(first, tree.Shape):
            return tree.DataType(name.span, _name(name), (first, *others))
        if others or first.value:
            return tree.Enum(name.span, _name(name), (first, *others))
        return tree.Alias(name.span, _name(name), tree.Name(first.span, first.name))

    def member(self, parts: Parts) -> tree.Definition:
        return tree.Definition(parts[0].span, parts[0].value, None, parts[1])

    def constructor(self, parts: Parts) -> tree.Shape:
        columns = [tree.Column(part.span, None, _type(part)) for part in parts[1:]]
        return self.relation_type([parts[0], *columns])

    def relation_types(self, parts: Parts) -> tree.RelationTypes:
        return tree.RelationTypes(parts[0].span, tuple(parts))

    def relation_type(self, parts: Parts) -> tree.Shape:
        return tree.Shape(parts[0].span, _name(parts[0]), tuple(parts[1:]))

    def column(self, parts: Parts) -> tree.Column:
        mode, name, declared = parts
        bound = mode is not None and mode.value == "bound"
        return tree.Column(declared.span, name and _name(name), _type(declared), bound)

    def function_type(self, parts: Parts) -> NoReturn:
        _refuse(parts[0].span, f"the plug-in function `${parts[0].value}` is not supported")

    def fact_set(self, parts: Parts) -> tree.FactSet:
        name, (rows, exclusive) = parts
        tags = (row[0].span for row in rows if isinstance(row, list))
        uncertain = next(tags, name.span if exclusive else None)
        plain = tuple(row[1] if isinstance(row, list) else row for row in rows)
        return tree.FactSet(name.span, _name(name), plain, uncertain)

    def rows(self, parts: Parts) -> tuple[Parts, bool]:
        return parts, False

    def exclusive_rows(self, parts: Parts) -> tuple[Parts, bool]:
        return parts, True

    head, exclusive_head = rows, exclusive_rows
    tagged_row = list
    start = arguments = cells = parameters = keys = tuple

    def rule(self, parts: Parts) -> tree.Rule:
        tag, (heads, exclusive), body = parts
        uncertain = tag.span if tag else heads[0].span if exclusive else None
        return tree.Rule(heads[0].span, tuple(heads), body, uncertain)

    def aggregate_rule(self, parts: Parts) -> tree.AggregateRule:
        return tree.AggregateRule(parts[0].span, _name(parts[0]), parts[1])

    def conjunction(self, parts: Parts) -> tree.And:
        return tree.And(parts[0].span, tuple(parts))

    def connected(self, parts: Parts) -> tree.Node:
        sides = [
            _joined(tree.Or, [_joined(tree.And, run[::2]) for run in _split(side, ("or", "\\/"))])
            for side in _split(parts, ("implies", "=>"))
        ]
        if len(sides) > 2:
            _refuse(sides[2].span, "`implies` cannot be chained", "add parentheses")
        return tree.Implies(sides[0].span, *sides) if len(sides) == 2 else sides[0]

    def operator(self, parts: Parts) -> Any:
        return parts[0]

    connective = sign = opening = operator

    def negation(self, parts: Parts) -> tree.Not:
        return tree.Not(parts[0].span, parts[1])

    def quantifier(self, parts: Parts) -> tree.Aggregate:
        return self.aggregate([parts[0], None, None, parts[1]])

    def assignment(self, parts: Parts) -> tree.Aggregate:
        aggregate: tree.Aggregate = parts[1]
        return replace(aggregate, results=_listed(parts[0], tree.Variable, tree.Wildcard))

    def aggregate(self, parts: Parts) -> tree.Aggregate:
        name, parameters, keys, scope = parts
        return tree.Aggregate(name.span, name.value, (), parameters or (), keys or (), *scope)

    def parameter(self, parts: Parts) -> tree.Setting:
        if len(parts) == 1:
            return self.setting([None, parts[0]])
        name, value = parts
        return tree.Setting(name.span, name.value, value.value if value else True)

    def scope(self, parts: Parts) -> tuple[Any, ...]:
        variables, body, groups, domain = parts
        return _listed(variables, tree.Variable), body, _listed(groups, tree.Variable), domain

    def case(self, parts: Parts) -> tree.Case:
        return tree.Case(parts[0].span, *parts)

    def in_range(self, parts: Parts) -> tree.Atom:
        variable, low, dots, high = parts
        if dots.value == "..=":
            high = tree.Operation(dots.span, "+", (high, tree.Constant(dots.span, "integer", 1)))
        return tree.Atom(dots.span, "range", (low, high, variable), "i32")

    def if_then_else(self, parts: Parts) -> tree.Operation:
        return tree.Operation(parts[0].span, "if", tuple(parts[1:]))

    def choice(self, parts: Parts) -> tree.Operation:
        return tree.Operation(parts[0].span, "if", tuple(parts))

    def operation(self, parts: Parts) -> tree.Node:
        values: list[tree.Node] = [parts[0]]
        waiting: list[Token] = []

        def close(level: int) -> None:
            while waiting and PRECEDENCE[waiting[-1].value] >= level:
                operator = waiting.pop()
                values[-2:] = [tree.Operation(operator.span, operator.value, tuple(values[-2:]))]

        for operator, operand in zip(parts[1::2], parts[2::2], strict=True):
            if operator.value == "as":
                values[-1] = tree.Cast(operator.span, values[-1], _type(operand))
            else:
                close(PRECEDENCE[operator.value])
                waiting.append(operator)
                values.append(operand)
        close(0)
        return values[0]

    def variable(self, parts: Parts) -> tree.Variable:
        return tree.Variable(parts[0].span, _name(parts[0]))

    def typed_variable(self, parts: Parts) -> tree.Variable:
        return tree.Variable(parts[0].span, _name(parts[0]), _type(parts[1]))

    def literal(self, parts: Parts) -> tree.Node:
        return _literal(parts[0]) if len(parts) == 1 else _signed(parts[0], _literal(parts[1]))

    def values(self, parts: Parts) -> tuple[tree.Constant, ...]:
        row, values = parts[0], []
        for match in _PLAIN.finditer(row.value):
            text = match[0]
            span = Span(row.source, row.line, row.column + match.start(), len(text))
            if text[0] == '"':
                values.append(tree.Constant(span, "string", text[1:-1]))
            elif "." in text:
                values.append(tree.Constant(span, "float", float(text)))
            else:
                values.append(tree.Constant(span, "integer", int(text)))
        return tuple(values)

    def wildcard(self, parts: Parts) -> tree.Wildcard:
        return tree.Wildcard(parts[0].span)

    def unary(self, parts: Parts) -> tree.Node:
        return _signed(*parts)

    def call(self, parts: Parts) -> tree.Call:
        return tree.Call(parts[0].span, parts[0].value, parts[1])

    def new(self, parts: Parts) -> tree.New:
        return tree.New(parts[0].span, parts[0].value, parts[1])

    def atom(self, parts: Parts) -> tree.Atom:
        name, generic, arguments = parts
        argument = generic and generic.value[1:-1].strip()
        return tree.Atom(name.span, _name(name), arguments, argument)
