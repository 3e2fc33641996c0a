"""A rough scanner for specs and Scallop alike. It never fails, so it serves half-typed text too."""

import re

# Comments, strings and characters: a bracket or a keyword inside one is only text.
OPAQUE = (
    r"""(?=[/"'std])"""  # one test where none starts, in place of six
    r"(?<![^/]\\)"  # or each escaped quote of an unclosed string would start another
    r"(?://[^\n]*|/\*.*?(?:\*/|\Z)"
    r'|"""(?:[^"\\]|\\.|"(?!""))*+"""|\b[std]"[^"]*+"|"(?:[^"\\]|\\.)*+"'
    r"|'(?:[^'\\]|\\.)')"
)
_NUMBER = r"[0-9]+(?:\.[0-9]+)?[eE][-+][0-9]+|[0-9]+\.[0-9]\w*"
_SYMBOL = r"\.\.=?|::|:[=-]|[=!<>]=|=>|->|<:|&&|\|\||/\\|\\/|\S"
TOKEN = re.compile(rf"{OPAQUE}|{_NUMBER}|\w+|{_SYMBOL}", re.DOTALL)
OPENING, CLOSING = frozenset("([{"), frozenset(")]}")


def is_comment(token: str) -> bool:
    return token.startswith(("//", "/*"))


def significant(text: str) -> list[str]:
    return [token for token in TOKEN.findall(text) if not is_comment(token)]
