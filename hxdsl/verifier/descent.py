"""Lowering a gap from a given point, within a box. A search for witnesses; it proves nothing."""

from hxdsl.arrays import Floats
from hxdsl.verifier.bounds import Bounds, substitute
from hxdsl.verifier.graph import Graph
from hxdsl.verifier.passes import Scratch, backward, copy, entry, forward, inlined, inner
from hxdsl.verifier.simplex import Tableau, minimise

STEPS = 8
WIDE = 100.0  # stands in for a ReLU's bounds, as a multiple of the largest sum seen
POLISH_PASSES = 400


@inner
def hop(
    graph: Graph, box: Bounds, scratch: Scratch, top: int, point: Floats, goal: float
) -> tuple[float, float]:
    """Hop to the corner that the gradient points at, while that lowers the gap, down to `goal`.

    Returns the gap, and the drop that the last hop promised but a kink denied. Unless the goal is
    met, `scratch.pull` is the gradient at the point.
    """
    gap = forward(graph, scratch, point, top)
    corner = scratch.spare[: graph.inputs]
    for _ in range(STEPS):
        if gap <= goal:
            break
        backward(graph, scratch, top, 1.0)
        promise = 0.0
        for i in range(graph.inputs):
            pull, here, low, high = scratch.pull[i], point[i], box.low[i], box.high[i]
            corner[i] = low if pull > 0.0 else high if pull < 0.0 else here
            promise += pull * (here - corner[i])
        if not promise > 0.0:
            break
        there = forward(graph, scratch, corner, top)
        if not there < gap:
            return gap, promise
        gap = there
        copy(corner, point)
    return gap, 0.0


@inner
def polish(
    graph: Graph, box: Bounds, scratch: Scratch, lp: Tableau, top: int, point: Floats
) -> float:
    """Move to the lowest point nearby, which lies on kinks, and return its gap.

    A ReLU that raises the gap may change sign, as that keeps the problem convex; the others may
    not. Leaves in `scratch.pull` the gradient along the kinks. Overwrites `box` beyond the inputs.
    """
    gap = forward(graph, scratch, point, top)
    backward(graph, scratch, top, 1.0)
    wide = 0.0
    for node in range(graph.inputs, top):
        wide = max(wide, WIDE * abs(scratch.z[node]))
    for node in range(graph.inputs, top):
        convex, on = scratch.pull[node] > 0.0, scratch.z[node] > 0.0
        box.low[node] = -wide if convex or not on else 0.0
        box.high[node] = wide if convex or on else 0.0
    for _ in range(3):
        minimise(graph, box, scratch, lp, top, gap, POLISH_PASSES * graph.cost)
        if not _freeze_lifted(graph, box, scratch, top, wide):
            break
    substitute(graph, box, scratch, top, 1.0, lp.extra)
    found = scratch.spare[: graph.inputs]
    for i in range(graph.inputs):
        found[i] = min(max(lp.value[i], box.low[i]), box.high[i])
    there = forward(graph, scratch, found, top)
    if there < gap:
        copy(found, point)
    return min(gap, there)


@inlined
def _freeze_lifted(graph: Graph, box: Bounds, scratch: Scratch, top: int, wide: float) -> bool:
    """Fix the sign of each ReLU that the solution lifts above its true value."""
    lifted = False
    for node in range(graph.inputs, top):
        z = scratch.z[node]
        if graph.relu[node] and scratch.h[node] > max(z, 0.0) + 1e-10 * wide:
            box.low[node], box.high[node] = (0.0, wide) if z > 0.0 else (-wide, 0.0)
            lifted = True
    return lifted


@entry
def descend(
    graph: Graph,
    box: Bounds,
    scratch: Scratch,
    lp: Tableau,
    top: int,
    point: Floats,
    goal: float,
    alarm: float,
) -> float:
    """Lower the gap at `point`, stopping at `goal`; along kinks too if they may reach `alarm`."""
    gap, promise = hop(graph, box, scratch, top, point, goal)
    if promise > 0.0 and gap - promise <= alarm:
        return polish(graph, box, scratch, lp, top, point)
    return gap
