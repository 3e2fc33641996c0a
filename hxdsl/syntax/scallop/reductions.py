"""What each rule of `scallop.lark` becomes in the tree. The driver calls these as it parses."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, groupby
from typing import Any, NoReturn, TypeAlias

from hxdsl.errors import Diagnostic, SourceError, Span
from hxdsl.syntax.lexer import Token
from hxdsl.syntax.scallop import tree
from hxdsl.syntax.scallop.tokens import TYPE_NAMES, unescape

Nodes: TypeAlias = tuple[tree.Node, ...]
Several: TypeAlias = tuple[tuple[Any, ...], bool]  # rows or heads, and whether `;` parts them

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


def _listed(node: tree.Node | None, *allowed: type) -> tuple[Any, ...]:
    """`x, y` parses as a formula until the token after it shows that it lists variables."""
    parts = node.parts if isinstance(node, tree.And) else () if node is None else (node,)
    for part in parts:
        if not isinstance(part, allowed):
            _refuse(part.span, "expected a variable")
    return parts


def _joined(kind: type[tree.And] | type[tree.Or], parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else kind(parts[0].span, tuple(parts))


def _split(parts: Iterable[Any], words: tuple[str, ...]) -> list[list[Any]]:
    runs = groupby(parts, lambda part: isinstance(part, Token) and part.value in words)
    return [list(run) for is_word, run in runs if not is_word]


class Reductions:
    """A part in `[ ]` that was left out comes as None."""

    def _gathered(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    start = arguments = cells = parameters = keys = _gathered

    def attribute(self, name: Token, *given: Any) -> tree.Attribute:
        settings = tuple(filter(None, given))
        if settings and isinstance(settings[0], tuple):
            settings = tuple(self.setting(None, value) for value in settings[0])
        return tree.Attribute(name.span, name.value, settings)

    def setting(self, name: Token | None, value: Any) -> tree.Setting:
        return tree.Setting((name or value).span, name.value if name else None, value.value)

    def setting_list(self, opening: Token | tree.Node, *items: Any) -> tree.Setting:
        """Inner lists are flattened, as no attribute that we know takes any."""
        lists = (item.value if isinstance(item.value, tuple) else (item.value,) for item in items)
        return tree.Setting(opening.span, None, tuple(chain.from_iterable(lists)))

    def setting_values(self, values: Nodes) -> tree.Setting:
        return self.setting_list(values[0], *values)

    def import_(self, _: Token, path: Token) -> tree.Import:
        return tree.Import(path.span, str(_literal(path).value))

    def constants(self, *definitions: tree.Definition) -> tree.Constants:
        return tree.Constants(definitions[0].span, definitions)

    def constant(self, name: Token, declared: Token | None, value: tree.Node) -> tree.Definition:
        return tree.Definition(name.span, _name(name), _type(declared) if declared else None, value)

    def query(self, target: tree.Atom | tree.Variable) -> tree.Query:
        return tree.Query(target.span, target)

    def subtype(self, name: Token, parent: Token) -> tree.Alias:
        return tree.Alias(name.span, _name(name), _type(parent))

    def named_type(self, name: Token, first: Any, *others: Any) -> tree.Item:
        for other in others:
            if type(other) is not type(first):
                _refuse(other.span, "either every variant has parentheses, or none has")
        if isinstance(first, tree.Shape):
            return tree.DataType(name.span, _name(name), (first, *others))
        if others or first.value:
            return tree.Enum(name.span, _name(name), (first, *others))
        return tree.Alias(name.span, _name(name), tree.Name(first.span, first.name))

    def member(self, name: Token, value: tree.Node | None) -> tree.Definition:
        return tree.Definition(name.span, name.value, None, value)

    def constructor(self, name: Token, *types: Token) -> tree.Shape:
        return self.relation_type(name, *(self.column(None, None, kind) for kind in types))

    def relation_types(self, *shapes: tree.Shape) -> tree.RelationTypes:
        return tree.RelationTypes(shapes[0].span, shapes)

    def relation_type(self, name: Token, *columns: tree.Column) -> tree.Shape:
        return tree.Shape(name.span, _name(name), columns)

    def column(self, mode: Token | None, name: Token | None, declared: Token) -> tree.Column:
        bound = mode is not None and mode.value == "bound"
        return tree.Column(declared.span, _name(name) if name else None, _type(declared), bound)

    def function_type(self, name: Token, *_: Any) -> NoReturn:
        _refuse(name.span, f"the plug-in function `${name.value}` is not supported")

    def fact_set(self, name: Token, listed: Several) -> tree.FactSet:
        rows, exclusive = listed
        tags = (row[0].span for row in rows if isinstance(row, list))
        uncertain = next(tags, name.span if exclusive else None)
        plain = tuple(row[1] if isinstance(row, list) else row for row in rows)
        return tree.FactSet(name.span, _name(name), plain, uncertain)

    def tagged_row(self, tag: tree.Constant, cells: Nodes) -> list[Any]:
        return [tag, cells]

    def rows(self, *rows: Any) -> Several:
        return rows, False

    def exclusive_rows(self, *rows: Any) -> Several:
        return rows, True

    head, exclusive_head = rows, exclusive_rows

    def rule(self, tag: tree.Node | None, listed: Several, body: tree.Node | None) -> tree.Rule:
        heads, exclusive = listed
        uncertain = tag.span if tag else heads[0].span if exclusive else None
        return tree.Rule(heads[0].span, heads, body, uncertain)

    def aggregate_rule(self, name: Token, aggregate: tree.Aggregate) -> tree.AggregateRule:
        return tree.AggregateRule(name.span, _name(name), aggregate)

    def conjunction(self, *parts: tree.Node) -> tree.And:
        return tree.And(parts[0].span, parts)

    def connected(self, *parts: tree.Node | Token) -> tree.Node:
        sides = [
            _joined(tree.Or, [_joined(tree.And, run[::2]) for run in _split(side, ("or", "\\/"))])
            for side in _split(parts, ("implies", "=>"))
        ]
        if len(sides) > 2:
            _refuse(sides[2].span, "`implies` cannot be chained", "add parentheses")
        return tree.Implies(sides[0].span, *sides) if len(sides) == 2 else sides[0]

    def negation(self, word: Token, operand: tree.Node) -> tree.Not:
        return tree.Not(word.span, operand)

    def quantifier(self, name: Token, scope: tuple[Any, ...]) -> tree.Aggregate:
        return self.aggregate(name, None, None, scope)

    def assignment(self, results: tree.Node, aggregate: tree.Aggregate) -> tree.Aggregate:
        return replace(aggregate, results=_listed(results, tree.Variable, tree.Wildcard))

    def aggregate(self, name: Token, parameters: Any, keys: Any, scope: Any) -> tree.Aggregate:
        return tree.Aggregate(name.span, name.value, (), parameters or (), keys or (), *scope)

    def parameter(self, first: Any, value: tree.Constant | None = None) -> tree.Setting:
        if not isinstance(first, Token):
            return self.setting(None, first)
        return tree.Setting(first.span, first.value, value.value if value else True)

    def scope(self, variables: Any, body: tree.Node, groups: Any, domain: Any) -> tuple[Any, ...]:
        return _listed(variables, tree.Variable), body, _listed(groups, tree.Variable), domain

    def case(self, subject: tree.Variable, pattern: tree.Node) -> tree.Case:
        return tree.Case(subject.span, subject, pattern)

    def in_range(self, name: tree.Node, low: tree.Node, dots: Token, high: tree.Node) -> tree.Atom:
        if dots.value == "..=":
            high = tree.Operation(dots.span, "+", (high, tree.Constant(dots.span, "integer", 1)))
        return tree.Atom(dots.span, "range", (low, high, name), "i32")

    def if_then_else(self, word: Token, *operands: tree.Node) -> tree.Operation:
        return tree.Operation(word.span, "if", operands)

    def choice(self, *operands: tree.Node) -> tree.Operation:
        return tree.Operation(operands[0].span, "if", operands)

    def operation(self, first: tree.Node, *rest: Any) -> tree.Node:
        values: list[tree.Node] = [first]
        waiting: list[Token] = []

        def close(level: int) -> None:
            while waiting and PRECEDENCE[waiting[-1].value] >= level:
                operator = waiting.pop()
                values[-2:] = [tree.Operation(operator.span, operator.value, tuple(values[-2:]))]

        for operator, operand in zip(rest[::2], rest[1::2], strict=True):
            if operator.value == "as":
                values[-1] = tree.Cast(operator.span, values[-1], _type(operand))
            else:
                close(PRECEDENCE[operator.value])
                waiting.append(operator)
                values.append(operand)
        close(0)
        return values[0]

    def variable(self, name: Token) -> tree.Variable:
        return tree.Variable(name.span, _name(name))

    def typed_variable(self, name: Token, declared: Token) -> tree.Variable:
        return tree.Variable(name.span, _name(name), _type(declared))

    def literal(self, first: Token, digits: Token | None = None) -> tree.Node:
        return self.unary(first, _literal(digits)) if digits else _literal(first)

    def values(self, row: Token) -> tuple[tree.Constant, ...]:
        values = []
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

    def wildcard(self, token: Token) -> tree.Wildcard:
        return tree.Wildcard(token.span)

    def unary(self, sign: Token, operand: tree.Node) -> tree.Node:
        match sign.value, operand:
            case "-", tree.Constant(kind="integer" | "float" as kind, value=int() | float() as x):
                return tree.Constant(replace(sign.span, width=operand.span.width + 1), kind, -x)
        return tree.Operation(sign.span, sign.value, (operand,))

    def call(self, name: Token, arguments: Nodes) -> tree.Call:
        return tree.Call(name.span, name.value, arguments)

    def new(self, name: Token, arguments: Nodes) -> tree.New:
        return tree.New(name.span, name.value, arguments)

    def atom(self, name: Token, generic: Token | None, arguments: Nodes) -> tree.Atom:
        argument = generic.value[1:-1].strip() if generic else None
        return tree.Atom(name.span, _name(name), arguments, argument)
