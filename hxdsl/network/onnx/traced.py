"""A tensor of a graph, known as a function of the graph's input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hxdsl.arrays import Floats, Ints
from hxdsl.network.layers import Dense, Layer, Network, Relu, Scale, Shape
from hxdsl.network.onnx.branches import picture_of, plainest, pointwise, side_by_side
from hxdsl.network.onnx.folding import require_room


@dataclass(frozen=True, slots=True, eq=False)
class Traced:
    """`factor * source(input)[index] + shift`, cell by cell. A constant cell has the factor 0.

    Shape operators and normalisation change only the three arrays, and so cost no layer.
    """

    source: Network
    index: Ints
    factor: Floats
    shift: Floats

    @staticmethod
    def of(source: Network, index: Ints) -> "Traced":
        return Traced(source, index, np.ones(index.shape), np.zeros(index.shape))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.index.shape

    def moved(self, move: Callable[[NDArray[Any]], NDArray[Any]]) -> "Traced":
        return Traced(self.source, move(self.index), move(self.factor), move(self.shift))

    def reshaped(self, shape: Sequence[int]) -> "Traced":
        return self.moved(lambda cells: cells.reshape(shape))

    def transposed(self, axes: Sequence[int]) -> "Traced":
        return self.moved(lambda cells: cells.transpose(axes))

    def scaled(self, factor: ArrayLike, shift: ArrayLike = 0.0) -> "Traced":
        factor, shift = np.asarray(factor, np.float64), np.asarray(shift, np.float64)
        parts = np.broadcast_arrays(self.index, self.factor * factor, self.shift * factor + shift)
        return Traced(self.source, *parts)

    def linear(self, weight: NDArray[Any], shape: Sequence[int]) -> "Traced":
        """`weight` times the cells in row-major order."""
        require_room(len(weight), self.source.outputs)
        index, width = self.index.ravel(), self.source.outputs
        matrix = np.multiply(weight, self.factor.ravel(), order="C")
        if not np.array_equal(index, np.arange(width)):
            matrix = np.array([np.bincount(index, row, width) for row in matrix])
        dense = Dense(matrix, weight @ self.shift.ravel())
        return Traced.of(then(self.source, dense), np.arange(len(weight)).reshape(shape))

    def network(self) -> Network:
        """A network whose outputs are the cells in row-major order."""
        cells, width = self.reshaped([-1]), self.source.outputs
        if not np.array_equal(cells.index, np.arange(width)):
            require_room(cells.index.size, width)
            weight = np.zeros((cells.index.size, width))
            weight[np.arange(len(weight)), cells.index] = cells.factor
            return then(self.source, Dense(weight, cells.shift.copy()))
        if (cells.factor == 1).all() and not cells.shift.any():
            return self.source
        return then(self.source, Scale(cells.factor.copy(), cells.shift.copy()))

    def relu(self) -> "Traced":
        order = np.argsort(self.index, axis=None, kind="stable")  # the source's own order
        network = self.moved(lambda cells: cells.reshape(-1)[order]).network()
        return Traced.of(then(network, Relu()), np.argsort(order).reshape(self.shape))

    def plus(self, other: "Traced") -> "Traced":
        shape = np.broadcast_shapes(self.shape, other.shape)
        both = concatenated([x.scaled(np.ones(shape)) for x in (self, other)])
        order = np.argsort(both.index[: prod(shape)], kind="stable")
        terms = both.moved(lambda cells: cells.reshape(2, -1)[:, order])
        layer = terms._added(picture_of(both.source)) or terms._added((1, 1, both.source.outputs))
        assert layer is not None
        total = Traced.of(then(both.source, layer), np.argsort(order).reshape(shape))
        return total.scaled(1.0, both.shift.reshape(2, *shape).sum(axis=0))

    def _added(self, picture: Shape) -> Layer | None:
        """The sum of our two rows less their shifts, if it is the same within each pixel."""
        pixels, channels = prod(picture[:2]), picture[2]
        if self.shape[1] % pixels:
            return None
        terms = self.reshaped([2, pixels, -1])
        index = terms.index - channels * np.arange(pixels)[:, None]
        if (index != index[:, :1]).any() or (terms.factor != terms.factor[:, :1]).any():
            return None
        require_room(terms.shape[2], channels)
        weight = np.zeros((terms.shape[2], channels))
        np.add.at(weight, (np.arange(len(weight)), index[:, 0]), terms.factor[:, 0])
        return plainest(pointwise(picture[:2], weight))


def then(network: Network, *layers: Layer) -> Network:
    return Network(network.inputs, network.layers + layers)


def joined(tensors: Sequence[Traced]) -> list[Traced]:
    """The same tensors on one source, which computes their branches side by side."""
    sources = list({id(tensor.source): tensor.source for tensor in tensors}.values())
    if len(sources) == 1:
        return list(tensors)
    shared = 0
    for layers in zip(*(source.layers for source in sources), strict=False):
        if any(layer is not layers[0] for layer in layers):
            break
        shared += 1
    trunk = Network(sources[0].inputs, sources[0].layers[:shared])
    branches = [Network(trunk.outputs, source.layers[shared:]) for source in sources]
    merged, places = side_by_side(trunk, branches)
    whole, place = then(trunk, *merged), dict(zip(map(id, sources), places, strict=True))
    return [replace(x, source=whole, index=place[id(x.source)][x.index]) for x in tensors]


def concatenated(tensors: Sequence[Traced | NDArray[Any]]) -> Traced:
    """All cells in one flat tensor. At least one of the tensors is traced."""
    traced = joined([x for x in tensors if isinstance(x, Traced)])
    source, waiting = traced[0].source, iter(traced)
    parts = [
        next(waiting)
        if isinstance(x, Traced)
        else Traced.of(source, np.zeros(x.shape, np.int64)).scaled(0.0, x)
        for x in tensors
    ]
    columns = zip(*((part.index, part.factor, part.shift) for part in parts), strict=True)
    return Traced(source, *(np.concatenate(column, axis=None) for column in columns))
