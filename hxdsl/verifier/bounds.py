"""Sound bounds on the nodes of a graph. With `enclosure.py`, the only kernels that proofs trust.

Invariant: in exact arithmetic, `low[j] <= z[j] <= high[j]` at every point still under suspicion.
Slopes, multipliers and steps come from code that is not trusted: any values give a sound bound.
"""

from typing import NamedTuple

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.verifier.graph import GATHER_COST, NODE_COST, Graph
from hxdsl.verifier.passes import Scratch, clear, copy, entry, inlined, inner, spread

# Between these sizes no product overflows, and what underflows is far below TINY.
HUGE = 1e100
TINY = 1e-100
ROUNDING = 16 * 2.0**-53  # for each term of a sum, with room for the few sums that follow it
STEPS = 12
CLOSE = 0.01  # the search for a step ends when it can add at most this share to its gain


class Bounds(NamedTuple):
    low: Floats
    high: Floats
    size: Floats  # at least the sum of the absolute terms of z; infinite where that is too large


@entry
def allowance(nodes: int, size: float) -> float:
    """The most that rounding can cost a sum over a graph whose absolute terms total `size`."""
    return (nodes + 16) * ROUNDING * size + TINY if size < HUGE else np.inf


@inlined
def chord(low: float, high: float) -> float:
    """The slope of a ReLU from one bound to the other."""
    if low >= 0.0:
        return 1.0
    return high / (high - low) if high > 0.0 else 0.0


@inlined
def plain_slope(pull: float, low: float, high: float, relu: bool, crest: float) -> float:
    """The slope of the line that is closest on the whole, under a node or over it."""
    if pull < 0.0:
        return 0.0 if crest >= high else chord(low, high) if relu else 1.0
    return 0.0 if relu and high <= -low else 1.0


@inner
def substitute(
    graph: Graph, bounds: Bounds, scratch: Scratch, top: int, sign: float, extra: Floats
) -> float:
    """A constant c with `sign * z[top] >= pull[:inputs] . x + c`, rounding allowed for.

    Going down, `pull * h` becomes `through * z` plus the least that their difference can be.
    That holds for any `through`. It is `slope * pull + extra` if `extra` is not empty.
    """
    pull = scratch.pull
    clear(pull)
    constant = size = 0.0
    work = 3 * top
    for node in range(top, graph.inputs - 1, -1):
        through = sign if node == top else pull[node]
        if through == 0.0 and len(extra) == 0:
            continue
        if node != top and (graph.relu[node] or graph.maximum[node]):
            low, high, relu = bounds.low[node], bounds.high[node], graph.relu[node]
            if len(extra) > 0:
                through = scratch.slope[node] * pull[node] + extra[node]
            else:
                through *= plain_slope(through, low, high, relu, scratch.crest[node])
            constant += least_difference(pull[node], through, low, high, relu)
            if high > 0.0 or not relu:
                size += abs(pull[node]) * bounds.size[node]
        if through != 0.0:
            constant += through * graph.bias[node]
            size += abs(through) * bounds.size[node]
            spread(graph, node, through, pull)
            terms = graph.starts[node + 1] - graph.starts[node]
            work += NODE_COST + terms * (1 if graph.dense[node] else GATHER_COST)
    scratch.work[0] += work
    return constant - allowance(len(graph.bias), size) if size < HUGE else -np.inf


@inlined
def least_difference(pull: float, through: float, low: float, high: float, relu: bool) -> float:
    """The least of `pull * h - through * z`, which is at a bound or at the kink."""
    if not relu or low >= 0.0:
        return min((pull - through) * low, (pull - through) * high)
    if high <= 0.0:
        return 0.0 if through == 0.0 else min(-through * low, -through * high)
    return min(-through * low, 0.0, (pull - through) * high)


