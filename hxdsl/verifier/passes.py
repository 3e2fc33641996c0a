"""Forward and backward passes over a graph, and the memory that all kernels work in."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.jit import kernel
from hxdsl.verifier.graph import Graph

# Kernels allocate nothing, so they need no reference counts, which would triple their compile time.
# Sums may be reordered, which the rounding allowance covers; NaN and infinity keep their meaning.
_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
}
entry = kernel(**_OPTIONS)  # called from Python
inner = kernel(**_OPTIONS, no_cpython_wrapper=True)
inlined = kernel(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)
# Each kernel compiles all that it calls once more, so a large one with one caller is pasted there.
pasted = kernel(**_OPTIONS, no_cpython_wrapper=True, inline="always")

# Numba would compile a callee once more for each integer literal that reaches it.
whole = cast(Callable[[int], int], np.int64)


class Scratch(NamedTuple):
    """One entry for each node."""

    z: Floats
    h: Floats
    pull: Floats  # the coefficient of each node's value in the sum being bounded or lowered
    slope: Floats  # of each node's value against its sum
    ratios: Floats
    amounts: Floats
    spare: Floats
    crest: Floats  # of a maximum: its chord at the middle of the box, or its bound if that is lower
    work: Floats  # a single counter

    @classmethod
    def of(cls, graph: Graph) -> "Scratch":
        z, h, pull, slope, ratios, amounts, spare = np.zeros((7, len(graph.bias)))
        crest = np.full(len(graph.bias), -np.inf)
        return cls(z, h, pull, slope, ratios, amounts, spare, crest, np.zeros(1))


@inner
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@inner
def add_scaled(source: Floats, factor: float, target: Floats) -> None:
    for i in range(len(source)):
        target[i] += factor * source[i]


@inner
def copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inner
def clear(target: Floats) -> None:
    for i in range(len(target)):
        target[i] = 0.0


@inlined
def row_sum(graph: Graph, node: int, h: Floats) -> float:
    start, end = graph.starts[node], graph.starts[node + 1]
    weights, columns = graph.weights[start:end], graph.columns[start:end]
    total: float = graph.bias[node]
    if graph.dense[node]:
        return total + dot(weights, h[columns[0] :])
    for i in range(len(weights)):
        total += weights[i] * h[columns[i]]
    return total


@inlined
def spread(graph: Graph, node: int, factor: float, pull: Floats) -> None:
    """Replace `factor * z[node]` by the values that it sums."""
    start, end = graph.starts[node], graph.starts[node + 1]
    weights, columns = graph.weights[start:end], graph.columns[start:end]
    if graph.dense[node]:
        add_scaled(weights, factor, pull[columns[0] :])
    else:
        for i in range(len(weights)):
            pull[columns[i]] += factor * weights[i]


@inner
def forward(graph: Graph, scratch: Scratch, point: Floats, top: int) -> float:
    """The value of node `top` at a point. Leaves each node's `z` and `slope` there."""
    copy(point, scratch.h)
    for node in range(graph.inputs, top + 1):
        z = row_sum(graph, node, scratch.h)
        slope = 0.0 if graph.relu[node] and z <= 0.0 else 1.0
        scratch.z[node], scratch.slope[node], scratch.h[node] = z, slope, slope * z
    scratch.work[0] += graph.cost
    return float(scratch.z[top])


@inner
def backward(graph: Graph, scratch: Scratch, top: int, factor: float) -> None:
    """Set `pull` to the gradient of `factor * z[top]`, given each node's `slope`."""
    clear(scratch.pull)
    for node in range(top, graph.inputs - 1, -1):
        through = factor if node == top else scratch.pull[node] * scratch.slope[node]
        if through != 0.0:
            spread(graph, node, through, scratch.pull)
    scratch.work[0] += graph.cost
