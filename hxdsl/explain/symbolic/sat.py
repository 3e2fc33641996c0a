"""A SAT solver that works within a budget, so that results repeat and no search hangs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pysat.card import ITotalizer
from pysat.solvers import Minisat22

from hxdsl.circuit.cnf import Clause
from hxdsl.verifier.query import Stop

# Work is counted in unit propagations, of which a core does about ten million a second.
CALL = 200  # what a call from Python costs besides
MANY = 200  # assumptions
SLICE = 500_000  # between two looks at the clock


class Spent(Exception):
    """The budget or the time ran out. What was proved before still holds."""


@dataclass(slots=True)
class Effort:
    stop: Stop
    left: int = 0

    def spend(self, work: int = 0) -> None:
        self.left -= work
        if self.left < 0 or self.stop.due():
            raise Spent


class Sat:
    """One solver serves one instance: what it learned elsewhere would change its answers' order."""

    def __init__(self, clauses: Iterable[Sequence[int]], top: int, effort: Effort) -> None:
        self.top, self.effort = top, effort
        self._solver = Minisat22(bootstrap_with=clauses)
        self._propagations = 0
        self.add = self._solver.add_clause
        self.prefer = self._solver.set_phases

    def fresh(self) -> int:
        self.top += 1
        return self.top

    def solve(self, assumptions: Sequence[int] = ()) -> bool:
        self.effort.spend(CALL + len(assumptions))
        while True:
            self._solver.prop_budget(SLICE)
            # Expecting an interrupt leaves Ctrl-C to Python; else pysat takes it and raises.
            answer: bool | None = self._solver.solve_limited(assumptions, expect_interrupt=True)
            before, self._propagations = (
                self._propagations,
                self._solver.accum_stats()["propagations"],
            )
            self.effort.left -= self._propagations - before
            if answer is not None:
                return answer
            self.effort.spend()

    def solve_under(self, literals: Sequence[int]) -> bool:
        """As `solve`, by one assumption that implies them all, so no conflict undoes thousands."""
        if len(literals) < MANY:
            return self.solve(literals)
        self.effort.spend(10 * len(literals))
        switch = self.fresh()
        self._solver.append_formula([-switch, each] for each in literals)
        try:
            return self.solve([switch])
        finally:
            self.add([-switch])

    def model(self) -> list[int]:
        """Literal by literal, from variable 1 to the last that the solver has met."""
        return self._solver.get_model() or []

    def core(self) -> list[int]:
        """Assumptions of the last call that cannot hold together."""
        return self._solver.get_core() or []


class Cheapest:
    """Models whose true literals weigh least, while clauses are added: core-guided MaxSAT (OLL).

    PySAT's RC2 is the same algorithm, but its calls cannot be given a budget.
    """

    def __init__(self, sat: Sat, weights: dict[int, int]) -> None:
        self.sat, self._weights = sat, dict(weights)
        self.floor = 0  # no model weighs less
        self._counts: dict[int, tuple[ITotalizer, int]] = {}  # true if more than so many are

    def require(self, clause: list[int]) -> None:
        """A short clause of literals that all have weight is a core, which no call need find."""
        if 0 < len(clause) <= 2 and all(literal in self._weights for literal in clause):
            self._pay_for_one_of(clause)
        else:
            self.sat.add(clause)

    def solve(self) -> bool:
        """Whether there is a model. If so, the solver holds one that weighs `floor`."""
        while not self.sat.solve([-literal for literal in self._weights]):
            core = [-literal for literal in self.sat.core()]
            if not core:
                return False
            self._pay_for_one_of(core)
        return True

    def _pay_for_one_of(self, core: list[int]) -> None:
        weight = min(self._weights[literal] for literal in core)
        self.floor += weight
        for literal in core:
            self._weights[literal] -= weight
            if not self._weights[literal]:
                del self._weights[literal]
            if literal in self._counts:
                counter, bound = self._counts[literal]
                self._charge_beyond(counter, bound + 1, weight)
        self.sat.add(core)
        if len(core) > 1:
            counter = ITotalizer(core, ubound=1, top_id=self.sat.top)
            self._adopt(counter, counter.cnf.clauses)
            self._charge_beyond(counter, 1, weight)

    def _charge_beyond(self, counter: ITotalizer, bound: int, weight: int) -> None:
        if bound >= len(counter.lits):
            return
        known = len(counter.cnf.clauses)
        counter.increase(ubound=bound, top_id=self.sat.top)
        self._adopt(counter, counter.cnf.clauses[known:])
        literal = counter.rhs[bound]
        self._counts[literal] = counter, bound
        self._weights[literal] = self._weights.get(literal, 0) + weight

    def _adopt(self, counter: ITotalizer, clauses: list[Clause]) -> None:
        self.sat.top = max(self.sat.top, counter.top_id)
        self.sat.effort.left -= 10 * len(clauses)
        for clause in clauses:
            self.sat.add(clause)
