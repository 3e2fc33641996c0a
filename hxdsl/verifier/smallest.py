"""A proved lower bound on the size of any sufficient set of features.

Take a point far beyond the margin. If it stays a witness whichever k of its features are put back
to the input's values, then no k features are sufficient. "At most k put back" is one linear cut on
the box between the two points, so the bounds that serve proofs can bound the gap from above too.
"""

import numpy as np

from hxdsl.arrays import Bools, Floats
from hxdsl.verifier.bounds import Bounds, allowance, lower_bound, narrow
from hxdsl.verifier.budget import narrowed_at_once
from hxdsl.verifier.changes import fewer_moves
from hxdsl.verifier.enclosure import Enclosure
from hxdsl.verifier.inquiry import Inquiry
from hxdsl.verifier.passes import Scratch

TRIES = 2  # of the tightest suspects
WORK = 3e8  # for each point tried
FEW = 32  # with more features kept, disjoint changes are too large to count for much


def size_bound(inquiry: Inquiry, free: Bools) -> int:
    """`free` is what the deletion loop freed."""
    scout, region, kept = inquiry.scout, inquiry.query.region, int((~free).sum())
    if kept == 0 or inquiry.budget.over():
        return 0
    scout.enter(free)
    points, gradients, gaps = scout.suspects
    corners = np.where(free.repeat(region.channels), points, scout.downhill(gradients, points))
    everything = np.ones_like(free)
    bound = 0
    for k in np.argsort(gaps, kind="stable")[:TRIES]:
        for far in (corners[k], scout.attack(k, corners[k], everything, -np.inf)[1]):
            if bound < kept and not inquiry.budget.over():
                bound = _outnumber(inquiry, far, scout.gap_node(k), bound, kept)
    return max(bound, _disjoint_changes(inquiry)) if bound < kept <= FEW else bound


def _outnumber(inquiry: Inquiry, far: Floats, gap: int, bound: int, kept: int) -> int:
    """Raise `bound`, by bisection, to one more than the most features that `far` can spare."""
    graph, budget, region = inquiry.scout.graph, inquiry.budget, inquiry.query.region
    low, high = np.minimum(far, region.point), np.maximum(far, region.point)
    scratch = Scratch.of(graph)
    root = Enclosure(graph, scratch, budget.stop).of(low, high, WORK)
    moves = (region.point - far).reshape(region.features, -1)
    ways = (moves * np.count_nonzero(moves, axis=1, keepdims=True)).ravel()
    cut = np.divide(1.0, ways, out=np.zeros_like(ways), where=ways != 0.0)
    size = float(np.abs(cut) @ np.maximum(-low, high)) + kept
    none_back = float(cut @ far) + allowance(len(graph.bias), 2 * size)
    relus = (graph.relu & graph.dense).nonzero()[0]  # the cut hardly bears on a local window
    relus = relus[: narrowed_at_once(graph.cost)]
    spared = bound  # first see whether this point beats the bound at all
    while root and bound < kept and scratch.work[0] < WORK and not budget.over():
        bounds, limit = Bounds(root.low.copy(), root.high.copy(), root.size), none_back + spared
        narrow(graph, bounds, scratch, relus, cut, limit)
        if -lower_bound(graph, bounds, scratch, gap, -1.0, cut, limit) <= inquiry.query.margin:
            bound = spared + 1
        else:
            kept = spared
        spared = (bound + kept) // 2
    budget.left -= scratch.work[0]
    return bound


def _disjoint_changes(inquiry: Inquiry) -> int:
    """Counts disjoint sets that each admit a witness. A sufficient set has a feature of each."""
    query, scout = inquiry.query, inquiry.scout

    def breaks(point: Floats) -> bool:
        return bool(query.replay(point).min() <= query.margin)

    unused = np.ones(query.region.features, np.bool_)
    count = 0
    while not inquiry.budget.over() and not scout.enter(unused):
        k = int(scout.suspects.gaps.argmin())
        point = scout.suspects.points[k].copy()
        if not breaks(point):
            break
        unused &= ~query.region.moved(fewer_moves(scout, k, point, breaks))
        count += 1
    return count
