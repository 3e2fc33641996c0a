"""A tensor of a graph, known as a function of the graph's input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hxdsl.arrays import Floats, Ints
from hxdsl.network.layers import Dense, Layer, Network, Relu, Scale
from hxdsl.network.onnx.folding import require_room, side_by_side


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
        columns = np.zeros((self.source.outputs, len(weight)))
        np.add.at(columns, self.index.ravel(), weight.T * self.factor.reshape(-1, 1))
        dense = Dense(np.ascontiguousarray(columns.T), weight @ self.shift.ravel())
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
        size = both.index.size // 2
        require_room(size, 2 * size)
        return both.linear(np.tile(np.eye(size), 2), shape)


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
    signed = not (trunk.layers and isinstance(trunk.layers[-1], Relu))
    whole = then(trunk, *side_by_side(branches, signed))
    starts = np.cumsum([0, *(branch.outputs for branch in branches)])
    offsets = dict(zip(map(id, sources), starts, strict=False))
    return [replace(x, source=whole, index=x.index + offsets[id(x.source)]) for x in tensors]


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
