"""Syntax errors in a spec, put in the user's words."""

from dataclasses import replace

from hxdsl.errors import Diagnostic, did_you_mean
from hxdsl.syntax.lexer import END, STRAY, UNCLOSED_COMMENT, Token
from hxdsl.syntax.spec.tokens import CLOSING, OPENING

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


def describe(before: list[Token], token: Token, accepts: set[str]) -> Diagnostic:
    """`accepts` has the terminals that could have stood in the token's place."""
    found = token.value
    if token.type == UNCLOSED_COMMENT:
        span = replace(token.span, width=2)
        return Diagnostic(span, "this comment is never closed", "end it with `*/`")
    if token.type == STRAY:
        return _stray(token)
    if token.type == END:
        return _cut_short(before, token, accepts)
    if END in accepts:
        hint = did_you_mean(found.lower(), STATEMENTS) or (
            "Scallop goes inside `rules { }`"
            if found in ("rel", "type", "const", "query", "import")
            else f"a statement starts with one of: {', '.join(STATEMENTS)}"
        )
        return Diagnostic(token.span, f"expected a statement, found `{found}`", hint)
    message = f"expected {_expected(accepts)}, found `{found}`"
    return Diagnostic(token.span, message, _hint(found, accepts))


def _stray(token: Token) -> Diagnostic:
    character, span = token.value, token.span
    if character == '"':
        return Diagnostic(span, "this string is never closed", 'end it with `"` on the same line')
    hint = next((hint for marks, hint in _STRAY_HINTS.items() if character in marks), None)
    if character.isalpha() or character == "_":
        hint = "a name starts with a letter from A to Z, and goes on with those, digits or `_`"
    shown = f"`{character}`" if character.isprintable() else f"U+{ord(character):04X}"
    return Diagnostic(span, f"unexpected character {shown}", hint)


def _cut_short(before: list[Token], end: Token, accepts: set[str]) -> Diagnostic:
    opened: list[Token] = []
    for token in before:
        if token.value in OPENING:
            opened.append(token)
        elif token.value in CLOSING:
            opened.pop()
    if opened:
        bracket = opened[-1].value
        closing = "])}"["[({".index(bracket)]
        return Diagnostic(opened[-1].span, f"this `{bracket}` is never closed", f"add `{closing}`")
    return Diagnostic(replace(end.span, width=1), f"expected {_expected(accepts)} here")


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
