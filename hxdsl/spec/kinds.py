"""The kinds of value that a setting takes. Each reads an expression, or says what is wrong."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hxdsl.errors import did_you_mean
from hxdsl.limits import LABELS
from hxdsl.spec.forms import Kind, distinct, expected
from hxdsl.spec.mistakes import Mistakes, mistake, within
from hxdsl.syntax.spec.tree import Block, Constant, Expression, Items, Name, Range
from hxdsl.values import Value


@dataclass(frozen=True, slots=True)
class Whole:
    least: int = 1
    most: int = 2**63 - 1

    def read(self, node: Expression) -> int:
        value = node.value if isinstance(node, Constant) else None
        if type(value) is not int or value < self.least:
            raise expected(f"a whole number of at least {self.least}", node)
        if value > self.most:
            raise expected(f"a whole number of at most {self.most:,}", node)
        return value


@dataclass(frozen=True, slots=True)
class Number:
    low: float = -math.inf
    high: float = math.inf
    closed: bool = True

    def read(self, node: Expression) -> float:
        value = node.value if isinstance(node, Constant) else None
        if isinstance(value, int | float) and not isinstance(value, bool):
            on_end = value in (self.low, self.high)
            if self.low < value < self.high or (self.closed and on_end):
                return float(value)
        raise expected(self._wording(), node)

    def _wording(self) -> str:
        if self.high < math.inf:
            return f"a number between {self.low:g} and {self.high:g}"
        if self.low > -math.inf:
            return f"a number {'of at least' if self.closed else 'above'} {self.low:g}"
        return "a number"


class Flag:
    def read(self, node: Expression) -> bool:
        if isinstance(node, Constant) and isinstance(node.value, bool):
            return node.value
        raise expected("`true` or `false`", node)


class Plain:
    def read(self, node: Expression) -> Value:
        if isinstance(node, Constant):
            return node.value
        raise expected("a number, a string, `true` or `false`", node, _quote_hint(node))


class Text:
    def read(self, node: Expression) -> str:
        if isinstance(node, Constant) and isinstance(node.value, str):
            return node.value
        raise expected("a string", node, _quote_hint(node))


class Word:
    """A name, with or without quotes."""

    def read(self, node: Expression) -> str:
        return node.text if isinstance(node, Name) else Text().read(node)


def _quote_hint(node: Expression) -> str | None:
    return f'write `"{node.text}"`' if isinstance(node, Name) else None


@dataclass(frozen=True, slots=True)
class Location:
    """A file or folder that exists, relative to the spec's own folder."""

    folder: bool = False

    def read(self, node: Expression) -> Path:
        written = Text().read(node)
        if any(character < " " for character in written):
            hint = "a backslash starts an escape; `/` works on every system"
            raise mistake(node.span, "this path holds a control character", hint)
        path = Path(node.span.source.name).absolute().parent / written
        # Unlike Path's, these answer False for a name that is too long or may not be read.
        if (os.path.isdir if self.folder else os.path.isfile)(path):
            return path.parent.resolve() / path.name
        what = "folder" if self.folder else "file"
        hint = _similar_file(path) or "a path is relative to the spec's own folder"
        raise mistake(node.span, f"there is no {what} `{written}`", hint)


def _similar_file(path: Path) -> str | None:
    try:
        others = {file.name for file in path.parent.iterdir() if file.suffix != ".hx"}
        return did_you_mean(path.name, others - {path.name})
    except OSError:
        return None


@dataclass(frozen=True, slots=True)
class ListOf:
    item: Kind
    or_one: bool = False  # a lone value stands for a list of one

    def read(self, node: Expression) -> tuple[Any, ...]:
        if not isinstance(node, Items):
            if self.or_one:
                return (self.item.read(node),)
            raise expected("a list in `[ ]`", node)
        log, values = Mistakes(), []
        for item in node.values:
            with log.noted():
                values.append(self.item.read(item))
        log.raise_any()
        return tuple(values)


@dataclass(frozen=True, slots=True)
class ByName:
    """`{ a = …, b = … }`, with names of the user's choosing."""

    item: Kind
    or_one: bool = False

    def read(self, node: Expression) -> Any:
        if not isinstance(node, Block):
            if self.or_one:
                return self.item.read(node)
            raise expected("`{ name = value, … }`", node)
        log, values = Mistakes(), {}
        for setting in distinct(node.settings, log):
            with log.noted():
                values[setting.name.text] = self.item.read(setting.value)
        log.raise_any()
        return values


@dataclass(frozen=True, slots=True)
class Labels:
    fewest: int

    def read(self, node: Expression) -> tuple[Value, ...]:
        if isinstance(node, Range):
            labels = self._range(node)
        elif isinstance(node, Items):
            labels = self._listed(node)
        else:
            raise expected('labels, such as `0..9` or `["cat", "dog"]`', node)
        if len(labels) < self.fewest:
            raise expected("at least two labels" if self.fewest > 1 else "some labels", node)
        return labels

    def _range(self, node: Range) -> tuple[Value, ...]:
        low, high = node.low.value, node.high.value
        if not (isinstance(low, int) and isinstance(high, int)):
            hint = f"for any number between them, write `real({low}, {high})`"
            raise mistake(node.span, "the ends of a range are whole numbers", hint)
        if low > high:
            raise mistake(node.span, "this range is empty", f"write `{high}..{low}`")
        within(LABELS, high - low + 1, node.span)
        return tuple(range(low, high + 1))

    def _listed(self, node: Items) -> tuple[Value, ...]:
        within(LABELS, len(node.values), node.span)
        labels = ListOf(Plain()).read(node)
        if {type(label) for label in labels} == {int, float}:
            labels = tuple(map(float, labels))
        seen = set()
        for label, item in zip(labels, node.values, strict=True):
            if type(label) is not type(labels[0]):
                hint = "labels are all numbers, all strings, or `false` and `true`"
                raise mistake(item.span, "this label is of another type than the first", hint)
            if label in seen:
                raise mistake(item.span, "this label is listed twice")
            seen.add(label)
        return labels
