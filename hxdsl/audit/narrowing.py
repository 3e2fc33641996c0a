"""Tighter ranges of the ReLUs' sums, at those points of a branch where the gap can be small."""

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.audit.relaxation import Branch, Range, Solution
from hxdsl.network.encoding import Encoding

_MOST_RELUS, _MOST_CELLS = 256, 2_000_000  # narrowed at once, and coefficients held for them
_ROUNDING = 1e-10  # of sums whose whole range is 1


class Narrowing:
    def __init__(self, encoding: Encoding) -> None:
        sums, self._inputs = encoding.sums, encoding.inputs
        self._constant = sums.constant
        self._stages = [
            (
                slice(run.start, run.stop),
                sums.matrix[run.start : run.stop, : self._inputs + run.start],
            )
            for run in encoding.stages
        ]
        self._most = max(1, min(_MOST_RELUS, _MOST_CELLS // (encoding.variables + 1)))

    def narrowed(self, branch: Branch, solved: Solution, room: float) -> Branch | None:
        """To where the gap is at most `room` above the bound. None if that is nowhere."""
        low, high = sums = Range(branch.sums.low.copy(), branch.sums.high.copy())
        worth = (solved.weights + _ROUNDING) * sums.chords[1]
        ranked = np.argsort(-worth)[: self._most]
        chosen = ranked[worth[ranked] > 0]
        for stage, (run, _) in enumerate(self._stages):
            if len(relus := chosen[(run.start <= chosen) & (chosen < run.stop)]):
                lines, constants = self._lines_over(stage, relus, sums)
                tops = constants + _highest(lines, branch.inputs, solved.prices, room) + _ROUNDING
                high[relus] = np.fmin(high[relus], tops[: len(relus)])
                low[relus] = np.fmax(low[relus], -tops[len(relus) :])
                if (low > high).any():
                    return None
        return branch._replace(sums=sums)

    def _lines_over(self, stage: int, relus: Ints, sums: Range) -> tuple[Floats, Floats]:
        """Over each of the sums, then over each one's negative, as functions of the inputs."""
        run, matrix = self._stages[stage]
        lines, constants = matrix[relus - run.start].toarray(), self._constant[relus]
        lines, constants = np.vstack([lines, -lines]), np.r_[constants, -constants]
        (over, heights), under = sums.chords, sums.high > -sums.low
        for run, matrix in reversed(self._stages[:stage]):
            lines, weights = np.hsplit(lines, [self._inputs + run.start])
            through = weights * np.where(weights > 0, over[run], under[run])
            constants = constants + weights.clip(0) @ heights[run] + through @ self._constant[run]
            lines = lines + through @ matrix
        return lines, constants


def _highest(lines: Floats, inputs: Range, prices: Floats, room: float) -> Floats:
    """Of each line, where the inputs' ways from their cheap ends cost at most `room` in all.

    Any rate of exchange between the two gives a bound. A fractional knapsack gives the best.
    """
    start = np.where(prices > 0, inputs.low, inputs.high)
    ways = inputs.low + inputs.high - 2 * start
    gains, costs = (lines * ways).clip(0), prices * ways
    rates = np.pad(gains / np.maximum(costs, _ROUNDING), [(0, 0), (0, 1)])
    order = np.argsort(-rates, axis=1)
    last = (np.append(costs, np.inf)[order].cumsum(axis=1) > room).argmax(axis=1)
    rows = np.arange(len(lines))
    rate = rates[rows, order[rows, last]]
    return np.asarray(lines @ start + rate * room + (gains - np.outer(rate, costs)).clip(0).sum(1))