@inner
def at_least_corner(bounds: Bounds, form: Floats, step: float, cut: Floats) -> tuple[float, float]:
    """`form . x` and `cut . x`, at the corner where `(form + step * cut) . x` is least."""
    on_form = on_cut = 0.0
    for i in range(len(cut)):
        low, high = bounds.low[i], bounds.high[i]
        x = low if form[i] + step * cut[i] > 0.0 else high
        on_form += form[i] * x
        on_cut += cut[i] * x
    return on_form, on_cut


@inner
def bound_gap(
    graph: Graph,
    bounds: Bounds,
    scratch: Scratch,
    top: int,
    extra: Floats,
    margin: float,
    cut: Floats,
) -> tuple[float, float]:
    """A lower bound on `z[top]`, and a limit: `cut . x <= limit` wherever `z[top] <= margin`."""
    constant = substitute(graph, bounds, scratch, top, 1.0, extra)
    if constant == -np.inf:
        clear(cut)
        return constant, np.inf
    copy(scratch.pull[: graph.inputs], cut)
    limit = margin - constant + allowance(len(graph.bias), abs(margin) + abs(constant))
    return constant + at_least_corner(bounds, cut, 0.0, cut)[0], limit


@entry
def lower_bound(
    graph: Graph, bounds: Bounds, scratch: Scratch, top: int, sign: float, cut: Floats, limit: float
) -> float:
    """A lower bound on `sign * z[top]` at those points of the box where `cut . x <= limit`.

    Each multiplier `step >= 0` of the cut gives one. It is concave in the step, so the next step to
    try is where a rising and a falling tangent meet.
    """
    constant = substitute(graph, bounds, scratch, top, sign, cut[:0])
    if constant == -np.inf:
        return constant
    near, on_cut = at_least_corner(bounds, scratch.pull, 0.0, cut)
    rise = on_cut - limit
    if not rise > 0.0:
        return constant + near
    far, on_cut = at_least_corner(bounds, scratch.pull, HUGE, cut)
    fall = on_cut - limit
    best = plain = near
    for _ in range(STEPS):
        step = (far - near) / (rise - fall)
        if not 0.0 < step < HUGE or near + step * rise - best < CLOSE * (best - plain):
            break
        on_form, on_cut = at_least_corner(bounds, scratch.pull, step, cut)
        scratch.work[0] += 1.5 * len(cut)
        if on_form + step * (on_cut - limit) > best:
            best = on_form + step * (on_cut - limit)
        if on_cut > limit:
            near, rise = on_form, on_cut - limit
        else:
            far, fall = on_form, on_cut - limit
    return constant + best


@inner
def tighten(
    graph: Graph, bounds: Bounds, scratch: Scratch, node: int, cut: Floats, limit: float
) -> None:
    """Narrow a ReLU's bounds to the points where `cut . x <= limit`, until its sign is known.

    The side on which `scratch.z` lies goes second, as it is seldom the one that settles the sign.
    """
    sign = 1.0 if scratch.z[node] > 0.0 else -1.0
    for _ in range(2):
        if bounds.low[node] < 0.0 < bounds.high[node]:
            bound = lower_bound(graph, bounds, scratch, node, sign, cut, limit)
            raise_to(bounds, node, sign, bound)
        sign = -sign


@inlined
def raise_to(bounds: Bounds, node: int, sign: float, bound: float) -> None:
    """Take note that `sign * z[node] >= bound`."""
    if sign > 0.0 and bound > bounds.low[node]:
        bounds.low[node] = bound
    if sign < 0.0 and -bound < bounds.high[node]:
        bounds.high[node] = -bound


@entry
def narrow(
    graph: Graph, bounds: Bounds, scratch: Scratch, nodes: Ints, cut: Floats, limit: float
) -> bool:
    """Tighten ReLUs to the corner of the box that the cut leaves. True if that leaves no point."""
    for node in nodes:
        tighten(graph, bounds, scratch, node, cut, limit)
        if bounds.low[node] > bounds.high[node]:
            return True
    return False
