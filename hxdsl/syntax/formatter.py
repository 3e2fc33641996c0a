"""Lays out a spec or a Scallop file. Only white space changes, and line breaks stay."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from hxdsl.errors import HxError, Source, SourceError
from hxdsl.syntax.headroom import headroom
from hxdsl.syntax.scallop.parser import is_scallop, parse_scallop
from hxdsl.syntax.scallop.tokens import ITEM_WORDS
from hxdsl.syntax.spec import tree
from hxdsl.syntax.spec.parser import parse_spec
from hxdsl.syntax.spec.tokens import CLOSING, OPENING, TOKEN, is_comment

_STEP = 2
_SPACED = frozenset(("=", ":=", ":-", "==", "!=", "<=", ">=", "&&", "||", "=>", "->", "<:"))


@dataclass(slots=True)
class _Token:
    text: str
    gap: str  # the white space before it
    scallop: bool


@dataclass(slots=True)
class _Line:
    tokens: list[_Token]
    indent: int = 0
    key_width: int = 0  # of a setting's name, once its neighbours are aligned with it

    @property
    def blank_before(self) -> bool:
        return self.tokens[0].gap.count("\n") > 1

    @property
    def is_comment(self) -> bool:
        return all(is_comment(token.text) for token in self.tokens)


@headroom
def format_source(source: Source) -> str:
    """Raises SourceError if the text does not parse."""
    meaning = _meaning(source)
    lines = _lines(_tokens(source, meaning[0]))
    _indent(lines)
    _align(lines)
    text = "".join(_written(lines))
    try:
        same = _meaning(Source(source.name, text)) == meaning
    except SourceError:
        same = False
    if not same or _ink(text) != _ink(source.text):
        raise HxError(f"{source.name}: was left as it is, as formatting would change its meaning")
    return text


def _ink(text: str) -> str:
    return "".join(text.split())


def _meaning(source: Source) -> tuple[tree.Tree | None, list[object]]:
    if is_scallop(source.name):
        return None, [parse_scallop(source)]
    spec = parse_spec(source)
    mistakes, rules = list(spec.mistakes), list[object]()
    for node in spec.statements:
        try:
            if isinstance(node, tree.Rules):
                rules.append(parse_scallop(source, node.start, node.end))
        except SourceError as error:
            mistakes += error.diagnostics
    if mistakes:
        raise SourceError(mistakes)
    return spec, rules


def _tokens(source: Source, spec: tree.Tree | None) -> Iterator[_Token]:
    text = source.text
    nodes = [node for node in spec.statements if isinstance(node, tree.Node)] if spec else []
    line_starts = [0, *(line.end() for line in re.finditer("\n", text))]
    starts = {line_starts[node.span.line - 1] + node.span.column - 1 for node in nodes}
    borders = [at for n in nodes if isinstance(n, tree.Rules) for at in (n.start, n.end)]
    done = 0
    for number, (start, end) in enumerate(pairwise([0, *borders, len(text)])):
        scallop = spec is None or number % 2 == 1
        for match in TOKEN.finditer(text, start, end):
            word, gap = match[0], text[done : match.start()]
            done = match.end()
            gap += "\n" * (match.start() in starts and "\n" not in gap)
            if word == ":-" and not scallop:  # as in `input x:-5..5`
                yield _Token(":", gap, scallop)
                word, gap = "-", ""
            yield _Token(word.rstrip(), gap, scallop)


def _lines(tokens: Iterator[_Token]) -> list[_Line]:
    lines: list[_Line] = []
    for token in tokens:
        if "\n" in token.gap or not lines:
            lines.append(_Line([]))
        lines[-1].tokens.append(token)
    return lines


def _indent(lines: list[_Line]) -> None:
    """A line stands one step in from the line that opened its bracket."""
    opened: list[tuple[int, bool]] = []  # each bracket's own indent, and whether it is Scallop's
    comments: list[_Line] = []
    previous = ""
    for line in lines:
        if line.is_comment:
            comments.append(line)
            continue
        first = next(token for token in line.tokens if not is_comment(token.text))
        inside = opened[-1][0] + _STEP if opened else 0
        among_items = first.scallop and not (opened and opened[-1][1])
        continues = first.text not in ITEM_WORDS if among_items else previous in ("=", ":")
        inside += _STEP * (continues and first.scallop == among_items and first.text != "{")
        line.indent = level = opened[-1][0] if first.text in CLOSING else inside
        while comments:
            comments.pop().indent = inside
        for token in line.tokens:
            if token.text in OPENING:
                opened.append((level, token.scallop))
            elif token.text in CLOSING:
                level = min(level, opened.pop()[0])
            previous = previous if is_comment(token.text) else token.text


def _align(lines: list[_Line]) -> None:
    """Line up the `=` of neighbouring settings."""
    paragraph = 0

    def neighbourhood(line: _Line) -> tuple[int, int, bool]:
        nonlocal paragraph
        paragraph += line.blank_before
        tokens = line.tokens
        return paragraph, line.indent, len(tokens) > 1 and _is_assignment(tokens[1])

    for (_, _, settings), run in groupby((x for x in lines if not x.is_comment), neighbourhood):
        group = list(run) if settings else []
        width = max((len(line.tokens[0].text) for line in group), default=0)
        for line in group:
            line.key_width = width


def _is_assignment(token: _Token) -> bool:
    return token.text == "=" and not token.scallop


def _written(lines: list[_Line]) -> Iterator[str]:
    last = "{"
    for line in lines:
        tokens = line.tokens
        if line.blank_before and last not in OPENING and tokens[0].text not in CLOSING:
            yield "\n"
        yield " " * line.indent + tokens[0].text.ljust(line.key_width)
        for position, (left, right) in enumerate(pairwise(tokens), 2):
            is_key = position < len(tokens) and _is_assignment(tokens[position])
            yield _space(left, right, is_key) + right.text
        yield "\n"
        last = tokens[-1].text


def _space(left: _Token, right: _Token, right_is_key: bool) -> str:
    a, b = left.text, right.text
    if b.startswith("//"):
        return "  "
    if is_comment(a) and b in (")", "]", ","):
        return ""
    if is_comment(a) or is_comment(b):
        return "" if a in ("(", "[") else " "
    if a in ("(", "[") or b in (")", "]", ",", ";") or (a, b) == ("{", "}"):
        return ""
    if left.scallop and right.scallop:
        if a == "{" or b == "}":
            return ""
        # Arithmetic keeps the author's grouping, as in `4*a + 2*b`.
        return " " if right.gap or a in (",", ";", ":") or _SPACED & {a, b} else ""
    if a in ("{", ",", ":", "=") or b in ("{", "}", "=") or (a, b[0]) == ("from", '"'):
        return " "
    if right_is_key:
        return "  "
    return "" if a == ".." or b in ("..", "(", "[", ":") or not right.gap else " "
