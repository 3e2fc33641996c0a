"""Sound bounds on every node of a graph, for one box after another."""

from typing import NamedTuple

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.verifier.bounds import (
    HUGE,
    TINY,
    Bounds,
    allowance,
    chord,
    least_difference,
    plain_slope,
    raise_to,
    tighten,
)
from hxdsl.verifier.budget import SLICE
from hxdsl.verifier.graph import GATHER_COST, NODE_COST, Graph
from hxdsl.verifier.passes import Scratch, entry, inlined, inner
from hxdsl.verifier.query import Stop

LAST, ABSENT = -1, -2
NEAR = 0.1  # an upper line this close to a maximum's bound, as a share of its range, is no better


class _Cone(NamedTuple):
    """The terms of a sum over a few nodes, as a linked list for each block. Empty between uses."""

    pull: Floats  # by node
    link: Ints  # by node: the next in its block's list
    head: Ints  # by block


class Enclosure:
    def __init__(self, graph: Graph, scratch: Scratch, stop: Stop) -> None:
        nodes = len(graph.bias)
        self._graph, self._scratch, self._stop = graph, scratch, stop
        self._bounds = Bounds(*np.zeros((3, nodes)))
        self._stale = np.ones(nodes, np.bool_)
        heads = np.full(graph.block[-1] + 1, LAST)
        self._cone = _Cone(np.zeros(nodes), np.full(nodes, ABSENT), heads)

    def of(self, low: Floats, high: Floats, work: float) -> Bounds | None:
        """Good until the next call, which keeps all that its change of box cannot reach.

        Once `work` is spent, the nodes left get plain intervals. None if the stop comes first.
        """
        bounds, stale, counter = self._bounds, self._stale, self._scratch.work
        node, enough = self._graph.inputs, counter[0] + work
        stale[:node] |= (low != bounds.low[:node]) | (high != bounds.high[:node])
        bounds.low[:node], bounds.high[:node] = low, high
        state = self._graph, bounds, self._scratch, self._cone, stale
        while True:
            pause, thorough = counter[0] + SLICE, bool(counter[0] < enough)
            node = _propagate(*state, node, pause, thorough)
            if node == len(stale):
                stale[:] &= not thorough  # a later call may have the work to do better
                return bounds
            if self._stop.due():
                return None


@entry
def _propagate(
    graph: Graph,
    bounds: Bounds,
    scratch: Scratch,
    cone: _Cone,
    stale: Bools,
    start: int,
    pause: float,
    thorough: bool,
) -> int:
    """Bound anew, from node `start`, all that depends on a `stale` node.

    Returns the node to go on from, once the work counter passes `pause`.
    """
    for node in range(start, len(graph.bias)):
        if scratch.work[0] > pause:
            return node
        if not (_interval(graph, bounds, scratch, stale, node) and thorough and graph.relu[node]):
            continue
        if node >= graph.local_nodes:
            scratch.z[node] = bounds.low[node] + bounds.high[node]
            tighten(graph, bounds, scratch, node, scratch.pull[: graph.inputs], np.inf)
            continue
        sign = 1.0 if bounds.low[node] + bounds.high[node] > 0.0 else -1.0
        for _ in range(2):
            if bounds.low[node] < 0.0 < bounds.high[node]:
                raise_to(bounds, node, sign, _local_bound(graph, bounds, scratch, cone, node, sign))
            sign = -sign
    return len(graph.bias)


@inner
def _local_bound(
    graph: Graph, bounds: Bounds, scratch: Scratch, cone: _Cone, top: int, sign: float
) -> float:
    """A lower bound on `sign * z[top]`, as by `substitute`, visiting only what it depends on."""
    constant = size = 0.0
    work = 0
    cone.pull[top], cone.link[top], cone.head[graph.block[top]] = sign, LAST, top
    for block in range(graph.block[top], -1, -1):
        following, cone.head[block] = cone.head[block], LAST
        while following != LAST:
            node = np.uint64(following)
            pull = through = cone.pull[node]
            following, cone.link[node], cone.pull[node] = cone.link[node], ABSENT, 0.0
            low, high, relu = bounds.low[node], bounds.high[node], graph.relu[node]
            work += NODE_COST
            if block == 0:
                constant += min(pull * low, pull * high)
                continue
            if block != graph.block[top] and (relu or graph.maximum[node]):
                through *= plain_slope(pull, low, high, relu, scratch.crest[node])
                constant += least_difference(pull, through, low, high, relu)
                if high > 0.0 or not relu:
                    size += abs(pull) * bounds.size[node]
            if through == 0.0:
                continue
            constant += through * graph.bias[node]
            size += abs(through) * bounds.size[node]
            start, end = graph.starts[node], graph.starts[np.int64(node) + 1]
            weights, columns = graph.weights[start:end], graph.columns[start:end]
            work += 2 * GATHER_COST * len(columns)
            for i in range(len(columns)):
                source = columns[i]
                cone.pull[source] += through * weights[i]
                if cone.link[source] == ABSENT:
                    cone.link[source] = cone.head[graph.block[source]]
                    cone.head[graph.block[source]] = source
    scratch.work[0] += work
    return constant - allowance(len(graph.bias), size) if size < HUGE else -np.inf


@inlined
def _interval(graph: Graph, bounds: Bounds, scratch: Scratch, stale: Bools, node: int) -> bool:
    """Bound a stale node by its row alone. True if substitution could do better."""
    start, end = graph.starts[node], graph.starts[node + 1]
    weights, columns = graph.weights[start:end], graph.columns[start:end]
    scratch.work[0] += len(columns)
    for source in columns:
        if stale[source]:
            stale[node] = True
            break
    if not stale[node]:
        return False
    low = high = graph.bias[node]
    size = abs(low) + TINY
    for i in range(len(columns)):
        weight, source = weights[i], columns[i]
        floor = 0.0 if graph.relu[source] else -np.inf
        bottom, top = max(bounds.low[source], floor), max(bounds.high[source], floor)
        low += min(weight * bottom, weight * top)
        high += max(weight * bottom, weight * top)
        size += (abs(weight) + TINY) * (max(abs(bottom), abs(top)) + TINY)
    scratch.work[0] += 3 * GATHER_COST * len(columns)
    if not size < HUGE:
        bounds.low[node], bounds.high[node], bounds.size[node] = -np.inf, np.inf, np.inf
        return False
    slack = allowance(len(graph.bias), size)
    low, high = low - slack, high + slack
    if graph.maximum[node]:
        first, second = columns[0], graph.columns[graph.starts[columns[1]]]
        floor = 0.0 if graph.relu[first] or graph.relu[second] else -np.inf
        low = max(low, bounds.low[first], bounds.low[second], floor)
        high = min(high, max(bounds.high[first], bounds.high[second], floor))
        scratch.crest[node] = _crest(bounds, scratch.crest, first, second, columns[1], low, high)
    bounds.low[node], bounds.high[node], bounds.size[node] = low, high, size + slack
    return len(columns) > 0 and bool(columns[-1] >= graph.inputs)


@inlined
def _crest(
    bounds: Bounds, crests: Floats, first: int, second: int, excess: int, low: float, high: float
) -> float:
    """It only steers the choice between a maximum's chord and its own upper bound."""
    a = max(crests[first], (bounds.low[first] + bounds.high[first]) / 2)
    b = max(crests[second], (bounds.low[second] + bounds.high[second]) / 2)
    least = bounds.low[excess]
    crest = a + chord(least, bounds.high[excess]) * (b - a - min(least, 0.0))
    return high if crest > high - NEAR * (high - low) else crest
