"""Takes labelled examples, one by one or an array at a time."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hxdsl.arrays import Ints
from hxdsl.bundle.signature import Reader
from hxdsl.errors import HxError
from hxdsl.reading.labels import spell_labels
from hxdsl.reading.pictures import read_tiles
from hxdsl.reading.sampler import Sampler
from hxdsl.reading.samples import Sample, checked, stacked, wrong_shape
from hxdsl.training.dataset import Pool
from hxdsl.training.sources.pool import UNKNOWN, PoolWriter, positions_of


class Collector:
    """A pool in the making, which leaves out the classes that its network does not have."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._writer = PoolWriter(reader)
        self._left_out: dict[str, None] = {}

    def add(self, given: object, label: object, name: str, base: Path | None = None) -> None:
        if (positions := self._positions(label, name)) is not None:
            sampler = Sampler(self.reader.space, self._writer.add, base, self._writer.notes)
            if (row := sampler.one(given, name)) is None:
                raise HxError(f"{name}: has no input")
            self._writer.label(row, positions)

    def add_stored(self, chunks: Iterable[NDArray[Any]], labels: NDArray[Any], name: str) -> None:
        """Rows that arrive a chunk at a time, with a label for each."""
        classes, kinds = _classes(labels)
        found = [self._positions(label, name) for label in classes]
        wanted = np.array([positions is not None for positions in found], bool)[kinds]
        table = np.array([positions or [UNKNOWN] * len(self.reader.heads) for positions in found])
        start = 0
        for chunk in chunks:
            numbers = start + np.flatnonzero(wanted[start : start + len(chunk)])
            samples = self._samples(chunk[numbers - start], name, numbers)
            self._writer.add(samples, table[kinds[numbers]])
            start += len(chunk)

    def finish(self, name: str) -> Pool:
        pool = self._writer.finish()
        if len(pool):
            return pool
        if not self._left_out:
            raise HxError(f"{name}: holds no examples")
        raise HxError(
            f"{name}: none of its classes ({', '.join(list(self._left_out)[:12])}) is a label of "
            f"`{self.reader.name}` ({spell_labels(self.reader.heads[0].labels)})"
        )

    def _positions(self, label: object, name: str) -> list[int] | None:
        positions = positions_of(self.reader, label, name)
        if positions is None and len(self._left_out) < 12:
            self._left_out[str(label)] = None
        return positions

    def _samples(self, chunk: NDArray[Any], name: str, numbers: Ints) -> Sample:
        space = self.reader.space
        rows = stacked(chunk, space, channels_first=False)
        if rows is not None and len(rows) == len(chunk):
            return checked(rows, space, name, numbers)
        if chunk.dtype != np.uint8 or chunk.ndim < 3 or chunk.shape[3:] not in ((), (3,)):
            raise wrong_shape(chunk.shape[1:], space, f"{name}: each input")
        notes: list[str] = []
        each = f"each picture of {name}"
        tiles = [read_tiles(Image.fromarray(row), space, (1, 1), each, notes) for row in chunk]
        self._writer.notes[:] = notes[:1] or self._writer.notes
        return np.array(tiles, np.uint8)


def _classes(labels: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The distinct rows and which each is, many times faster than with `axis=0`."""
    rows = np.ascontiguousarray(labels)
    whole = np.frombuffer(rows.data, f"V{rows.nbytes // len(rows)}")
    _, first, kinds = np.unique(whole, return_index=True, return_inverse=True)
    return labels[first], kinds
