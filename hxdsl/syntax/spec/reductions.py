"""What each rule of `hx.lark` becomes in the tree. The driver calls these as it parses."""

import json
import math
import re
from typing import Any

from hxdsl.errors import Diagnostic, SourceError, Span
from hxdsl.syntax.lexer import Token
from hxdsl.syntax.spec import tree


class Reductions:
    def start(self, *statements: tree.Statement) -> tuple[tree.Statement, ...]:
        return statements

    def network(self, keyword: Token, name: tree.Name, block: tree.Block) -> tree.Network:
        return tree.Network(keyword.span, name, block)

    def input(
        self, keyword: Token, name: tree.Name, shape: tree.Shape | None, _: Token, kind: Any
    ) -> tree.Input:
        return tree.Input(keyword.span, name, shape, _truth(kind))

    def learn(self, keyword: Token, name: tree.Name, block: tree.Block) -> tree.Learn:
        return tree.Learn(keyword.span, name, block)

    def rules(self, keyword: Token, left: Token, right: Token) -> tree.Rules:
        return tree.Rules(keyword.span, left.offset + 1, right.offset)

    def rules_from(self, keyword: Token, _: Token, path: tree.Constant) -> tree.RulesFrom:
        return tree.RulesFrom(keyword.span, path)

    def output(self, keyword: Token, name: tree.Name, block: tree.Block | None) -> tree.Output:
        return tree.Output(keyword.span, name, block)

    def assume(self, keyword: Token, *names: tree.Name) -> tree.Assume:
        return tree.Assume(keyword.span, names)

    def section(self, keyword: Token, block: tree.Block) -> tree.Section:
        return tree.Section(keyword.span, keyword.value, block)

    def shape(self, *parts: Any) -> tree.Shape:
        return tree.Shape(_between(parts[0], parts[-1]), parts[1:-1], up_to=False)

    def up_to(self, left: Token, _: Token, size: tree.Constant, right: Token) -> tree.Shape:
        return tree.Shape(_between(left, right), (size,), up_to=True)

    def block(self, *parts: Any) -> tree.Block:
        return tree.Block(_between(parts[0], parts[-1]), parts[1:-1])

    def setting(self, name: tree.Name, _: Token, value: tree.Expression) -> tree.Setting:
        return tree.Setting(name, _truth(value))

    def range(self, low: tree.Constant, _: Token, high: tree.Constant) -> tree.Range:
        return tree.Range(_between(low, high), low, high)

    def call(self, name: tree.Name, *parts: Any) -> tree.Call:
        return tree.Call(_between(name, parts[-1]), name, tuple(map(_truth, parts[1:-1])))

    def items(self, *parts: Any) -> tree.Items:
        return tree.Items(_between(parts[0], parts[-1]), tuple(map(_truth, parts[1:-1])))

    def name(self, token: Token) -> tree.Name:
        return tree.Name(token.span, token.value)

    def number(self, token: Token) -> tree.Constant:
        span, text = token.span, token.value
        if len(text) > 300 or not math.isfinite(float(text)):
            raise SourceError([Diagnostic(span, "this number is too large")])
        return tree.Constant(span, float(text) if re.search("[.eE]", text) else int(text))

    def string(self, token: Token) -> tree.Constant:
        span = token.span
        try:
            text: str = json.loads(token.value, strict=False)
            text.encode()
        except ValueError:
            hint = "write `\\\\` for a backslash; in a path, `/` works on every system"
            raise SourceError([Diagnostic(span, "unknown escape in this string", hint)]) from None
        return tree.Constant(span, text)


def _truth(node: Any) -> Any:
    """`true` and `false` are names to the grammar, and constants where a value stands."""
    if isinstance(node, tree.Name) and node.text in ("true", "false"):
        return tree.Constant(node.span, node.text == "true")
    return node


def _between(start: Token | tree.Node, end: Token | tree.Node) -> Span:
    """A span is marked on one line, so one that goes on past it covers only its start."""
    first, last = start.span, end.span
    width = last.column + last.width - first.column if first.line == last.line else first.width
    return Span(first.source, first.line, first.column, width)
