"""NumPy's `.npy` and `.npz` files, read without pickles and without trusting their headers."""

import struct
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from hxdsl.errors import HxError
from hxdsl.limits import Limit

# What zipfile, gzip, NumPy and Pillow raise on bytes that are not what they should be.
DAMAGE = (
    ValueError, EOFError, LookupError, OverflowError, SyntaxError, TokenError, RuntimeError,
    BadZipFile, zlib.error, struct.error,
)  # fmt: skip

CHUNK_BYTES = 1 << 24


@contextmanager
def reading(path: Path | str, kind: str) -> Iterator[None]:
    """Turn a failure to read `path` into an error that names it."""
    try:
        yield
    except (OSError, *DAMAGE) as error:
        if isinstance(error, OSError) and error.strerror:
            raise HxError(f"{path}: cannot be read: {error.strerror}") from None
        raise HxError(f"{path}: is damaged, or is not {kind}") from None


@dataclass(frozen=True, slots=True)
class StoredArray:
    """An array in an open file, which stands at its first value."""

    file: IO[bytes]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    by_columns: bool = False

    @classmethod
    def open(cls, file: IO[bytes], place: object) -> "StoredArray":
        short = npy.read_magic(file) == (1, 0)
        header = npy.read_array_header_1_0 if short else npy.read_array_header_2_0
        shape, by_columns, dtype = header(file)
        if dtype.hasobject:
            raise HxError(f"{place}: holds pickled objects, which are never loaded; save numbers")
        if min(shape, default=0) < 0:
            raise ValueError("negative size")
        return cls(file, shape, dtype, by_columns)

    def read(self) -> NDArray[Any]:
        values = self._values(prod(self.shape))
        return values.reshape(self.shape, order="F" if self.by_columns else "C")

    def chunks(self) -> Iterator[NDArray[Any]]:
        """A few rows at a time, so that the whole need not fit in memory."""
        if self.by_columns:
            yield self.read()
            return
        count, *row = self.shape
        step = max(1, CHUNK_BYTES // max(1, prod(row) * self.dtype.itemsize))
        for start in range(0, count, step):
            rows = min(step, count - start)
            yield self._values(rows * prod(row)).reshape(rows, *row)

    def _values(self, count: int) -> NDArray[Any]:
        """Memory grows with the bytes that are really there, whatever the header claims."""
        data = bytearray()
        while missing := count * self.dtype.itemsize - len(data):
            if not (more := self.file.read(min(missing, CHUNK_BYTES))):
                raise EOFError
            data += more
        if self.dtype.kind == "U":  # NumPy would make strings that break the interpreter
            codes = np.frombuffer(data, f"{self.dtype.byteorder}u4")
            if codes.max(initial=0) > sys.maxunicode:
                raise ValueError("not Unicode")
        return np.frombuffer(data, self.dtype)


def load_array(path: Path, limit: Limit) -> NDArray[Any]:
    with reading(path, "a .npy file"), path.open("rb") as file:
        stored = StoredArray.open(file, path)
        limit.check(prod(stored.shape), path)
        return stored.read()


def load_archive(path: Path, limit: Limit) -> dict[str, NDArray[Any]]:
    """All arrays of an `.npz` file. `limit` counts values of eight bytes."""
    arrays = {}
    with reading(path, "an .npz file"), ZipFile(path) as archive:
        limit.check(sum(member.file_size for member in archive.infolist()) // 8, path)
        for name in archive.namelist():
            with archive.open(name) as file:
                arrays[name.removesuffix(".npy")] = StoredArray.open(file, path).read()
    return arrays
