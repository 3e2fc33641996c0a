"""Projected ascent on the relaxation, where it is too large for the simplex. It only steers."""

from hxdsl.arrays import Floats
from hxdsl.verifier.bounds import Bounds, chord
from hxdsl.verifier.graph import Graph
from hxdsl.verifier.passes import Scratch, clear, entry, inlined, row_sum, spread
from hxdsl.verifier.simplex import Tableau

STEPS = 7
FIRST_STEP, DECAY = 0.3, 0.75
CLEAR = 1e-3  # room above the goal for the rounding allowance


@entry
def ascend(
    graph: Graph, bounds: Bounds, scratch: Scratch, lp: Tableau, top: int, goal: float
) -> None:
    """Leaves what `simplex.minimise` does, and like it stops once the bound is clear of `goal`.

    It tunes three numbers for each node: the `lean` of a line under a ReLU, how far to `trust` the
    line over a maximum rather than the maximum's own upper bound, and the price of a known sign.
    """
    lean, trust = scratch.ratios, scratch.amounts
    for node in range(graph.inputs, top):
        low, high = bounds.low[node], bounds.high[node]
        lean[node] = (chord(low, high) + (scratch.z[node] > 0.0)) / 2
        trust[node] = 0.3 if scratch.crest[node] >= high else 1.0
    clear(lp.extra)
    step = FIRST_STEP
    for left in range(STEPS, 0, -1):
        _choose_lines(graph, bounds, scratch, lp.extra, top)
        for i in range(graph.inputs):
            lp.value[i] = scratch.h[i] = bounds.low[i] if scratch.pull[i] > 0.0 else bounds.high[i]
        scratch.work[0] += 2.5 * graph.cost
        if _follow_lines(graph, bounds, scratch, lp.extra, top) > goal + CLEAR or left == 1:
            break
        _turn_lines(graph, bounds, scratch, lp.extra, top, step)
        step *= DECAY


@inlined
def _choose_lines(graph: Graph, bounds: Bounds, scratch: Scratch, extra: Floats, top: int) -> None:
    lean, trust, pull = scratch.ratios, scratch.amounts, scratch.pull
    clear(pull)
    pull[top] = 1.0
    for node in range(top, graph.inputs - 1, -1):
        low, high, slope = bounds.low[node], bounds.high[node], 1.0
        if graph.relu[node]:
            slope = lean[node] if pull[node] >= 0.0 and low < 0.0 < high else chord(low, high)
        if graph.maximum[node] and pull[node] < 0.0:
            slope *= trust[node]
        scratch.slope[node], through = slope, slope * pull[node] + extra[node]
        if through != 0.0:
            spread(graph, node, through, pull)


@inlined
def _follow_lines(graph: Graph, bounds: Bounds, scratch: Scratch, extra: Floats, top: int) -> float:
    """Evaluate the lines at the corner. Returns the bound that they give, rounding aside."""
    priced = 0.0
    for node in range(graph.inputs, top + 1):
        z, high = row_sum(graph, node, scratch.h), bounds.high[node]
        scratch.z[node], scratch.h[node] = z, scratch.slope[node] * z
        if scratch.pull[node] < 0.0 and (graph.relu[node] or graph.maximum[node]):
            peak = max(high, 0.0) if graph.relu[node] else high
            scratch.h[node] = peak + scratch.slope[node] * (z - high)
        if extra[node] != 0.0:
            priced += extra[node] * (z - (high if extra[node] > 0.0 else bounds.low[node]))
    return float(scratch.z[top] + priced)


@inlined
def _turn_lines(
    graph: Graph, bounds: Bounds, scratch: Scratch, extra: Floats, top: int, step: float
) -> None:
    """Make each line tighter at the corner, and a sign dearer if the corner breaks it."""
    lean, trust = scratch.ratios, scratch.amounts
    for node in range(graph.inputs, top):
        z, low, high = scratch.z[node], bounds.low[node], bounds.high[node]
        lean[node] = min(max(lean[node] + (step if z > 0.0 else -step), 0.0), 1.0)
        if scratch.pull[node] < 0.0:
            trust[node] = min(max(trust[node] + (step if z < high else -step), 0.0), 1.0)
        if graph.relu[node] and (low == 0.0 or high == 0.0):  # it was split
            price = extra[node] + 2.0 * abs(scratch.pull[node]) * (step if z > 0.0 else -step)
            extra[node] = min(price, 0.0) if low == 0.0 else max(price, 0.0)
