"""IDX, `.npy` and `.npz` files. The first byte picks which; two files are parted by `PART`.

Without `PART`, a few bytes choose the types and shapes of two sound files.
"""

import io
import struct
from zipfile import ZipFile

import numpy as np

from hxdsl.errors import HxError
from hxdsl.reading.instances import from_values
from hxdsl.spec.model import DataSource
from hxdsl.training.sources.examples import load_examples
from tests.network.graphs import Choices
from tests.reading.signatures import GREY, LABS, SCENE, pixels, signature

PART = b"<part>"
BOARD = signature(x=(GREY, [2]))
READERS = (GREY, SCENE, LABS)
TYPES = ("u1", "f4", "f8", ">u2", "i8", "?", ">f2", "g", "u8", "i1", "U3", "S2", "c8", "V4", "O")
IDX_TYPES = ((0x08, "u1"), (0x09, "i1"), (0x0B, ">i2"), (0x0D, ">f4"), (0x0E, ">f8"))
INPUT_SHAPES = ((4, 6), (3,), (24,), (1, 4, 6), (4, 6, 1), (2, 3), (4, 6, 3), (), (0,), (5, 0))
LABEL_SHAPES = ((), (1,), (2,), (3,), (0,), (1, 1))


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def idx(array, code=0x08):
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


def chosen(choices, form):
    pick, files = choices.pick, []
    count = pick([2, 1, 3, 0])
    for shapes in (INPUT_SHAPES, LABEL_SHAPES):
        shape = (count, *pick(shapes))
        values = np.resize([pick([0, 1, 0, 2, 0.05, -1, 255, np.nan]) for _ in range(3)], shape)
        code, kind = pick(IDX_TYPES) if form == 1 else (None, pick(TYPES))
        with np.errstate(all="ignore"):
            array = values.astype(kind, order=pick("CF"))
        files.append(idx(array, code) if code else npy(array))
    return files


def seeds():
    grey, classes = pixels(2, 4, 6), np.array([0, 2], np.uint8)
    np.savez(whole := io.BytesIO(), x=grey, y=classes)
    return [
        *(bytes([form] + [0] * 14) for form in (0, 1, 3)),
        b"\0" + npy(np.asfortranarray(pixels(4, 12) / 255, ">f2")) + PART,
        b"\1" + idx(grey) + PART + idx(classes),
        b"\1" + idx(pixels(2, 3, 3)) + PART + idx(classes.astype(">i2"), 0x0B),
        b"\2" + whole.getvalue() + PART,
        b"\3" + npy(grey) + PART + npy(np.array(["0", "2"])),
        b"\7" + npy(grey) + PART + npy(np.array([[0, 1], [1, np.nan]])),
        b"\13" + npy(np.zeros((2, 3), np.float32)) + PART + npy(np.eye(3, dtype=bool)[:2]),
    ]


def attempt(data, folder):
    if not data:
        raise HxError("is empty")
    reader, form = READERS[data[0] // 4 % 3], data[0] % 4
    first, second = data[1:].split(PART, 1) if PART in data[1:] else chosen(Choices(data[1:]), form)
    paths = (folder / "first.npy", folder / "second")
    paths[0].write_bytes(first)
    if form == 0:
        values = np.array(from_values(BOARD, {"x": paths[0]}).values)
        assert values.shape == (2, 24) and 0 <= values.min() <= values.max() <= 1
        return
    if form == 1:
        paths[1].write_bytes(second)
    if form == 3:  # with right checksums
        with ZipFile(paths[0], "w") as archive:
            archive.writestr("x.npy", first)
            archive.writestr("y.npy", second)
    source = DataSource("idx", None, paths) if form == 1 else DataSource("npz", None, paths[:1])
    pool = load_examples(source, reader)
    values = np.array([pool.values(row) for row in range(len(pool))])
    assert len(pool.samples) == len(pool) and (pool.labels < reader.head_sizes).all()
    assert ((reader.space.low <= values) & (values <= reader.space.high)).all()
