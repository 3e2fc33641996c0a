"""Lowering a gap from a given point, within a box. A search for witnesses; it proves nothing."""

from hxdsl.arrays import Floats
from hxdsl.verifier.bounds import Bounds, substitute
from hxdsl.verifier.budget import SLICE
from hxdsl.verifier.graph import Graph
from hxdsl.verifier.passes import (
    Scratch,
    backward,
    copy,
    dot,
    entry,
    forward,
    inlined,
    inner,
    pasted,
)
from hxdsl.verifier.simplex import Tableau, minimise

STEPS = 8
PIECES = 8
FLAT = 1e-12
WIDE = 100.0  # stands in for a ReLU's bounds, as a multiple of the largest sum seen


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


@pasted
def _polish(
    graph: Graph, box: Bounds, scratch: Scratch, lp: Tableau, top: int, point: Floats, goal: float
) -> float:
    """Solve for the lowest point of the linear piece that `point` is in, then of the next piece.

    Returns the gap, with the gradient along the kinks in `scratch.pull`. The signs that mark out
    a piece are kept in `box`, beyond the inputs.
    """
    gap = forward(graph, scratch, point, top)
    wide = 0.0
    for node in range(graph.inputs, top):
        wide = max(wide, WIDE * abs(scratch.z[node]))
    for node in range(graph.inputs, top):
        unwalled = node >= graph.network_nodes or not graph.relu[node]
        on = scratch.z[node] > 0.0
        box.low[node] = -wide if unwalled or not on else 0.0
        box.high[node] = wide if unwalled or on else 0.0
    pause = scratch.work[0] + SLICE / 4
    found = scratch.spare[: graph.inputs]
    for _ in range(PIECES):
        minimise(graph, box, scratch, lp, top, gap + 1e-6)
        substitute(graph, box, scratch, top, 1.0, lp.extra)
        crossed = _cross_walls(graph, box, scratch, lp.extra)
        for i in range(graph.inputs):
            found[i] = min(max(lp.value[i], box.low[i]), box.high[i])
        there = forward(graph, scratch, found, top)
        if there < gap:
            gap = there
            copy(found, point)
        if not crossed or gap <= goal or there > gap + 1e-9 or scratch.work[0] > pause:
            break
    return gap


@inlined
def _cross_walls(graph: Graph, box: Bounds, scratch: Scratch, extra: Floats) -> bool:
    """Turn each ReLU that holds the solution back, if the gap goes on falling on its other side."""
    crossed = False
    for node in range(graph.inputs, graph.network_nodes):
        if abs(extra[node]) > max(scratch.pull[node], 0.0):
            box.low[node], box.high[node] = -box.high[node], -box.low[node]
            crossed = True
    return crossed


@entry
def descend(
    graph: Graph,
    box: Bounds,
    scratch: Scratch,
    lp: Tableau,
    top: int,
    point: Floats,
    gradient: Floats,
    goal: float,
    alarm: float,
) -> float:
    """Lower the gap at `point`, stopping at `goal`; along kinks too if they may reach `alarm`.

    Short of the goal, `gradient` is set to the one there. On a plateau it is left as it was: the
    way that led onto a plateau is the best guess at the way off it.
    """
    gap, promise = hop(graph, box, scratch, top, point, goal)
    if promise > 0.0 and gap - promise <= alarm:
        gap = _polish(graph, box, scratch, lp, top, point, goal)
    pull = scratch.pull[: graph.inputs]
    if gap > goal and dot(pull, pull) > FLAT * dot(gradient, gradient):
        copy(pull, gradient)
    return gap
