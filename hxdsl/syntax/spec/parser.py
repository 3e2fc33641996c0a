"""A spec's text to its tree. A statement that does not parse costs only that statement."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from hxdsl.errors import Diagnostic, Source, SourceError, Span
from hxdsl.limits import NESTING, SOURCE_BYTES
from hxdsl.syntax.driver import Driver, UnexpectedTokenError
from hxdsl.syntax.lexer import Lexer
from hxdsl.syntax.spec import tree
from hxdsl.syntax.spec.mistakes import describe
from hxdsl.syntax.spec.reductions import Reductions
from hxdsl.syntax.spec.tokens import CLOSING, OPAQUE, OPENING, TOKEN
from hxdsl.syntax.tables import tables_of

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
def _front_end() -> tuple[Lexer, Driver]:
    return Lexer(tables_of("hx")), Driver(tables_of("hx"), Reductions())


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
        lexer, driver = _front_end()
        line = bisect_right(self.line_starts, start)
        tokens = list(lexer.tokens(self.source, self.text, start, end, line))
        try:
            return list(driver.parse([*tokens, tokens[-1].end()])) if tokens else []
        except UnexpectedTokenError as error:
            before = tokens[: tokens.index(error.token)] if error.token in tokens else tokens
            raise SourceError([describe(before, error.token, driver.accepted(before))]) from None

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
