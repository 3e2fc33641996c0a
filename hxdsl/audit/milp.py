"""A network on a box as a plain mixed-integer program, with one binary for each open ReLU."""

from collections.abc import Callable, Sequence

import highspy
import numpy as np
from scipy.sparse import block_array, csr_array, eye_array

from hxdsl.arrays import Floats
from hxdsl.audit.verdicts import Clock, Undecided
from hxdsl.network.encoding import Encoding, Forms, diagonal
from hxdsl.network.layers import Network

TOLERANCE = 1e-6  # a gap this near its ceiling is beyond the solver's precision

_OPTIONS = {
    "output_flag": False,
    "small_matrix_value": 1e-12,
    "mip_feasibility_tolerance": 1e-8,
    "primal_feasibility_tolerance": 1e-8,
    "mip_abs_gap": TOLERANCE / 10,
    "mip_rel_gap": 0.0,
}
# Nearly every program here is infeasible, and plain branching shows that soonest.
# These only affect speed, so a HiGHS that lacks one may ignore it.
_TUNING = {
    "presolve": "off",
    "mip_pscost_minreliable": 0,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_heuristic_run_feasibility_jump": False,
}


class Milp:
    def __init__(
        self, network: Network, low: Floats, high: Floats, clock: Clock, home: Floats | None = None
    ) -> None:
        """`home` has a row for each feature. One of those that can move must then stay there."""
        self._network, self._clock = network, clock
        self._encoding = Encoding(network, low, high)
        self._low, self._high, self._home = low, high, home

    def find(
        self,
        pairs: Sequence[tuple[int, int]],
        ceiling: float,
        accept: Callable[[Floats], bool] | None = None,
    ) -> Floats | None:
        """A point where every `logits[a] - logits[b]` is at most `ceiling`, if there is one.

        The point has been replayed, and its logits pass `accept`.
        """
        gaps = self._encoding.differences(np.array(pairs))
        if gaps.low.max() > ceiling:
            return None
        for enough in (ceiling, -np.inf):  # any point first; if that fails on replay, the best
            solution, bound = self._solve(gaps, ceiling, enough)
            if solution is None:
                return None
            point = self._encoding.point(solution)
            if self._home is not None:  # exactly, and not just within the solver's tolerance
                stays = solution[-len(self._home) :].argmax()
                point.reshape(self._home.shape)[stays] = self._home[stays]
            logits = self._network.logits(point)
            gap = max(logits[a] - logits[b] for a, b in pairs)
            if gap <= ceiling and (accept is None or accept(logits)):
                return point
        if bound < ceiling - TOLERANCE:
            self._clock.left()
            raise Undecided("the solver's precision is not enough to tell")
        return None

    def _solve(self, gaps: Forms, ceiling: float, enough: float) -> tuple[Floats | None, float]:
        """Minimise the largest gap. Gives a solution, if any, and a lower bound on that gap."""
        solver = highspy.Highs()
        limits = {"time_limit": self._clock.left(), "objective_target": enough}
        for name, value in (_OPTIONS | _TUNING | limits).items():
            if (
                solver.setOptionValue(name, value) != highspy.HighsStatus.kOk
                and name not in _TUNING
            ):
                raise RuntimeError(f"HiGHS does not take {name} = {value}")
        program = self._program(gaps, ceiling)
        solver.passModel(program)
        if self._home is not None:
            self._keep_one_home(solver, self._home)
        solver.run()
        status, info = solver.getModelStatus(), solver.getInfo()
        if status == highspy.HighsModelStatus.kInfeasible:
            return None, np.inf
        if info.primal_solution_status != highspy.kSolutionStatusFeasible:
            self._clock.left()
            raise Undecided(f"the solver gave up: {solver.modelStatusToString(status).lower()}")
        optimal = status == highspy.HighsModelStatus.kOptimal
        bound = info.objective_function_value if optimal else -np.inf
        return np.array(solver.getSolution().col_value), bound

    def _keep_one_home(self, solver: highspy.Highs, home: Floats) -> None:
        """A last binary for each feature, which pulls both ends of its values' ranges home."""
        moving, first = np.flatnonzero(self._high > self._low), solver.getNumCol()
        shares = (home.ravel() - self._low)[moving] / (self._high - self._low)[moving]
        features, count = moving // home.shape[1], len(home)
        binaries = first + np.arange(count)
        solver.addVars(count, np.zeros(count), 1.0 * np.isin(range(count), features))
        solver.changeColsIntegrality(count, binaries, np.ones(count, np.uint8))
        solver.addRow(1.0, 1.0, count, binaries, np.ones(count))
        for column, (share, binary) in enumerate(zip(shares, binaries[features], strict=True)):
            solver.addRow(0.0, np.inf, 2, [column, binary], [1.0, -share])
            solver.addRow(-np.inf, 1.0, 2, [column, binary], [1.0, 1.0 - share])

    def _program(self, gaps: Forms, ceiling: float) -> highspy.HighsLp:
        """Columns: the encoding's variables, each ReLU's sum z, its binary, and the largest gap."""
        encoding, sums = self._encoding, self._encoding.sums
        count, relus = encoding.variables, len(sums.low)
        h = csr_array(eye_array(count, format="csr")[encoding.inputs :])
        zeros, ones = np.zeros(relus), np.ones(relus)
        z, gap = diagonal(ones), csr_array(np.ones((len(gaps.low), 1)))
        rows = [
            ([-sums.matrix, z, None, None], sums.constant),  # the only equations
            ([-h, z, None, None], zeros),  # h >= z
            ([h, -z, diagonal(-sums.low), None], -sums.low),  # h <= z if it is on
            ([h, None, diagonal(-sums.high), None], zeros),  # h <= 0 if it is off
            ([gaps.matrix, None, None, -gap], -gaps.constant),
        ]
        matrix = block_array([blocks for blocks, _ in rows], format="csc")
        program = highspy.HighsLp()
        program.num_row_, program.num_col_ = matrix.shape
        program.col_cost_ = np.r_[np.zeros(count), zeros, zeros, 1.0]
        program.col_lower_ = np.r_[np.zeros(count), sums.low, zeros, gaps.low.max()]
        program.col_upper_ = np.r_[encoding.tops, sums.high, ones, ceiling]
        program.row_lower_ = np.r_[sums.constant, np.full(matrix.shape[0] - relus, -np.inf)]
        program.row_upper_ = np.concatenate([limit for _, limit in rows])
        real, whole = highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger
        program.integrality_ = [real] * (count + relus) + [whole] * relus + [real]
        program.a_matrix_.start_, program.a_matrix_.index_ = matrix.indptr, matrix.indices
        program.a_matrix_.value_ = matrix.data
        return program
