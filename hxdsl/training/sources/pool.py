"""Collects a network's inputs, in memory while they are few and then in a file."""

from array import array
from collections.abc import Mapping, Sequence
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Any

import numpy as np

from hxdsl.arrays import Ints
from hxdsl.bundle.signature import Head, Reader
from hxdsl.errors import HxError, did_you_mean
from hxdsl.reading.labels import find_label, flatten, parse_number, scalar
from hxdsl.reading.pictures import summarised
from hxdsl.reading.samples import Sample, exact
from hxdsl.training.dataset import Pool

UNKNOWN = -1
_BYTES_IN_MEMORY = 64 << 20


class PoolWriter:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.notes: list[str] = []
        self.count = 0
        self._labels = array("q")
        self._dtype: np.dtype[Any] = np.dtype(np.uint8)
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (closed by `finish`)

    def add(self, samples: Sample, labels: Ints | None = None) -> int:
        """Append one sample or several, and give the row of the first."""
        if samples.dtype != np.uint8 and self._dtype == np.uint8:
            self._widen()
        if samples.dtype.kind == "u" and self._dtype != np.uint8:
            samples = exact(samples, self.reader.space)
        try:
            self._file.write(samples.astype(self._dtype, copy=False).tobytes())
            self._file.flush()
        except OSError as error:
            raise HxError(
                f"{gettempdir()}: cannot hold the data for `{self.reader.name}`: "
                f"{error.strerror}; set TMPDIR to a folder with room"
            ) from None
        first, added = self.count, samples.size // self.reader.space.size
        self.count += added
        unknown = [UNKNOWN] * (added * len(self.reader.heads))
        self._labels.extend(unknown if labels is None else labels.ravel().tolist())
        return first

    def label(self, row: int, positions: Sequence[int]) -> bool:
        """Record what is known of a row's labels. False if that contradicts what was known."""
        for slot, position in enumerate(positions, row * len(positions)):
            if position != UNKNOWN:
                if self._labels[slot] not in (UNKNOWN, position):
                    return False
                self._labels[slot] = position
        return True

    def finish(self) -> Pool:
        labels = np.array(self._labels, np.int64).reshape(self.count, len(self.reader.heads))
        return Pool(self.reader.space, self._close(), labels, summarised(self.notes, self.reader))

    def _close(self) -> Sample:
        shape = (self.count, self.reader.space.size)
        with self._file as file:
            if file.tell() > _BYTES_IN_MEMORY:
                return np.asarray(np.memmap(file, self._dtype, "r", shape=shape))
            file.seek(0)
            return np.frombuffer(file.read(), self._dtype).reshape(shape)

    def _widen(self) -> None:
        """Bytes no longer do: rewrite what is there as floats."""
        earlier, labels = self._close(), self._labels
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._dtype, self._labels, self.count = np.dtype(np.float32), array("q"), 0
        for sample in earlier:
            self.add(sample)
        self._labels = labels


def positions_of(reader: Reader, label: object, place: str) -> list[int] | None:
    """A label's position in each head, or None for a class outside the network's labels."""
    heads = reader.heads
    if isinstance(label, Mapping):
        names = [head.name for head in heads if head.name]
        for name in label.keys() - {head.name for head in heads}:
            hint = did_you_mean(str(name), names) or f"its heads are {', '.join(names) or 'none'}"
            raise HxError(f"{place}: `{reader.name}` has no head `{name}`; {hint}")
        values = [label.get(head.name) for head in heads]
    else:
        values = [None] * len(heads) if label is None else flatten(label, place)
    if len(heads) == 1 < len(values) and values.count(1) == 1 == len(values) - values.count(0):
        values = [values.index(1)]  # one-hot
    if len(values) != len(heads):
        raise HxError(f"{place}: expected {len(heads)} label(s), not {len(values)}")
    positions = [_position(*pair, place) for pair in zip(heads, values, strict=True)]
    return None if None in positions else [p for p in positions if p is not None]


def _position(head: Head, given: object, place: str) -> int | None:
    value = scalar(given, place)
    if value is None or value == "" or value != value:
        return UNKNOWN
    position = find_label(head.labels, value)
    if position is not None or not _are_words(head):
        return position
    number = parse_number(value) if isinstance(value, str) else value
    return int(number) if number is not None and number in range(len(head.labels)) else None


def _are_words(head: Head) -> bool:
    return all(isinstance(label, str) and parse_number(label) is None for label in head.labels)
