"""A spec's text to its tree. A statement that does not parse costs only that statement."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

from lark import Lark, Token, Transformer_NonRecursive, UnexpectedInput, v_args
from lark.exceptions import VisitError

from hxdsl.errors import Diagnostic, Source, SourceError, Span
from hxdsl.limits import NESTING, SOURCE_BYTES
from hxdsl.syntax import spec_tree as tree
from hxdsl.syntax.spec_mistakes import describe
from hxdsl.syntax.spec_tokens import CLOSING, OPAQUE, OPENING, TOKEN

# A line that surely starts a statement, where parsing resumes after a mistake.
_HEADER = re.compile(
    r"^[^\S\n]*(?:(network|learn|input|output|assume)[^\S\n]+(\w+)"
    r"|(rules|data|test|train|explain)(?=\s*\{|[^\S\n]+from\b))",
    re.MULTILINE,
)
_BRACE = re.compile(rf"{OPAQUE}|[{{}}]", re.DOTALL)
_MOST_MISTAKES = 50


def parse_spec(source: Source) -> tree.Tree:
    SOURCE_BYTES.check(len(source.text), source.name)
    return _Parser(source).parse()


@cache
def _lark() -> Lark:
    grammar = files("hxdsl.grammar").joinpath("hx.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic")


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.line_starts = [0, *(line.end() for line in re.finditer("\n", source.text))]
        self.mistakes: list[Diagnostic] = []
        self.text = "".join(self._blanked())

    def span(self, start: int, end: int) -> Span:
        line = bisect_right(self.line_starts, start)
        return Span(self.source, line, start - self.line_starts[line - 1] + 1, end - start)

    def parse(self) -> tree.Tree:
        try:
            statements = self._statements(0, len(self.text))
        except SourceError:
            statements = list(self._recovering())
        return tree.Tree(tuple(statements), tuple(self.mistakes))

    def _recovering(self) -> Iterator[tree.Statement]:
        starts = dict.fromkeys([0, *(header.start() for header in _HEADER.finditer(self.text))])
        for start, end in pairwise([*starts, len(self.text)]):
            try:
                yield from self._statements(start, end)
            except SourceError as error:
                self.mistakes += error.diagnostics
                if len(self.mistakes) >= _MOST_MISTAKES:
                    raise SourceError(self.mistakes) from None
                yield from self._salvage(start, end, error.diagnostics[0].span)

    def _salvage(self, start: int, end: int, mistake: Span) -> Iterator[tree.Statement]:
        """A whole statement may stand before the mistake, as when the next keyword is misspelt."""
        cut = self.line_starts[mistake.line - 1]
        try:
            whole = self._statements(start, cut) if start < cut < end else []
        except SourceError:
            whole = []
        header = None if whole else _HEADER.match(self.text, start)
        yield from whole
        yield tree.Broken(header[1] or header[3], header[2]) if header else tree.Broken(None, None)

    def _statements(self, start: int, end: int) -> list[tree.Statement]:
        text = self.text[start:end]
        try:
            return list(_Builder(self, start).transform(_lark().parse(text)))
        except UnexpectedInput as error:
            offset, width, message, hint = describe(error, text)
            span = self.span(start + offset, start + offset + width)
            raise SourceError([Diagnostic(span, message, hint)]) from None
        except VisitError as error:
            raise error.orig_exc from None

    def _blanked(self) -> Iterator[str]:
        """The text in pieces, with spaces in place of the comments and the Scallop."""
        text = self.source.text
        done = 0
        for start, end in self._foreign_stretches():
            yield text[done:start]
            yield "\n".join(" " * len(line) for line in text[start:end].split("\n"))
            done = end
        yield text[done:]

    def _foreign_stretches(self) -> Iterator[tuple[int, int]]:
        text = self.source.text
        position, depth, previous = 0, 0, ""
        while token := TOKEN.search(text, position):
            word, position = token[0], token.end()
            if word.startswith("//") or (word.startswith("/*") and word[2:].endswith("*/")):
                yield token.span()
                continue
            if "\n" in word:  # only Scallop has strings of several lines
                position = text.index("\n", token.start())
            if word == "{" and previous == "rules":
                start, position = position, self._end_of_rules(position)
                yield start, position
            depth = max(0, depth + (word in OPENING) - (word in CLOSING))
            if depth > NESTING.value:
                span = self.span(*token.span())
                raise SourceError([Diagnostic(span, NESTING.refusal, NESTING.hint)])
            previous = "" if previous in ("network", "learn", "output") and depth == 0 else word

    def _end_of_rules(self, start: int) -> int:
        text = self.source.text
        depth = 1
        for token in _BRACE.finditer(text, start):
            depth += (token[0] == "{") - (token[0] == "}")
            if depth == 0:
                return token.start()
        # Never closed. A last brace before the next statement is the block's, and the Scallop
        # parser will point at the one inside that lacks its partner.
        header = _HEADER.search(text, start)
        end = header.start() if header else len(text)
        brace = text.rfind("\n}", start, end)
        return end if brace < 0 else brace + 1


@v_args(inline=True)
class _Builder(Transformer_NonRecursive[Token, tuple[tree.Statement, ...]]):
    """Lark calls the method that is named after each rule."""

    def __init__(self, parser: _Parser, offset: int) -> None:
        super().__init__(visit_tokens=False)
        self._parser = parser
        self._offset = offset

    def _start(self, token: Token) -> int:
        return self._offset + (token.start_pos or 0)

    def _span(self, first: Token, last: Token | None = None) -> Span:
        last = last or first
        return self._parser.span(self._start(first), self._start(last) + len(last))

    def start(self, *statements: tree.Statement) -> tuple[tree.Statement, ...]:
        return statements

    def network(self, keyword: Token, name: tree.Name, block: tree.Block) -> tree.Network:
        return tree.Network(self._span(keyword), name, block)

    def input(
        self, keyword: Token, name: tree.Name, shape: tree.Shape | None, _: Token, kind: Any
    ) -> tree.Input:
        return tree.Input(self._span(keyword), name, shape, _truth(kind))

    def learn(self, keyword: Token, name: tree.Name, block: tree.Block) -> tree.Learn:
        return tree.Learn(self._span(keyword), name, block)

    def rules(self, keyword: Token, left: Token, right: Token) -> tree.Rules:
        return tree.Rules(self._span(keyword), self._start(left) + 1, self._start(right))

    def rules_from(self, keyword: Token, _: Token, path: tree.Constant) -> tree.RulesFrom:
        return tree.RulesFrom(self._span(keyword), path)

    def output(self, keyword: Token, name: tree.Name, block: tree.Block | None) -> tree.Output:
        return tree.Output(self._span(keyword), name, block)

    def assume(self, keyword: Token, *names: tree.Name) -> tree.Assume:
        return tree.Assume(self._span(keyword), names)

    def section(self, keyword: Token, block: tree.Block) -> tree.Section:
        return tree.Section(self._span(keyword), str(keyword), block)

    def shape(self, *parts: Any) -> tree.Shape:
        return tree.Shape(self._span(parts[0], parts[-1]), parts[1:-1], up_to=False)

    def up_to(self, left: Token, _: Token, size: tree.Constant, right: Token) -> tree.Shape:
        return tree.Shape(self._span(left, right), (size,), up_to=True)

    def block(self, *parts: Any) -> tree.Block:
        return tree.Block(self._span(parts[0], parts[-1]), parts[1:-1])

    def setting(self, name: tree.Name, _: Token, value: tree.Expression) -> tree.Setting:
        return tree.Setting(name, _truth(value))

    def range(self, low: tree.Constant, _: Token, high: tree.Constant) -> tree.Range:
        return tree.Range(_joined(low.span, high.span), low, high)

    def call(self, name: tree.Name, *parts: Any) -> tree.Call:
        span = _joined(name.span, self._span(parts[-1]))
        return tree.Call(span, name, tuple(map(_truth, parts[1:-1])))

    def items(self, *parts: Any) -> tree.Items:
        return tree.Items(self._span(parts[0], parts[-1]), tuple(map(_truth, parts[1:-1])))

    def name(self, token: Token) -> tree.Name:
        return tree.Name(self._span(token), str(token))

    def number(self, token: Token) -> tree.Constant:
        span = self._span(token)
        if len(token) > 300 or not math.isfinite(float(token)):
            raise SourceError([Diagnostic(span, "this number is too large")])
        return tree.Constant(span, float(token) if re.search("[.eE]", token) else int(token))

    def string(self, token: Token) -> tree.Constant:
        span = self._span(token)
        try:
            text: str = json.loads(token, strict=False)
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


def _joined(first: Span, last: Span) -> Span:
    width = last.column + last.width - first.column if first.line == last.line else first.width
    return Span(first.source, first.line, first.column, width)
