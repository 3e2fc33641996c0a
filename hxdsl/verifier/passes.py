"""Forward and backward passes over a graph, and the memory that all kernels work in."""

from typing import NamedTuple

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


class Scratch(NamedTuple):
    """One entry for each node."""

    z: Floats
    h: Floats
    pull: Floats  # the coefficient of each node's value in the sum being bounded or lowered
    slope: Floats  # of each node's value against its sum
    ratios: Floats
    amounts: Floats
    spare: Floats
    work: Floats  # a single counter

    @classmethod
    def of(cls, graph: Graph) -> "Scratch":
        z, h, pull, slope, ratios, amounts, spare = np.zeros((7, len(graph.bias)))
        return cls(z, h, pull, slope, ratios, amounts, spare, np.zeros(1))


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


@inner
def weighted_rank(ratios: Floats, amounts: Floats, count: int, need: float) -> float:
    """The least ratio at which the amounts up to it reach `need`; infinite if they never do.

    A quickselect over the first `count` entries, which it overwrites.
    """
    found = np.inf
    while count > 0:
        pivot: float = ratios[count // 2]
        below = equal = 0.0
        for i in range(count):
            amount = amounts[i]
            below += amount if ratios[i] < pivot else 0.0
            equal += amount if ratios[i] == pivot else 0.0
        if below < need <= below + equal:
            return pivot
        side = 1.0
        if below >= need:
            side, found = -1.0, pivot
        else:
            need -= below + equal
        kept = np.uint32(0)
        for i in range(count):
            ratio = ratios[i]
            ratios[kept], amounts[kept] = ratio, amounts[i]
            kept = np.uint32(kept + (ratio * side > pivot * side))
        count = int(kept)
    return found
