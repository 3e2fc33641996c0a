"""A network as arrays. Values are flat between layers: row, then column, then channel."""

from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Protocol, TypeAlias

import numpy as np

from hxdsl.arrays import Floats, Ints

Shape: TypeAlias = tuple[int, int, int]  # height, width, channels
Pads: TypeAlias = tuple[int, int, int, int]  # top, left, bottom, right

_VALUES_AT_ONCE = 1 << 18  # a batch is cut so that what a layer gathers stays in the cache


@dataclass(frozen=True, slots=True, eq=False)
class Dense:
    weight: Floats  # (outputs, inputs), C-ordered
    bias: Floats

    def apply(self, x: Floats) -> Floats:
        return x @ self.weight.T + self.bias


@dataclass(frozen=True, slots=True, eq=False)
class Scale:
    """`x * factor + shift`, value by value, where it cannot be folded into a neighbour."""

    factor: Floats  # one for each value
    shift: Floats

    def apply(self, x: Floats) -> Floats:
        return x * self.factor + self.shift


@dataclass(frozen=True, slots=True)
class Window:
    """Where a kernel lands on a picture."""

    source: Shape
    kernel: tuple[int, int]
    stride: tuple[int, int]
    pads: Pads = (0, 0, 0, 0)
    dilation: tuple[int, int] = (1, 1)

    @property
    def grid(self) -> tuple[int, int]:
        """The height and width of the result."""
        return self._places(0), self._places(1)

    @property
    def taps(self) -> Ints:
        """(places, kernel cells), both row-major: the source pixel read, or -1 in the padding."""
        return _taps(self)

    def pixels(self, x: Floats, padding: float) -> Floats:
        """(batch, values) -> (batch, pixels, channels), with a last pixel for the taps of -1."""
        height, width, channels = self.source
        pixels = np.full((len(x), height * width + 1, channels), padding)
        pixels[:, :-1] = x.reshape(len(x), height * width, channels)
        return pixels

    def _places(self, axis: int) -> int:
        padded = self.source[axis] + self.pads[axis] + self.pads[axis + 2]
        reach = (self.kernel[axis] - 1) * self.dilation[axis] + 1
        return (padded - reach) // self.stride[axis] + 1


@lru_cache(maxsize=64)
def _taps(window: Window) -> Ints:
    rows, columns = (
        np.arange(window.grid[axis])[:, None] * window.stride[axis]
        + np.arange(window.kernel[axis]) * window.dilation[axis]
        - window.pads[axis]
        for axis in (0, 1)
    )
    row, column = rows[:, None, :, None], columns[None, :, None, :]
    height, width, _ = window.source
    inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
    taps = np.where(inside, row * width + column, -1).reshape(-1, prod(window.kernel))
    taps.flags.writeable = False
    return taps


@dataclass(frozen=True, slots=True, eq=False)
class Conv:
    window: Window
    weight: Floats  # (out channels, in channels, kernel height, kernel width)
    bias: Floats  # (out channels,)

    def apply(self, x: Floats) -> Floats:
        filters = self.weight.transpose(2, 3, 1, 0).reshape(-1, len(self.bias))
        patches = self.window.pixels(x, 0.0).take(self.window.taps, axis=1)
        return np.reshape(patches.reshape(-1, len(filters)) @ filters + self.bias, (len(x), -1))


@dataclass(frozen=True, slots=True)
class MaxPool:
    window: Window  # padding never wins

    def apply(self, x: Floats) -> Floats:
        cells = self.window.pixels(x, -np.inf).take(self.window.taps.T, axis=1)
        return np.reshape(cells.max(axis=1), (len(x), -1))


@dataclass(frozen=True, slots=True)
class AvgPool:
    window: Window
    count_pads: bool = False

    @property
    def divisors(self) -> Ints:
        """One for each place."""
        return np.asarray(((self.window.taps >= 0) | self.count_pads).sum(axis=1))

    def apply(self, x: Floats) -> Floats:
        cells = self.window.pixels(x, 0.0).take(self.window.taps.T, axis=1)
        return np.reshape(cells.sum(axis=1) / self.divisors[:, None], (len(x), -1))


@dataclass(frozen=True, slots=True)
class Relu:
    def apply(self, x: Floats) -> Floats:
        return np.maximum(x, 0.0)


Layer: TypeAlias = Dense | Scale | Conv | MaxPool | AvgPool | Relu


def width_after(layer: Layer, width: int) -> int:
    """How many values a layer gives when it reads `width`."""
    match layer:
        case Dense():
            return len(layer.bias)
        case Conv():
            return prod(layer.window.grid) * len(layer.bias)
        case MaxPool() | AvgPool():
            return prod(layer.window.grid) * layer.window.source[2]
        case _:
            return width


def gathered(layer: Layer) -> int:
    """How many values a sliding layer copies for one input."""
    if not isinstance(layer, Conv | MaxPool | AvgPool):
        return 0
    return prod(layer.window.grid) * prod(layer.window.kernel) * layer.window.source[2]


class Classifier(Protocol):
    @property
    def outputs(self) -> int: ...

    def logits(self, values: Floats) -> Floats:
        """(batch, inputs) -> (batch, outputs)."""


@dataclass(frozen=True, slots=True, eq=False)
class Network:
    """A classifier that can be bounded, and so explained formally."""

    inputs: int
    layers: tuple[Layer, ...]
    rounding: float = 0.0  # the largest error of the file that it was just imported from

    @property
    def widths(self) -> list[int]:
        """The number of values before each layer, and last the number of logits."""
        widths = [self.inputs]
        for layer in self.layers:
            widths.append(width_after(layer, widths[-1]))
        return widths

    @property
    def outputs(self) -> int:
        return self.widths[-1]

    def logits(self, values: Floats) -> Floats:
        """(batch, inputs) -> (batch, outputs), or one input -> (outputs,), in float64."""
        if values.ndim == 1:
            return self._forward(values[None]).reshape(-1)
        if len(values) == 0:
            return np.empty((0, self.outputs))
        step = max(1, _VALUES_AT_ONCE // max([self.inputs, *map(gathered, self.layers)]))
        return np.concatenate(
            [self._forward(values[start : start + step]) for start in range(0, len(values), step)]
        )

    def _forward(self, values: Floats) -> Floats:
        x = np.asarray(values, dtype=np.float64)
        for layer in self.layers:
            x = layer.apply(x)
        return x
