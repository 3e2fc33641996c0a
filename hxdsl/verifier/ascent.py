"""Projected ascent on the relaxation, where it is too large for the simplex. It only steers."""

from hxdsl.verifier.bounds import Bounds, chord
from hxdsl.verifier.graph import Graph
from hxdsl.verifier.passes import Scratch, clear, entry, inlined, row_sum, spread
from hxdsl.verifier.simplex import Tableau

STEPS = 10
FIRST_STEP, DECAY = 0.4, 0.7


@entry
def ascend(graph: Graph, bounds: Bounds, scratch: Scratch, lp: Tableau, top: int) -> None:
    """Leaves what `simplex.minimise` does, but with no multipliers.

    It tunes two numbers in [0, 1] for each node: the `lean` of a line under a ReLU, and how far to
    `trust` the line over a maximum rather than the maximum's own upper bound.
    """
    lean, trust = scratch.ratios, scratch.amounts
    for node in range(graph.inputs, top):
        lean[node], trust[node] = 1.0 if scratch.z[node] > 0.0 else 0.0, 1.0
    clear(lp.extra)
    step = FIRST_STEP
    for _ in range(STEPS):
        _choose_lines(graph, bounds, scratch, top)
        for i in range(graph.inputs):
            lp.value[i] = scratch.h[i] = bounds.low[i] if scratch.pull[i] > 0.0 else bounds.high[i]
        _follow_lines(graph, bounds, scratch, top, step)
        step *= DECAY
    scratch.work[0] += 2.5 * STEPS * graph.cost


@inlined
def _choose_lines(graph: Graph, bounds: Bounds, scratch: Scratch, top: int) -> None:
    lean, trust, pull = scratch.ratios, scratch.amounts, scratch.pull
    clear(pull)
    pull[top] = scratch.slope[top] = 1.0
    spread(graph, top, 1.0, pull)
    for node in range(top - 1, graph.inputs - 1, -1):
        low, high, slope = bounds.low[node], bounds.high[node], 1.0
        if graph.relu[node]:
            slope = lean[node] if pull[node] >= 0.0 and low < 0.0 < high else chord(low, high)
        if graph.maximum[node] and pull[node] < 0.0:
            slope *= trust[node]
        scratch.slope[node] = slope
        if slope * pull[node] != 0.0:
            spread(graph, node, slope * pull[node], pull)


@inlined
def _follow_lines(graph: Graph, bounds: Bounds, scratch: Scratch, top: int, step: float) -> None:
    """Evaluate the lines at the corner, and turn each towards being tighter there."""
    lean, trust = scratch.ratios, scratch.amounts
    for node in range(graph.inputs, top):
        z, high = row_sum(graph, node, scratch.h), bounds.high[node]
        scratch.z[node], scratch.h[node] = z, scratch.slope[node] * z
        if scratch.pull[node] < 0.0 and (graph.relu[node] or graph.maximum[node]):
            peak = max(high, 0.0) if graph.relu[node] else high
            scratch.h[node] = peak + scratch.slope[node] * (z - high)
            trust[node] = min(max(trust[node] + (step if z < high else -step), 0.0), 1.0)
        lean[node] = min(max(lean[node] + (step if z > 0.0 else -step), 0.0), 1.0)
