"""Cuts text into a grammar's terminals, as Lark's own lexer does in four times as long."""

import re
from collections.abc import Iterator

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
        self._pattern = re.compile(rf"[ \t]*+(?:{'|'.join(groups)})")

    def tokens(self, source: Source, text: str, start: int, end: int, line: int) -> Iterator[Token]:
        """Of `text[start:end]`, which starts on `line`. `text` is laid out as the source's is."""
        line_break, kind_of = text.rfind("\n", 0, start), self._words.get
        for match in self._pattern.finditer(text, start, end):
            group = match.lastgroup or ""
            value, at = match[group], match.start(group)
            if group not in _SKIPPED:
                yield Token(kind_of(value, group), value, source, at, line, at - line_break)
            if "\n" in value:
                line += value.count("\n")
                line_break = at + value.rindex("\n")
