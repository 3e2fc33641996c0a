"""The kinds of value that a setting takes. Each reads an expression, or says what is wrong."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Protocol

from hxdsl.errors import SourceError, Span, did_you_mean
from hxdsl.limits import LABELS
from hxdsl.spec.mistakes import Mistakes, mistake, unknown, within
from hxdsl.syntax.spec_tree import Block, Call, Constant, Expression, Items, Name, Range, Setting
from hxdsl.values import Value


class Kind(Protocol):
    def read(self, node: Expression) -> Any: ...


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    kind: Kind
    about: str
    required: bool = False


@dataclass(frozen=True, slots=True)
class Arguments:
    """The settings that were given to a form, read. A wrong one has a node, but no value."""

    form: str
    span: Span
    values: dict[str, Any] = field(default_factory=dict)
    nodes: dict[str, Setting] = field(default_factory=dict)

    def span_of(self, name: str) -> Span:
        return self.nodes[name].value.span if name in self.nodes else self.span

    def wrong(self, *names: str) -> bool:
        return any(name in self.nodes and name not in self.values for name in names)


@dataclass(frozen=True, slots=True)
class Form:
    """A block such as `train { }`, or a word such as `dense(10)` or `relu`."""

    name: str
    about: str
    parameters: tuple[Parameter, ...] = ()

    @property
    def usage(self) -> str:
        names = ", ".join(parameter.name for parameter in self.parameters)
        return f"{self.name}({names})" if names else self.name

    def bind(self, given: Sequence[Expression | Setting], span: Span, log: Mistakes) -> Arguments:
        arguments = Arguments(self.name, span)
        parameters = {parameter.name: parameter for parameter in self.parameters}
        before = len(log.found)
        for setting in distinct(self._named(given, log), log):
            name = setting.name.text
            with log.noted():
                if name not in parameters:
                    for meant in get_close_matches(name, parameters, n=1):
                        arguments.nodes.setdefault(meant, setting)  # so no default is assumed
                    raise unknown(setting.name.span, f"`{self.name}` setting", name, parameters)
                arguments.nodes[name] = setting
                arguments.values[name] = parameters[name].kind.read(setting.value)
        missing = [p.name for p in self.parameters if p.required and p.name not in arguments.nodes]
        if missing and len(log.found) == before:
            log.add(span, f"`{self.name}` needs `{missing[0]}`", f"write `{self.usage}`")
        return arguments

    def _named(self, given: Sequence[Expression | Setting], log: Mistakes) -> Iterable[Setting]:
        for position, argument in enumerate(given):
            if isinstance(argument, Setting):
                yield argument
            elif position < len(self.parameters):
                yield Setting(Name(argument.span, self.parameters[position].name), argument)
            else:
                log.add(
                    argument.span, f"too many values for `{self.name}`", f"write `{self.usage}`"
                )
                return


def distinct(settings: Iterable[Setting], log: Mistakes) -> list[Setting]:
    first: dict[str, Setting] = {}
    for setting in settings:
        name = setting.name
        if first.setdefault(name.text, setting) is not setting:
            hint = f"the first is on line {first[name.text].name.span.line}"
            log.add(name.span, f"`{name.text}` is set twice", hint)
    return list(first.values())


def expected(what: str, node: Expression, hint: str | None = None) -> SourceError:
    span = node.span
    written = span.source.line(span.line)[span.column - 1 :][: span.width].rstrip()
    shown = written if len(written) == span.width <= 40 else written[:39] + "…"
    return mistake(span, f"expected {what}, found `{shown}`", hint)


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


@dataclass(frozen=True, slots=True)
class OneOf:
    what: str
    forms: tuple[Form, ...]

    def read(self, node: Expression) -> Arguments:
        forms = {form.name: form for form in self.forms}
        name = node.name if isinstance(node, Call) else node
        if not isinstance(name, Name):
            raise expected(" or ".join(f"`{form.usage}`" for form in self.forms), node)
        if name.text not in forms:
            raise unknown(name.span, self.what, name.text, forms)
        log = Mistakes()
        given = node.arguments if isinstance(node, Call) else ()
        arguments = forms[name.text].bind(given, node.span, log)
        log.raise_any()
        return arguments


class Option(OneOf):
    """One of some bare words."""

    def read(self, node: Expression) -> Any:
        return super().read(node).form
