"""Lark's syntax errors in a spec, put in the user's words."""

import re

from lark import UnexpectedInput, UnexpectedToken

from hxdsl.errors import did_you_mean

STATEMENTS = (
    "network", "input", "learn", "rules", "output", "assume", "data", "test", "train", "explain",
)  # fmt: skip

_TERMINALS = {
    "NAME": "a name", "NUMBER": "a number", "STRING": "a string", "EQUAL": "`=`", "COLON": "`:`",
    "_COMMA": "`,`", "LBRACE": "`{`", "RBRACE": "`}`", "RSQB": "`]`", "RPAR": "`)`",
}  # fmt: skip
_STRAY_HINTS = {
    "'‘’“”": 'write strings in straight double quotes, "like this"',  # noqa: RUF001
    "#%": "a comment starts with `//`",
    ";": "settings are parted by white space or commas",
    "-": "a name is made of letters, digits and `_`; a range is written `a..b`",
    ".": "a number needs a digit after its point; a path needs quotes",
    "/\\": "a path needs quotes",
}

Mistake = tuple[int, int, str, str | None]  # offset, width, message, hint


def describe(error: UnexpectedInput, text: str) -> Mistake:
    if not isinstance(error, UnexpectedToken):
        return _stray(text, error.pos_in_stream or 0)
    if error.token.type == "$END":
        return _cut_short(text, error.accepts)
    offset, found = error.token.start_pos or 0, str(error.token)
    if "$END" in error.accepts:
        hint = did_you_mean(found.lower(), STATEMENTS) or (
            "Scallop goes inside `rules { }`"
            if found in ("rel", "type", "const", "query", "import")
            else f"a statement starts with one of: {', '.join(STATEMENTS)}"
        )
        return offset, len(found), f"expected a statement, found `{found}`", hint
    message = f"expected {_expected(error.accepts)}, found `{found}`"
    return offset, len(found), message, _hint(found, error.accepts)


def _stray(text: str, offset: int) -> Mistake:
    character = text[offset]
    if character == '"':
        return offset, 1, "this string is never closed", 'end it with `"` on the same line'
    if text.startswith("/*", offset):
        return offset, 2, "this comment is never closed", "end it with `*/`"
    hint = next((hint for marks, hint in _STRAY_HINTS.items() if character in marks), None)
    if character.isalpha() or character == "_":
        hint = "a name starts with a letter from A to Z, and goes on with those, digits or `_`"
    shown = f"`{character}`" if character.isprintable() else f"U+{ord(character):04X}"
    return offset, 1, f"unexpected character {shown}", hint


def _cut_short(text: str, accepts: set[str]) -> Mistake:
    opened: list[int] = []
    for token in re.finditer(r'"(?:[^"\\]|\\.)*"|[][(){}]', text):
        if token[0] in "[({":
            opened.append(token.start())
        elif token[0] in "])}":
            opened.pop()
    if opened:
        bracket = text[opened[-1]]
        closing = "])}"["[({".index(bracket)]
        return opened[-1], 1, f"this `{bracket}` is never closed", f"add `{closing}`"
    return len(text.rstrip()), 1, f"expected {_expected(accepts)} here", None


def _expected(accepts: set[str]) -> str:
    if {"NAME", "NUMBER"} <= accepts:
        return "a value"
    if {"NAME", "RBRACE"} <= accepts:
        return "a setting or `}`"
    if "FROM" in accepts and "NAME" not in accepts:
        return "`{` or `from`"
    words = [word for terminal, word in _TERMINALS.items() if terminal in accepts]
    return " or ".join(words)


def _hint(found: str, accepts: set[str]) -> str | None:
    if accepts == {"EQUAL"}:
        return "a setting is written `name = value`"
    if "COLON" in accepts:
        return "an input is written `input name: kind` or `input name[6]: kind`"
    if "_COMMA" in accepts and accepts & {"RSQB", "RPAR"} and found not in "])}":
        return "part the items with commas, and close the bracket after the last"
    return None
