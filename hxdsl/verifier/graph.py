"""A network and a query's threats as one graph of sums and ReLUs, which is all that kernels see.

The first nodes are the inputs. Each later node j has a sum `z = bias[j] + row j . h` over earlier
nodes, and the value `h = relu(z)` or `h = z`. A maximum is `a + relu(b - a)`. No weights are
multiplied together here, so the graph computes exactly what the network does.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hxdsl import limits
from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.network.layers import Conv, Dense, Layer, MaxPool, Network, Relu, gathered
from hxdsl.network.matrices import pool_groups, sparse
from hxdsl.verifier.query import Threat

GATHER_COST = 6  # a scattered weight takes as long as this many in a dense row
NODE_COST = 30


class Graph(NamedTuple):
    inputs: int
    local_nodes: int  # those before the first dense row: each depends on a small part of the input
    network_nodes: int  # the nodes after these compute the threats' gaps
    cost: float  # the work of one pass
    starts: Ints  # row j has the entries starts[j] : starts[j + 1]
    columns: NDArray[np.uint32]
    weights: Floats
    bias: Floats
    relu: Bools
    dense: Bools  # the row's columns are consecutive
    maximum: Bools  # the sum is `a + relu(b - a)`: the row is (a, r), and the row of r is (b, a)
    block: NDArray[np.uint32]  # a row reads only nodes of earlier blocks
    gaps: Ints  # the node of each threat's gap


def lower(network: Network, threats: Sequence[Threat]) -> Graph:
    limits.CONNECTIONS.check(_connections(network), "a formal explanation")
    builder = _Builder(network.inputs)
    values = np.arange(network.inputs)
    for layer in _pool_before_relu(network.layers):
        values = builder.layer(layer, values)
    network_nodes = builder.nodes
    return builder.finish(network_nodes, builder.gaps(threats, values))


def _connections(network: Network) -> int:
    """A convolution's weights count once for each place that they land on."""
    return sum(
        layer.weight.size * (prod(layer.window.grid) if isinstance(layer, Conv) else 1)
        if isinstance(layer, Dense | Conv)
        else 4 * gathered(layer)
        for layer in network.layers
    )


def _pool_before_relu(layers: Sequence[Layer]) -> list[Layer]:
    """The same function, but the pool compares sums, whose differences have tighter bounds."""
    ordered = list(layers)
    for i in range(len(ordered) - 1):
        if isinstance(ordered[i], Relu) and isinstance(ordered[i + 1], MaxPool):
            ordered[i], ordered[i + 1] = ordered[i + 1], ordered[i]
    return ordered


class _Block(NamedTuple):
    lengths: Ints
    columns: NDArray[np.uint32]
    weights: Floats
    bias: Floats
    relu: Bools
    dense: Bools
    maximum: Bools


class _Builder:
    """Adds blocks of nodes. Methods take and return arrays of node numbers."""

    def __init__(self, inputs: int) -> None:
        self.inputs = inputs
        self.nodes = 0
        self.blocks: list[_Block] = []
        self._add(np.zeros(inputs, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros(inputs))

    def layer(self, layer: Layer, values: Ints) -> Ints:
        """`values` and the result are each the whole of the newest block."""
        if isinstance(layer, Relu):
            if len(self.blocks) == 1:
                values = self._sums([values], [1.0])
            self.blocks[-1].relu[:] = True
            return values
        if isinstance(layer, MaxPool):
            groups = pool_groups(layer.window)
            cells = values[np.where(groups < 0, groups.max(1, keepdims=True), groups)]
            return self._maximum(cells) if cells.shape[1] > 1 else self._sums([cells[:, 0]], [1.0])
        if isinstance(layer, Dense):
            rows = len(layer.bias)
            columns = np.tile(values.astype(np.uint32), rows)
            lengths = np.full(rows, len(values))
            return self._add(lengths, columns, layer.weight.ravel(), layer.bias, dense=True)
        matrix = sparse(layer)
        return self._add(np.diff(matrix.starts), values[matrix.columns], matrix.values, matrix.bias)

    def gaps(self, threats: Sequence[Threat], logits: Ints) -> Ints:
        contests = [contest for threat in threats for contest in threat]
        best = {
            holders: self._maximum(logits[None, holders])[0]
            for holders in dict.fromkeys(contest.holders for contest in contests)
        }
        leaders = np.array([best[contest.holders] for contest in contests])
        gaps = self._sums([leaders, logits[[contest.rival for contest in contests]]], [1.0, -1.0])
        if len(contests) == len(threats):
            return gaps
        parts = np.split(gaps, np.cumsum([len(threat) for threat in threats])[:-1])
        return np.concatenate([self._maximum(part[None]) for part in parts])

    def finish(self, network_nodes: int, gaps: Ints) -> Graph:
        lengths, columns, weights, bias, relu, dense, maximum = map(
            np.concatenate, zip(*self.blocks, strict=True)
        )
        starts = np.concatenate([[0], np.cumsum(lengths)])
        cost = lengths @ np.where(dense, 1, GATHER_COST) + NODE_COST * (self.nodes - self.inputs)
        sizes = [len(block.bias) for block in self.blocks]
        block = np.arange(len(sizes), dtype=np.uint32).repeat(sizes)
        rows = starts, columns, weights, bias, relu, dense, maximum, block
        local_nodes = int(dense.argmax()) or network_nodes
        return Graph(self.inputs, local_nodes, network_nodes, float(cost), *rows, gaps)

    def _maximum(self, cells: Ints) -> Ints:
        """The largest of each row, by a tournament."""
        while (pairs := cells.shape[1] // 2) > 0:
            first, second = cells[:, :pairs].ravel(), cells[:, pairs : 2 * pairs].ravel()
            excess = self._sums([second, first], [1.0, -1.0])
            self.blocks[-1].relu[:] = True
            winners = self._sums([first, excess], [1.0, 1.0]).reshape(-1, pairs)
            self.blocks[-1].maximum[:] = True
            cells = np.hstack([winners, cells[:, 2 * pairs :]])
        return cells[:, 0]

    def _sums(self, terms: Sequence[Ints], signs: Sequence[float]) -> Ints:
        rows = len(terms[0])
        columns = np.array(terms).T.ravel()
        return self._add(np.full(rows, len(terms)), columns, np.tile(signs, rows), np.zeros(rows))

    def _add(
        self,
        lengths: Ints,
        columns: NDArray[np.integer],
        weights: Floats,
        bias: Floats,
        *,
        dense: bool = False,
    ) -> Ints:
        rows = len(lengths)
        flags = np.zeros(rows, np.bool_), np.full(rows, dense), np.zeros(rows, np.bool_)
        self.blocks.append(
            _Block(lengths, columns.astype(np.uint32, copy=False), weights, bias, *flags)
        )
        self.nodes += rows
        return np.arange(self.nodes - rows, self.nodes)
