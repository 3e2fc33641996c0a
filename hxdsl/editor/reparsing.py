"""Parsing only the rules that an edit touched. Parsing is most of what a keystroke costs."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from hxdsl.errors import Source, Span
from hxdsl.spec.mistakes import Mistakes
from hxdsl.syntax.scallop.parser import parse_scallop
from hxdsl.syntax.scallop.tree import AggregateRule, Item, Node, Program, Rule
from hxdsl.syntax.spec.tokens import OPAQUE

# Outside comments and strings, `rel` at the start of a line always starts an item.
_RULE_START = re.compile(rf"{OPAQUE}|(?P<rule>^[ \t]*rel\b)", re.DOTALL | re.MULTILINE)

_Pieces = dict[tuple[str, str], tuple[int, tuple[Item, ...]]]  # (file, text): first line, items


class Reparser:
    """A reused span may belong to an older version of its file, in which its line is the same."""

    def __init__(self, earlier: "Reparser | None") -> None:
        self._earlier: _Pieces = earlier._pieces if earlier else {}
        self._pieces: _Pieces = {}

    def parse(self, source: Source, start: int = 0, end: int | None = None) -> Program:
        text, end = source.text, len(source.text) if end is None else end
        cuts = [found.start() for found in _RULE_START.finditer(text, start, end) if found["rule"]]
        items, log, line = list[Item](), Mistakes(), text.count("\n", 0, start) + 1
        for first, last in pairwise([start, *cuts, end]):
            with log.noted():
                if start < first and last < end:
                    items += self._whole_lines(source, first, last, line)
                else:
                    items += parse_scallop(source, first, last).items
            line += text.count("\n", first, last)
        log.raise_any()
        return Program(tuple(items))

    def _whole_lines(self, source: Source, start: int, end: int, line: int) -> tuple[Item, ...]:
        key = source.name, source.text[start:end]
        known = self._earlier.get(key)
        old_line, items = known or (line, parse_scallop(source, start, end, line).items)
        if old_line != line:
            items = _moved(items, source, line - old_line)
        self._pieces[key] = line, items
        return items


def _moved(part: Any, source: Source, lines: int) -> Any:
    if type(part) is Span:
        return Span(source, part.line + lines, part.column, part.width)
    if type(part) is tuple:
        return tuple([_moved(inner, source, lines) for inner in part])
    if not isinstance(part, Node):
        return part
    node = type(part)(*[_moved(getattr(part, name), source, lines) for name in part.__match_args__])
    if isinstance(node, Rule | AggregateRule) and node.last_line:
        return replace(node, last_line=node.last_line + lines)
    return node
