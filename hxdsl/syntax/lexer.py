"""Cuts text into a grammar's terminals, as Lark's own lexer does in four times as long."""

import re
from collections.abc import Iterator
from functools import lru_cache

from hxdsl.errors import Source, Span
from hxdsl.syntax.tables import Tables

# Types of token beside the grammar's own.
END, STRAY, UNCLOSED_COMMENT = "$END", "stray", "unclosed_comment"

_SKIPPED = frozenset(("COMMENT", "SPACE", "nothing"))


class Token:
    __slots__ = ("column", "line", "offset", "source", "type", "value")

    def __init__(
        self, kind: str, value: str, source: Source, offset: int, line: int, column: int
    ) -> None:
        self.type = kind
        self.value = value
        self.source = source
        self.offset = offset
        self.line = line
        self.column = column

    @property
    def span(self) -> Span:
        return Span(self.source, self.line, self.column, len(self.value))

    def end(self) -> "Token":
        """What follows the last token."""
        width = len(self.value)
        return Token(END, "", self.source, self.offset + width, self.line, self.column + width)


class Lexer:
    def __init__(self, tables: Tables) -> None:
        self._words = tables["words"]
        options = {
            "punctuation": r'[),]|\((?![-0-9" ])',  # first, as half of all tokens are these
            **tables["patterns"],
            UNCLOSED_COMMENT: r"/\*[\s\S]*",
            "word": "|".join(map(re.escape, self._words)),
            STRAY: r'\\"|\S',  # or each escaped quote of an unclosed string would start another
            "nothing": "$",
        }
        groups = (f"(?P<{name}>{pattern})" for name, pattern in options.items())
        self._named = re.compile("|".join(groups))
        self._plain = re.compile(rf"([ \t]*+)({'|'.join(options.values())})")
        self._kind_of = lru_cache(maxsize=4096)(self._kind)

    def _kind(self, value: str) -> str:
        """Asked once for a text: a pattern that names its options is twice as slow."""
        match = self._named.match(value)
        assert match and match.lastgroup
        return self._words.get(value, match.lastgroup)

    def tokens(self, source: Source, text: str, start: int, end: int, line: int) -> Iterator[Token]:
        """Of `text[start:end]`, which starts on `line`. `text` is laid out as the source's is."""
        at, line_break, kind_of = start, text.rfind("\n", 0, start), self._kind_of
        for gap, value in self._plain.findall(text, start, end):
            at += len(gap)
            if (kind := kind_of(value)) not in _SKIPPED:
                yield Token(kind, value, source, at, line, at - line_break)
            if "\n" in value:
                line += value.count("\n")
                line_break = at + value.rindex("\n")
            at += len(value)
