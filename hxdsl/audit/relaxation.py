"""The least gap of a network on a box, as a linear program with a triangle for each open ReLU.

HiGHS only proposes multipliers. The bound is computed from them here, and holds for any.
"""

from dataclasses import dataclass
from typing import NamedTuple

import highspy
import numpy as np
from scipy.sparse import block_array, csr_array, eye_array

from hxdsl.arrays import Floats
from hxdsl.audit.verdicts import Clock, Undecided
from hxdsl.network.encoding import ROUNDING, Encoding, Forms, diagonal

_OPTIONS = {
    "output_flag": False,
    "presolve": "off",  # it would lose the basis from one branch to the next
    "solver": "simplex",
    "small_matrix_value": 1e-12,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
}


class Range(NamedTuple):
    low: Floats
    high: Floats

    @property
    def chords(self) -> tuple[Floats, Floats]:
        """The slope and the height at 0 of the line over each ReLU."""
        span = self.high.clip(0) - self.low.clip(max=0)
        slopes = np.divide(self.high.clip(0), span, out=np.zeros_like(span), where=span > 0)
        return slopes, -slopes * self.low.clip(max=0)


class Branch(NamedTuple):
    """A part of the box, in the units of the `Encoding`."""

    inputs: Range
    sums: Range  # that the ReLUs read


@dataclass(frozen=True, slots=True, eq=False)
class Solution:
    """The gap is at least `bound`, plus `abs(prices)` times each input's way from its cheap end."""

    bound: float
    prices: Floats
    inputs: Floats
    sums: Floats
    slack: Floats  # how far each ReLU lies above its true value
    weights: Floats  # how much the bound rests on the line over it


class Relaxation:
    """Columns: the inputs, each ReLU's value h, its sum z, and the largest gap."""

    def __init__(self, encoding: Encoding, gaps: Forms, clock: Clock) -> None:
        sums, peaks = encoding.sums, encoding.peaks
        self._clock, self._inputs, self._relus = clock, encoding.inputs, len(sums.low)
        self._gap = gaps.low.max(), gaps.high.max() + 1
        h = csr_array(eye_array(encoding.variables, format="csr")[encoding.inputs :])
        z, zeros = diagonal(np.ones(self._relus)), np.zeros(self._relus)
        rows = [
            ([h, None, None], zeros),  # h <= slope * z + height, once a branch gives them
            ([-sums.matrix, z, None], sums.constant),  # the only equations
            ([-h, z, None], zeros),  # h >= z
            ([peaks.matrix, None, None], peaks.high - peaks.constant),
            ([gaps.matrix, None, csr_array(-np.ones((len(gaps.low), 1)))], -gaps.constant),
        ]
        self._matrix = block_array([blocks for blocks, _ in rows], format="csc")
        self._limits = np.concatenate([limit for _, limit in rows])
        self._equations = np.zeros(len(self._limits), dtype=np.bool_)
        self._equations[self._relus : 2 * self._relus] = True
        self._costs = np.r_[np.zeros(self._matrix.shape[1] - 1), 1.0]
        self._slopes = zeros
        # Of each row's absolute terms. No column but the gap passes 1, nor does a chord's term.
        widths = np.r_[np.ones(len(self._costs) - 1), np.abs(self._gap).max()]
        self._sizes = abs(self._matrix) @ widths + np.abs(self._limits) + 2
        self._solver = self._load()

    def solve(self, branch: Branch) -> Solution | None:
        """None if the branch has no point."""
        solver, columns = self._solver, self._enter(branch)
        solver.setOptionValue("time_limit", solver.getRunTime() + self._clock.left())
        solver.run()
        status = solver.getModelStatus()
        if status == highspy.HighsModelStatus.kInfeasible:
            _, found, ray = solver.getDualRay()
            if found and self._bound(np.array(ray), 0 * self._costs, columns)[0] > 0:
                return None
        if status != highspy.HighsModelStatus.kOptimal:
            self._clock.left()
            raise Undecided(f"the solver gave up: {solver.modelStatusToString(status).lower()}")
        solved = solver.getSolution()
        multipliers = np.array(solved.row_dual)
        bound, prices = self._bound(multipliers, self._costs, columns)
        ends = self._inputs, self._inputs + self._relus
        inputs, values, sums = np.split(np.array(solved.col_value)[:-1], ends)
        slack, weights = values - sums.clip(0), np.abs(multipliers[: self._relus])
        return Solution(bound, prices[: self._inputs], inputs, sums, slack, weights)

    def _load(self) -> highspy.Highs:
        solver, program, matrix = highspy.Highs(), highspy.HighsLp(), self._matrix
        for name, value in _OPTIONS.items():
            if solver.setOptionValue(name, value) != highspy.HighsStatus.kOk:
                raise RuntimeError(f"HiGHS does not take {name} = {value}")
        program.num_row_, program.num_col_ = matrix.shape
        program.col_cost_ = self._costs
        program.col_lower_ = program.col_upper_ = np.zeros(matrix.shape[1])
        program.row_lower_ = np.where(self._equations, self._limits, -np.inf)
        program.row_upper_ = self._limits
        program.a_matrix_.start_, program.a_matrix_.index_ = matrix.indptr, matrix.indices
        program.a_matrix_.value_ = matrix.data
        if solver.passModel(program) == highspy.HighsStatus.kError:
            raise Undecided("the network's numbers are too large for the solver")
        return solver

    def _enter(self, branch: Branch) -> Range:
        """Gives the range of each column."""
        solver, (slopes, heights) = self._solver, branch.sums.chords
        changed = (slopes != self._slopes) | (heights != self._limits[: self._relus])
        for relu in np.flatnonzero(changed).tolist():
            solver.changeCoeff(relu, self._inputs + self._relus + relu, -slopes[relu])
            solver.changeRowBounds(relu, -np.inf, heights[relu])
        self._slopes, self._limits[: self._relus] = slopes, heights
        low, high = (
            np.concatenate([inputs, sums.clip(0), sums, [gap]])
            for inputs, sums, gap in zip(branch.inputs, branch.sums, self._gap, strict=True)
        )
        solver.changeColsBounds(len(low), np.arange(len(low), dtype=np.int32), low, high)
        return Range(low, high)

    def _bound(self, multipliers: Floats, costs: Floats, columns: Range) -> tuple[float, Floats]:
        """By weak duality, a floor under the cost of each feasible point; and the reduced costs."""
        multipliers = np.where(self._equations, multipliers, multipliers.clip(max=0))
        prices = costs - multipliers @ self._matrix
        prices[self._inputs + self._relus : -1] += multipliers[: self._relus] * self._slopes
        cheapest = np.where(prices > 0, columns.low, columns.high)
        rounding = ROUNDING * (np.abs(multipliers) @ self._sizes + costs[-1] * abs(cheapest[-1]))
        return float(multipliers @ self._limits + prices @ cheapest - rounding), prices
