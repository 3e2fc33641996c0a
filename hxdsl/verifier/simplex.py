"""A dual simplex method for the linear relaxation of a graph. It steers; it proves nothing.

The variables are the inputs and, for each ReLU of unknown sign, its lift `h - slope * z`. All have
two bounds, so the cheapest corner is a start. A side of a ReLU's triangle becomes a row only while
it binds, and one pivot may flip hundreds of inputs, so tableaus are short and pivots few.
"""

from typing import NamedTuple

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.verifier.bounds import Bounds, chord
from hxdsl.verifier.budget import SLICE
from hxdsl.verifier.graph import Graph
from hxdsl.verifier.passes import (
    Scratch,
    add_scaled,
    backward,
    clear,
    copy,
    entry,
    inlined,
    inner,
    row_sum,
    spread,
    whole,
)

MAX_ROWS = 200
PIVOTS = 20  # for each row that there is room for; it ends any cycling
MAX_CELLS = 1 << 22
TOLERANCE = 1e-11  # of a violation, as a share of the range of what is violated


class Tableau(NamedTuple):
    """Variables are named by their node, and a side of a ReLU's triangle by minus its node."""

    table: Floats  # (rows, columns): how a row's variable moves with a column's. Row 0 is the goal.
    basic: Ints  # by row: its variable
    sweep: Floats  # by row: how far all the columns together can move it
    variable: Ints  # by column
    span: Floats  # by column: the signed way from the bound that it is at to the other
    tilt: Floats  # by column: the coefficient of z, if it is a side
    value: Floats  # by node: the input or the lift
    width: Floats  # by node: the range of that
    extra: Floats  # by node: the multipliers of its sides, as a coefficient of z

    @classmethod
    def of(cls, graph: Graph) -> "Tableau":
        nodes, relus = len(graph.bias), int(graph.relu.sum())
        columns = graph.inputs + relus
        rows = 2 + min(2 * relus + int(graph.maximum.sum()), MAX_ROWS, MAX_CELLS // columns)
        span, tilt, value, width, extra = np.zeros((5, nodes))
        return cls(
            table=np.empty((rows, columns)),
            basic=np.zeros(rows, np.int64),
            sweep=np.zeros(rows),
            variable=np.zeros(nodes, np.int64),
            span=span,
            tilt=tilt,
            value=value,
            width=width,
            extra=extra,
        )


@entry
def minimise(
    graph: Graph, bounds: Bounds, scratch: Scratch, lp: Tableau, top: int, goal: float
) -> None:
    """Raise a lower bound on `z[top]` until it is the best or is clear of `goal`.

    On entry the signs of `scratch.z` hint at the solution. Leaves the point in `lp.value`, with
    its `z` and relaxed `h`, and the dual solution in `scratch.slope` and `lp.extra`.
    """
    columns = _start(graph, bounds, scratch, lp, top)
    lp.value[top] = _relaxed_forward(graph, scratch, lp, top)
    goal += 0.01 * abs(goal - lp.value[top])
    longest = min(max(SLICE, 100 * graph.cost), 10 * SLICE)
    pause = scratch.work[0] + min(longest, PIVOTS * len(lp.basic) * 4 * graph.cost)
    rows = whole(1)
    while lp.value[top] <= goal and rows < len(lp.basic) and scratch.work[0] < pause:
        row, excess, tilt, span = _most_violated(graph, bounds, scratch, lp, top, rows, columns)
        if row == 0:
            break
        entering = _long_step(scratch, lp, row, rows, columns, excess, goal)
        if entering < 0:  # no point is left
            if row == rows:
                lp.extra[-lp.basic[row]] += lp.sweep[0] * tilt
            break
        lp.span[entering], lp.tilt[entering] = span, tilt
        rows = _pivot(lp, row, rows, columns, entering)
        scratch.work[0] += (3 * rows + 25) * columns
        _relaxed_forward(graph, scratch, lp, top)
    for column in range(columns):
        if lp.variable[column] < 0:
            lp.extra[-lp.variable[column]] -= lp.table[0, column] * lp.tilt[column]


@inner
def _start(graph: Graph, bounds: Bounds, scratch: Scratch, lp: Tableau, top: int) -> int:
    """Choose each ReLU's slope and go to the cheapest corner. Returns the number of columns."""
    pull = scratch.pull
    clear(pull)
    clear(lp.extra)
    pull[top] = 1.0
    columns = 0
    for node in range(top, -1, -1):
        low, high = bounds.low[node], bounds.high[node]
        floor, width = low, high - low
        if node >= graph.inputs:
            slope, floor, width = 1.0, 0.0, 0.0
            if graph.relu[node]:
                slope = chord(low, high)
                if low < 0.0 < high:
                    if pull[node] >= 0.0:
                        slope = 1.0 if scratch.z[node] > 0.0 else 0.0
                    width = max(-slope * low, (1.0 - slope) * high)
            scratch.slope[node] = slope
            if slope * pull[node] != 0.0:
                spread(graph, node, slope * pull[node], pull)
        lp.value[node], lp.width[node] = floor + (width if pull[node] < 0.0 else 0.0), width
        if width > 0.0:
            lp.variable[columns], lp.table[0, columns] = node, pull[node]
            lp.span[columns] = -width if pull[node] < 0.0 else width
            columns += 1
    lp.basic[0] = top
    scratch.work[0] += graph.cost + 20 * top
    return columns


@inner
def _relaxed_forward(graph: Graph, scratch: Scratch, lp: Tableau, top: int) -> float:
    copy(lp.value[: graph.inputs], scratch.h)
    for node in range(graph.inputs, top + 1):
        z = row_sum(graph, node, scratch.h)
        scratch.z[node], scratch.h[node] = z, scratch.slope[node] * z + lp.value[node]
    scratch.work[0] += graph.cost
    return float(scratch.z[top])


@inlined
def _worst_side(low: float, high: float, z: float, h: float) -> tuple[float, float, float]:
    """The side `on_h * h + on_z * z <= constant` that is passed by most: (excess, on_h, on_z)."""
    if low >= 0.0:
        return low - z if z < 0.0 else 0.0, 0.0, -1.0
    if high <= 0.0:
        return z - high if z > 0.0 else 0.0, 0.0, 1.0
    slope = chord(low, high)
    above, below = h - slope * (z - low), max(z, 0.0) - h
    if above > below:
        return above, 1.0, -slope
    return below, -1.0, 1.0 if z > 0.0 else 0.0


@inner
def _most_violated(
    graph: Graph, bounds: Bounds, scratch: Scratch, lp: Tableau, top: int, rows: int, columns: int
) -> tuple[int, float, float, float]:
    """The row to mend (0: none; `rows`: a side, newly written there), by how much it is too high,
    and the tilt and span of the column that it will become."""
    worst, chosen, chosen_excess = TOLERANCE, 0, 0.0
    for row in range(1, rows):
        node = lp.basic[row]
        height = lp.value[node] - (bounds.low[node] if node < graph.inputs else 0.0)
        excess = height if height < 0.0 else max(height - lp.width[node], 0.0)
        if abs(excess) > worst * lp.sweep[row]:
            worst, chosen, chosen_excess = abs(excess) / lp.sweep[row], row, excess
    relu, lift, tilt = whole(0), 0.0, 0.0
    for node in range(graph.inputs, top):
        low, high, z = bounds.low[node], bounds.high[node], scratch.z[node]
        excess, on_h, on_z = z - high if graph.maximum[node] else 0.0, 0.0, 1.0
        if graph.relu[node] and not excess > 0.0:
            excess, on_h, on_z = _worst_side(low, high, z, scratch.h[node])
        if excess > worst * (high - low):
            worst, relu, chosen_excess = excess / (high - low), node, excess
            lift, tilt = on_h, on_h * scratch.slope[node] + on_z
    if relu == 0:
        width = lp.width[lp.basic[chosen]]
        return chosen, chosen_excess, 0.0, -width if chosen_excess > 0.0 else width
    backward(graph, scratch, relu, tilt)
    scratch.pull[relu] = lift
    side = lp.table[rows, :columns]
    for column in range(columns):
        side[column] = scratch.pull[lp.variable[column]] if lp.variable[column] >= 0 else 0.0
    for row in range(1, rows):
        add_scaled(lp.table[row, :columns], scratch.pull[lp.basic[row]], side)
    lp.basic[rows] = -relu
    return rows, chosen_excess, tilt, bounds.low[relu] - bounds.high[relu]


@inner
def _long_step(
    scratch: Scratch, lp: Tableau, row: int, rows: int, columns: int, excess: float, goal: float
) -> int:
    """Mend a row by moving the cheapest columns to their other bounds, the last only part way.

    Returns that last one. If all are not enough: -1, with the row's multiplier in `sweep[0]`.
    """
    sign, need = (1.0, excess) if excess > 0.0 else (-1.0, -excess)
    effects, costs, ratios = lp.table[row], lp.table[0], scratch.spare
    for column in range(columns):
        amount = -sign * effects[column] * lp.span[column]
        ratio = max(costs[column] * lp.span[column], 0.0) / amount
        ratios[column] = ratio if amount > TOLERANCE * need else np.inf
    count = np.uint32(0)
    total = dearest = 0.0
    for column in range(columns):
        amount, helps = abs(effects[column] * lp.span[column]), ratios[column] < np.inf
        scratch.ratios[count], scratch.amounts[count] = ratios[column], amount
        count = np.uint32(count + helps)
    price = _weighted_rank(scratch.ratios, scratch.amounts, int(count), need)
    if price == np.inf:
        for column in range(columns):
            if ratios[column] < np.inf:
                total += abs(effects[column] * lp.span[column])
                dearest = max(dearest, ratios[column])
        lp.sweep[0] = 2.0 * (dearest + (goal - lp.value[lp.basic[0]]) / (need - total))
        add_scaled(effects[:columns], sign * lp.sweep[0], costs)
        lp.value[lp.basic[0]] = np.inf
        return -1
    entering = 0
    for column in range(columns):
        if ratios[column] < price:
            need -= abs(effects[column] * lp.span[column])
            _move(lp, rows, column, 1.0)
    for column in range(columns):
        if ratios[column] == price:
            amount, entering = abs(effects[column] * lp.span[column]), column
            _move(lp, rows, column, min(need / amount, 1.0))
            need -= amount
            if need <= 0.0:
                break
    return entering


@inner
def _move(lp: Tableau, rows: int, column: int, share: float) -> None:
    step = share * lp.span[column]
    lp.span[column] = -lp.span[column]
    if lp.variable[column] >= 0:
        lp.value[lp.variable[column]] += step
    for row in range(rows):
        lp.value[lp.basic[row]] += step * lp.table[row, column]


@inner
def _pivot(lp: Tableau, row: int, rows: int, columns: int, entering: int) -> int:
    """Exchange a row's variable with a column's. Returns the new number of rows."""
    rows = max(rows, row + 1)
    line = lp.table[row, :columns]
    inverse = 1.0 / line[entering]
    for column in range(columns):
        line[column] *= -inverse
    line[entering] = inverse
    lp.basic[row], lp.variable[entering] = lp.variable[entering], lp.basic[row]
    for other in range(rows):
        cells = lp.table[other]
        factor = 0.0 if other == row else cells[entering]
        if other != row:
            cells[entering] = 0.0
        sweep = 0.0
        for column in range(columns):
            cells[column] += factor * line[column]
            sweep += abs(cells[column] * lp.span[column])
        lp.sweep[other] = sweep
    if lp.basic[row] < 0:  # a side that no longer binds
        rows -= 1
        copy(lp.table[rows, :columns], line)
        lp.basic[row], lp.sweep[row] = lp.basic[rows], lp.sweep[rows]
    return rows


@inner
def _weighted_rank(ratios: Floats, amounts: Floats, count: int, need: float) -> float:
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
