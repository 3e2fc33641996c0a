"""Scallop's reserved words, and the escapes of its strings."""

import re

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
