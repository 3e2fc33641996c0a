"""`@file`: a relation's facts, read from a CSV file."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from hxdsl import limits
from hxdsl.errors import Diagnostic, HxError, SourceError, Span, read_text
from hxdsl.logic.library import scalars
from hxdsl.logic.sources import beside
from hxdsl.phrases import counted
from hxdsl.syntax.scallop import tree


def read_facts(
    attribute: tree.Attribute, shape: tree.Shape, kinds: tuple[str, ...]
) -> tuple[tree.FactSet, Path]:
    """The rows of `@file("f.csv") type r(…)`, as if they had been written in the program."""
    span = attribute.span
    settings = {setting.name: setting.value for setting in attribute.settings}
    name, separator = settings.pop(None, None), settings.pop("deliminator", ",")
    if not (isinstance(name, str) and name.endswith(".csv") and name.isprintable()):
        raise SourceError([Diagnostic(span, "`@file` needs the name of a .csv file")])
    if not (isinstance(separator, str) and len(separator) == 1 and separator not in '"\r\n'):
        raise SourceError([Diagnostic(span, "`deliminator` must be one character")])
    if others := settings.keys() - {"header", "has_header", "has_probability"}:
        raise SourceError([Diagnostic(span, f"`@file` with `{others.pop()}` is not supported")])
    # Scallop looks in the current folder; a spec's paths are relative to the spec.
    path = beside(span, name) if beside(span, name).is_file() else Path(name)
    tagged = bool(settings.get("has_probability"))
    try:
        text = read_text(path)
        limits.GROUND_FACTS.check(text.count("\n"), path)
        lines = csv.reader(io.StringIO(text), delimiter=separator)
        if settings.get("header") or settings.get("has_header"):
            next(lines, None)
        rows = tuple(
            tuple(_cells(line[tagged:], kinds, span, f"{path}:{lines.line_num}"))
            for line in lines
            if any(cell.strip() for cell in line)
        )
    except (HxError, csv.Error) as error:
        raise SourceError([Diagnostic(span, str(error))]) from None
    return tree.FactSet(span, shape.name, rows, span if tagged else None), path.resolve()


def _cells(
    line: list[str], kinds: tuple[str, ...], span: Span, place: str
) -> Iterator[tree.Constant]:
    if len(line) != len(kinds):
        message = f"{counted(len(line), 'value')} for {counted(len(kinds), 'column')}"
        hint = "; if commas do not part them, set `deliminator`" * (len(line) == 1)
        raise HxError(f"{place}: {message}{hint}")
    for text, kind in zip(line, kinds, strict=True):
        try:
            yield _cell(text, kind, span)
        except ValueError:
            raise HxError(f"{place}: {text!r} is not a value of type `{kind}`") from None


def _cell(text: str, kind: str, span: Span) -> tree.Constant:
    if kind in scalars.NUMBERS:
        number = scalars.parse_number(text.strip(), kind)
        return tree.Constant(span, "float" if kind in scalars.FLOATS else "integer", number)
    if kind == "bool":
        return tree.Constant(span, "bool", bool(("false", "true").index(text.strip().lower())))
    if kind == "Entity" or (kind == "char" and len(text) != 1):
        raise ValueError(text)
    return tree.Constant(
        span, "char" if kind == "char" else "symbol" if kind == "Symbol" else "string", text
    )
