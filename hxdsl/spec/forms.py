"""Blocks and calls, whose settings are matched with their parameters and read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Protocol

from hxdsl.errors import SourceError, Span
from hxdsl.spec.mistakes import Mistakes, mistake, unknown
from hxdsl.syntax.spec.tree import Call, Expression, Name, Setting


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
