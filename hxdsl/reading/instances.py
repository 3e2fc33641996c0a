"""Instances from Python values, the command line, and JSON Lines or CSV files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from hxdsl.bundle.instance import Instance
from hxdsl.bundle.signature import Signature
from hxdsl.errors import HxError, did_you_mean
from hxdsl.reading.answers import ANSWER, read_answer
from hxdsl.reading.archives import reading
from hxdsl.reading.fields import in_known_case, named_values, names_of, read_fields, tidy
from hxdsl.reading.labels import parse_json
from hxdsl.reading.sampler import Sampler
from hxdsl.reading.samples import exact

_TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".parquet", ".pq", ".xlsx", ".xlsm")
_CELLS_AT_ONCE = 200_000


def from_values(signature: Signature, values: object, base: Path | None = None) -> Instance:
    """From a mapping or a data frame's row. Paths are relative to `base`, if there is one."""
    if isinstance(values, Instance):
        return _read_again(signature, values)
    fields = named_values(values, "an instance")
    known = names_of(signature)
    is_row = any(group.kind == "table" for group in signature.groups)  # with its other columns
    for name in () if is_row else fields.keys() - known:
        groups = ", ".join(group.name for group in signature.groups)
        hint = did_you_mean(name, known) or f"the inputs are {groups}"
        raise HxError(f"the model has no input `{name}`; {hint}")
    return _instance(signature, fields, base)


def _read_again(signature: Signature, instance: Instance) -> Instance:
    """Another model's instance gives its values by name, and no answer."""
    other = instance.signature or signature
    if instance.signature is not None and (other is signature or other == signature):
        return instance
    if len(instance.values) != len(other.inputs):
        raise HxError(f"the instance has {len(instance.values)} values, not {len(other.inputs)}")
    fields: dict[str, object] = {}
    for source, value in zip(other.inputs, instance.values, strict=True):
        if source.network and isinstance(value, np.ndarray) and instance.signature:
            value = value.reshape(other.readers[source.network].space.shape)
        fields[source.name] = value
    answer = instance.answer if instance.signature is None else None
    return replace(from_values(signature, fields), notes=instance.notes, answer=answer)


def from_arguments(signature: Signature, arguments: Sequence[str]) -> Instance:
    values: dict[str, object] = {}
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if not equals and values:  # as when a shell expands `*.png`
            raise HxError(f"`{argument}` is not NAME=VALUE; part an input's values with commas")
        if not equals:
            first = signature.groups[0].name
            raise HxError(f"`{argument}` is not NAME=VALUE; write it like {first}={argument}")
        if name in values:
            raise HxError(f"`{name}` is given twice; part several values with commas")
        values[name] = value
    return from_values(signature, values)


def _instance(signature: Signature, fields: Mapping[str, object], base: Path | None) -> Instance:
    notes: list[str] = []
    samplers = {
        name: Sampler(reader.space, partial(exact, space=reader.space), base, notes)
        for name, reader in signature.readers.items()
    }
    values = tuple(read_fields(signature, fields, samplers))
    return Instance(values, tuple(dict.fromkeys(notes)), signature=signature)


@contextmanager
def at(place: str) -> Iterator[None]:
    """Say where in a file an error was met."""
    try:
        yield
    except HxError as error:
        raise HxError(f"{place}: {error}") from None


@dataclass(frozen=True, slots=True)
class Record:
    """One line of a file, not yet read, so that a bad one fails alone and in any process."""

    place: str
    base: Path  # absolute
    content: str | dict[str, object]  # JSON text, or a table's cells

    def fields(self, signature: Signature) -> dict[str, object]:
        content = self.content
        if isinstance(content, str) and not content.lstrip().startswith("{"):
            raise HxError(f'{self.place}: expected one object a line, such as {{"name": value}}')
        parsed = parse_json(content, self.place) if isinstance(content, str) else content
        assert isinstance(parsed, dict)
        return in_known_case(tidy(parsed), {*names_of(signature), ANSWER})

    def read(self, signature: Signature, output_types: Sequence[str] | None = None) -> Instance:
        """With the output relation's types, the line's `answer` is read too."""
        fields = self.fields(signature)
        with at(self.place):
            instance = _instance(signature, fields, self.base)
            if output_types is None or ANSWER not in fields or ANSWER in names_of(signature):
                return instance
            return replace(instance, answer=read_answer(fields[ANSWER], output_types))


def records(signature: Signature, path: Path) -> Iterator[Record]:
    """The lines of a table, if the name ends like one, or else of a JSON Lines file."""
    is_table = path.suffix.lower() in _TABLE_SUFFIXES
    found = table_records(signature, path) if is_table else json_records(path)
    if (first := next(found, None)) is None:
        raise HxError(f"{path}: holds no instances")
    return chain([first], found)


def json_records(path: Path) -> Iterator[Record]:
    base = path.absolute().parent
    with reading(path, "UTF-8 text; save it as UTF-8"), path.open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield Record(f"{path}:{number}", base, line.rstrip())


def table_records(signature: Signature, path: Path) -> Iterator[Record]:
    import pandas as pd

    from hxdsl.reading.table_file import read_frame

    frame, base = read_frame(path, _text_columns(signature)), path.absolute().parent
    names, step = list(frame.columns), 1 + _CELLS_AT_ONCE // (1 + frame.shape[1])
    for start in range(0, len(frame), step):
        part = frame.iloc[start : start + step].astype(object).to_numpy(copy=True)
        part[pd.isna(part)] = None
        for number, row in enumerate(part.tolist(), start + 1):
            yield Record(f"{path}: row {number}", base, dict(zip(names, row, strict=True)))


def _text_columns(signature: Signature) -> set[str]:
    """Columns where a comma parts a list or belongs to a symbol, and so is no mark in a number."""
    names = {group.name for group in signature.groups if group.shape or group.kind == "network"}
    names |= {f"{name}.label" for name in names}
    names |= {source.name for source in signature.inputs if source.network}
    for variable in signature.variables:
        if isinstance(variable.labels[0], str):
            names |= {variable.name, variable.name.partition(".")[2]}
    return names
