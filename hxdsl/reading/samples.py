"""What one network reads, while it is still in the type that it came in.

A sample is flat. Bytes and 16-bit words are shares of their largest value, and so take little
room in a pool; floats are the values themselves.
"""

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hxdsl.arrays import Floats, Ints
from hxdsl.bundle.signature import Space
from hxdsl.errors import HxError

Sample: TypeAlias = NDArray[Any]


def exact(samples: Sample, space: Space) -> Floats:
    if samples.dtype.kind == "u":
        shares = samples / np.iinfo(samples.dtype).max
        values = space.low + shares * np.subtract(space.high, space.low)
    else:
        values = samples.astype(np.float64)
    return np.asarray(np.clip(values, space.low, space.high))  # only rounding can lie outside


def stacked(array: NDArray[Any], space: Space, channels_first: bool) -> NDArray[Any] | None:
    """(count, size) from inputs that lie along leading axes, or end to end in a flat array."""
    for leading in range(array.ndim + 1):
        axes = _axes_of(array.shape[leading:], space, channels_first)
        if axes is not None:
            order = (*range(leading), *(leading + axis for axis in axes))
            return array.transpose(order).reshape(-1, space.size)
    if array.ndim == 1 and array.size % space.size == 0:
        return array.reshape(-1, space.size)
    return None


def _axes_of(shape: tuple[int, ...], space: Space, channels_first: bool) -> tuple[int, ...] | None:
    """The order that puts an array's axes in ours, if it has the shape of one input."""
    if shape == (space.size,) or (shape == () and space.size == 1):
        return tuple(range(len(shape)))
    if space.kind == "vector":
        return None
    height, width, channels = space.shape
    if shape == (channels, height, width) and (channels_first or shape != space.shape):
        return 1, 2, 0
    if shape == space.shape or (shape == (height, width) and channels == 1):
        return tuple(range(len(shape)))
    return None


def checked(rows: NDArray[Any], space: Space, place: object, numbers: Ints | None = None) -> Sample:
    """(count, size) numbers as samples, refusing any outside the input's range.

    `numbers` say which example of a source each row is.
    """
    if rows.dtype.kind not in "biuf":
        raise HxError(f"{place}: expected numbers, not values of type {rows.dtype}")
    if space.kind == "image" and rows.dtype.kind == "u" and rows.dtype.itemsize <= 2:
        return rows
    floats = rows if rows.dtype.kind == "f" else rows.astype(np.float64)
    low, high = _bounds(space, floats.dtype)
    inside = (floats >= low) & (floats <= high)
    if not inside.all():
        row, entry = np.argwhere(~inside)[0]
        place = place if numbers is None else f"{place}, example {numbers[row]}"
        raise HxError(f"{place}: {_fault(float(floats[row, entry]), int(entry), space)}")
    return floats


@lru_cache(maxsize=32)
def _bounds(space: Space, kind: np.dtype[Any]) -> list[NDArray[Any]]:
    """Rounded as the values were, so that float32's 0.1 lies in [0, 0.1], but never to infinity."""
    most = np.finfo(kind).max
    return [np.clip(bound, -most, most).astype(kind) for bound in (space.low, space.high)]


def _fault(value: float, entry: int, space: Space) -> str:
    where = f"entry {entry}"
    if space.kind == "image":
        where = "row {}, column {}".format(*divmod(entry // space.channels, space.shape[1]))
    if not np.isfinite(value):
        return f"the value at {where} is {'NaN' if np.isnan(value) else 'infinite'}"
    low, high = (bound[entry % len(bound)] for bound in (space.low, space.high))
    fault = f"the value {value:.9g} at {where} is outside the input's range, {low:g} to {high:g}"
    if space.kind == "image" and 2 <= value <= 255 and value.is_integer():
        return f"{fault}; divide by 255, or give the array as uint8"
    return fault


def wrong_shape(shape: tuple[int, ...], space: Space, place: object) -> HxError:
    wanted = space.shape[:2] if space.kind == "image" and space.channels == 1 else space.shape
    return HxError(f"{place}: has the shape {shape}, but the network reads {wanted}")
