"""Held-out examples. They are the user's data, so they lie beside the bundle, not in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from hxdsl.bundle.instance import Instance
from hxdsl.reading.archives import reading
from hxdsl.values import Decision, Value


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
    arrays: dict[str, np.ndarray] = {}
    index = []
    for number, example in enumerate(examples):
        values: list[Value | list[int] | None] = []
        flat: list[np.ndarray] = [np.empty(0)]
        start = 0
        for value in example.values:
            if isinstance(value, np.ndarray):
                values.append([start, value.size])
                flat.append(value)
                start += value.size
            else:
                values.append(value)
        arrays[str(number)] = np.concatenate(flat)
        index.append(_Entry(values, example.answer))
    arrays["index"] = np.frombuffer(msgspec.msgpack.encode(index), np.uint8)
    path = _file(bundle, recipe)
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(".draft.npz")
    np.savez_compressed(draft, allow_pickle=False, **arrays)
    draft.replace(path)


def remove_other_examples(bundle: Path, recipe: str) -> None:
    for path in examples_folder(bundle).glob("held-out-*.npz"):
        if path != _file(bundle, recipe):
            path.unlink()


class Examples(Sequence[Instance]):
    """Read one at a time."""

    def __init__(self, bundle: Path, recipe: str) -> None:
        self._path = _file(bundle, recipe)
        self._entries: list[_Entry] = []
        if self._path.exists():
            self._entries = msgspec.msgpack.decode(self._read("index").data, type=list[_Entry])

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, number: int) -> Instance:  # type: ignore[override]
        entry = self._entries[number]
        flat = self._read(str(number % len(self)))
        values = (flat[v[0] : v[0] + v[1]] if isinstance(v, list) else v for v in entry.values)
        return Instance(tuple(values), answer=entry.answer)

    def _read(self, name: str) -> np.ndarray:
        with reading(self._path, "a file of examples"), np.load(self._path) as stored:
            return np.asarray(stored[name])
