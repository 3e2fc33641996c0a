"""A network as arrays. Values are flat between layers: row, then column, then channel."""

from dataclasses import dataclass
from typing import Protocol, TypeAlias

from hxdsl.arrays import Floats

Shape: TypeAlias = tuple[int, int, int]  # height, width, channels
Pads: TypeAlias = tuple[int, int, int, int]  # top, left, bottom, right


@dataclass(frozen=True, slots=True, eq=False)
class Dense:
    weight: Floats  # (outputs, inputs), C-ordered
    bias: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Scale:
    """`x * factor + shift`, value by value, where it cannot be folded into a neighbour."""

    factor: Floats
    shift: Floats


@dataclass(frozen=True, slots=True)
class Window:
    """Where a kernel lands on a picture."""

    source: Shape
    kernel: tuple[int, int]
    stride: tuple[int, int]
    pads: Pads = (0, 0, 0, 0)
    dilation: tuple[int, int] = (1, 1)


@dataclass(frozen=True, slots=True, eq=False)
class Conv:
    window: Window
    weight: Floats  # (out channels, in channels, kernel height, kernel width)
    bias: Floats  # (out channels,)


@dataclass(frozen=True, slots=True)
class MaxPool:
    window: Window  # padding never wins


@dataclass(frozen=True, slots=True)
class AvgPool:
    window: Window
    count_pads: bool = False


@dataclass(frozen=True, slots=True)
class Relu:
    pass


Layer: TypeAlias = Dense | Scale | Conv | MaxPool | AvgPool | Relu


class Classifier(Protocol):
    def logits(self, values: Floats) -> Floats:
        """(batch, inputs) -> (batch, outputs)."""


@dataclass(frozen=True, slots=True, eq=False)
class Network:
    """A classifier that can be bounded, and so explained formally."""

    inputs: int
    layers: tuple[Layer, ...]
