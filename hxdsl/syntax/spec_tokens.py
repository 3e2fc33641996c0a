"""A rough scanner for specs and Scallop alike. It never fails, so it serves half-typed text too."""

import re

# Comments, strings and characters come first: a bracket inside one is no bracket.
TOKEN = re.compile(
    r"//[^\n]*|/\*.*?(?:\*/|\Z)"
    r'|"""(?:[^"\\]|\\.|"(?!""))*+"""|[std]"[^"]*+"|"(?:[^"\\]|\\.)*+"'
    r"|'(?:[^'\\]|\\.)'|[0-9]+(?:\.[0-9]+)?[eE][-+][0-9]+"
    r"|[0-9]+\.[0-9]\w*|\w+|\.\.=?|::|:[=-]|[=!<>]=|=>|->|<:|&&|\|\||/\\|\\/|\S",
    re.DOTALL,
)
OPENING, CLOSING = frozenset("([{"), frozenset(")]}")


def is_comment(token: str) -> bool:
    return token.startswith(("//", "/*"))


def significant(text: str) -> list[str]:
    return [token for token in TOKEN.findall(text) if not is_comment(token)]
