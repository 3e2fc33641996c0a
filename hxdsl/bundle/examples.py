"""Held-out examples. They are the user's data, so they lie beside the bundle, not in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any, overload
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
import numpy as np
from numpy.typing import NDArray

from hxdsl.arrays import Floats
from hxdsl.bundle.instance import InputValue, Instance
from hxdsl.bundle.signature import Input, Signature
from hxdsl.limits import PIXELS
from hxdsl.reading.archives import StoredArray, reading
from hxdsl.values import Decision, Value

_KIND = "a file of examples"


@dataclass(frozen=True, slots=True)
class _Entry:
    values: list[Value | list[int] | None]  # a list is the start and length of an array
    answer: Decision | None


def examples_folder(bundle: Path) -> Path:
    return bundle.with_name(f"{bundle.name}.examples")


def _file(bundle: Path, recipe: str) -> Path:
    """Named by recipe, so that a bundle never meets the examples of another build."""
    return examples_folder(bundle) / f"held-out-{recipe[:16]}.npz"


def write_examples(bundle: Path, recipe: str, examples: Sequence[Instance]) -> None:
    path = _file(bundle, recipe)
    path.parent.mkdir(exist_ok=True)
    draft, index = path.with_suffix(".draft.npz"), []
    with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for number, example in enumerate(examples):
            entry, flat = _packed(example)
            index.append(entry)
            _add(archive, str(number), flat)
        _add(archive, "index", np.frombuffer(msgspec.msgpack.encode(index), np.uint8))
    draft.replace(path)


def _packed(example: Instance) -> tuple[_Entry, Floats]:
    values: list[Value | list[int] | None] = []
    arrays, start = [np.empty(0)], 0
    for value in example.values:
        if isinstance(value, np.ndarray):
            values.append([start, value.size])
            arrays.append(value)
            start += value.size
        else:
            values.append(value)
    return _Entry(values, example.answer), np.concatenate(arrays)


def _add(archive: ZipFile, name: str, array: NDArray[Any]) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
        np.save(file, array)


def remove_other_examples(bundle: Path, recipe: str) -> None:
    for path in examples_folder(bundle).glob("held-out-*.npz"):
        if path != _file(bundle, recipe):
            path.unlink()


class Examples(Sequence[Instance]):
    """Held as they were stored, so that a later build cannot take them away."""

    def __init__(self, bundle: Path, recipe: str, signature: Signature) -> None:
        self._path, self._signature = _file(bundle, recipe), signature
        self._entries: list[_Entry] = []
        if self._path.is_file():
            with reading(self._path, _KIND):
                self._archive = ZipFile(BytesIO(self._path.read_bytes()))
                self._entries = msgspec.msgpack.decode(self._read("index").data, type=list[_Entry])

    def __repr__(self) -> str:
        return f"<{len(self)} held-out examples>"

    def __len__(self) -> int:
        return len(self._entries)

    @overload
    def __getitem__(self, number: int) -> Instance: ...

    @overload
    def __getitem__(self, number: slice) -> list[Instance]: ...

    def __getitem__(self, number: int | slice) -> Instance | list[Instance]:
        chosen = range(len(self))[number]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        entry = self._entries[chosen]
        with reading(self._path, _KIND):
            flat, pairs = (
                self._read(str(chosen)),
                zip(self._signature.inputs, entry.values, strict=True),
            )
            values = tuple(self._value(source, stored, flat) for source, stored in pairs)
        return Instance(values, answer=entry.answer, signature=self._signature)

    def _value(self, source: Input, stored: Value | list[int] | None, flat: Floats) -> InputValue:
        """No hash covers this file, and the kernels trust an input's size and range."""
        if source.network is not None and isinstance(stored, list):
            space, values = self._signature.readers[source.network].space, flat[stored[0] :]
            values = values[: stored[1]].astype(np.float64)
            if (
                values.shape == (space.size,)
                and (np.clip(values, space.low, space.high) == values).all()
            ):
                return values
        elif not isinstance(stored, list) and (source.network is None or stored is None):
            return stored
        raise ValueError(f"{source.name} does not fit")

    def _read(self, name: str) -> NDArray[Any]:
        with self._archive.open(f"{name}.npy") as file:
            stored = StoredArray.open(file, self._path)
            PIXELS.check(prod(stored.shape), self._path)
            return stored.read()
