"""What one relaxation of a branch shows: a proved bound, a try at a witness, and what to blame."""

from typing import NamedTuple

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.verifier.bounds import Bounds, bound_gap
from hxdsl.verifier.descent import hop
from hxdsl.verifier.graph import Graph
from hxdsl.verifier.passes import Scratch, copy, entry
from hxdsl.verifier.simplex import Tableau


class Findings(NamedTuple):
    cut: Floats  # by input: the slope of the gap's linear lower bound
    point: Floats  # by input: the best try at a witness
    pull: Floats  # by node: the coefficient of its value on the way to that bound
    blame: Floats  # by node: how much of the bound's looseness is owed to it

    @classmethod
    def of(cls, graph: Graph) -> "Findings":
        return cls(*np.zeros((2, graph.inputs)), *np.zeros((2, len(graph.bias))))


@entry
def examine(
    graph: Graph,
    bounds: Bounds,
    scratch: Scratch,
    lp: Tableau,
    found: Findings,
    hint: Floats,
    top: int,
    margin: float,
) -> tuple[float, float, float]:
    """The relaxation's proved bound, the gap at `found.point`, and the limit of `found.cut`."""
    bound, limit = bound_gap(graph, bounds, scratch, top, lp.extra, margin, found.cut)
    if bound > margin:
        return bound, np.inf, limit
    copy(scratch.z, hint)
    copy(scratch.pull, found.pull)
    for node in range(graph.inputs, len(graph.bias)):
        low, high, pull = bounds.low[node], bounds.high[node], scratch.pull[node]
        found.blame[node] = 0.0
        if graph.relu[node] and low < 0.0 < high and bound > -np.inf:
            # A chord costs its height. Other ReLUs cost nothing now, so they only break ties.
            weight = max(-pull, 0.0) + 1e-6 * abs(pull) + 1e-12
            found.blame[node] = weight * -low * high / (high - low)
    for i in range(graph.inputs):
        found.point[i] = min(max(lp.value[i], bounds.low[i]), bounds.high[i])
    gap, _ = hop(graph, bounds, scratch, top, found.point, margin)
    return bound, gap, limit
