"""Cuts text into the terminals of `scallop.lark`.

Lark's own lexer gives the same tokens, but takes four times as long, which shows on large fact
sets and in the editor.
"""

import re
from collections.abc import Iterable, Iterator

from lark.lexer import TerminalDef

from hxdsl.errors import Source, Span

TYPE_NAMES = frozenset((
    "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize",
    "f32", "f64", "char", "bool", "&str", "String", "Symbol",
    "DateTime", "Duration", "Entity", "Tensor",
))  # fmt: skip
ITEM_WORDS = frozenset(("@", "import", "extern", "type", "const", "rel", "relation", "query"))
RESERVED = TYPE_NAMES | ITEM_WORDS | {
    "and", "or", "not", "implies", "where", "if", "then", "else", "exists", "forall", "in",
    "case", "is", "new", "as", "bound", "free", "true", "false",
}  # fmt: skip

_ESCAPES = {"t": "\t", "r": "\r", "n": "\n", "0": "\0", '"': '"', "'": "'", "\\": "\\"}
_ESCAPED = {ord(character): "\\" + letter for letter, character in _ESCAPES.items()}


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), text)


def quote(text: str) -> str:
    """The string literal that reads as `text`."""
    return '"' + text.translate(_ESCAPED | {ord("'"): "'"}) + '"'


class Token:
    __slots__ = ("column", "line", "source", "type", "value")

    def __init__(self, kind: str, value: str, source: Source, line: int, column: int) -> None:
        self.type = kind
        self.value = value
        self.source = source
        self.line = line
        self.column = column

    @property
    def span(self) -> Span:
        return Span(self.source, self.line, self.column, len(self.value))


class Lexer:
    def __init__(self, terminals: Iterable[TerminalDef]) -> None:
        ranked = sorted(terminals, key=lambda t: (-t.priority, -len(t.pattern.value)))
        self._fixed = {t.pattern.value: t.name for t in ranked if t.pattern.type == "str"}
        patterns = {t.name: t.pattern.value for t in ranked if t.pattern.type == "re"}
        del patterns["SPACE"]
        options = [
            r"(?P<punctuation>[),]|\((?![-0-9\" ]))",  # first, as half of all tokens are these
            *(f"(?P<{name}>{pattern})" for name, pattern in patterns.items()),
            r"(?P<unclosed_comment>/\*[\s\S]*)",
            f"(?P<symbol>{'|'.join(map(re.escape, self._fixed))})",
            r"(?P<other>\S)",
            r"(?P<space>\s)",
        ]
        self._pattern = re.compile(rf"[ \t]*+(?:{'|'.join(options)}|(?P<end>$))")

    def tokens(
        self, source: Source, start: int, end: int, line: int | None = None
    ) -> Iterator[Token]:
        line = line or source.text.count("\n", 0, start) + 1
        line_break = source.text.rfind("\n", 0, start)
        for match in self._pattern.finditer(source.text, start, end):
            group = match.lastgroup or ""
            text, position = match[group], match.start(group)
            if group not in ("COMMENT", "space", "end"):
                yield Token(self._fixed.get(text, group), text, source, line, position - line_break)
            if "\n" in text:
                line += text.count("\n")
                line_break = position + text.rindex("\n")
