"""Symbolic reasons: sets of variables whose labels entail the claim.

Every reason meets every correction, a set of variables whose change can break the claim. So the
cheapest set that meets the corrections known so far is a lower bound, and if it suffices it is a
smallest reason. If not, it yields a new correction. This is the implicit hitting set loop.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from hxdsl.explain.symbolic.costs import Costs
from hxdsl.explain.symbolic.diagram_search import cheapest_reason
from hxdsl.explain.symbolic.goal import Variables
from hxdsl.explain.symbolic.neighbours import also_needed, breaking_pairs
from hxdsl.explain.symbolic.oracle import MINIMAL_WORK, Oracle
from hxdsl.explain.symbolic.sat import Cheapest, Sat, Spent

FEW = 8  # variables, which the solver tries quicker than the circuit does


class ReasonSearch:
    """`best` suffices at all times, so the search may end at any moment."""

    def __init__(self, oracle: Oracle, costs: Costs) -> None:
        self.oracle, self.costs, self.effort = oracle, costs, oracle.effort
        self.best: Variables = frozenset(oracle.goal.variables)
        self.minimal = not self.best
        self.corrections: dict[int, list[Variables]] = defaultdict(list)  # by each variable
        self._used = {variable: at for at, variable in enumerate(oracle.goal.variables, 1)}
        self._sets = Sat([], len(self._used), self.effort)
        self._cheapest = Cheapest(self._sets, costs.weights(self._sets, self._used))
        if oracle.barred is not None:
            others = [variable for variable in self._used if variable not in oracle.barred]
            singles = [frozenset([variable]) for variable in oracle.barred]
            for correction in singles + breaking_pairs(oracle.goal, oracle.labels, others):
                self.note(correction)
        self.floor = self.candidate_floor  # no reason costs less

    @property
    def smallest(self) -> bool:
        return self.costs(self.best) <= self.floor

    def find_minimal(self) -> None:
        if self.minimal:
            return
        self.effort.left = MINIMAL_WORK
        with suppress(Spent):
            for smaller in self.shrinking(self.best):
                self.best = smaller
            self.minimal = True
        if self.minimal and self.best:
            self.floor = max(self.floor, min(self.costs([variable]) for variable in self._used))

    def find_smallest(self) -> None:
        for work, steps in self.oracle.rounds():
            if not self.smallest and work:
                self.effort.left = work
                with suppress(Spent):
                    self._by_hitting_sets()
            if not self.smallest and steps:
                self.effort.left = steps
                with suppress(Spent):
                    self._by_diagram(steps)
        self.minimal |= self.smallest

    def cheapest_candidate(self) -> Variables | None:
        """The cheapest set that meets the known corrections and holds no excluded reason."""
        return self._chosen() if self._cheapest.solve() else None

    def any_candidate(self) -> Variables | None:
        return self._chosen() if self._sets.solve() else None

    @property
    def candidate_floor(self) -> int:
        return self._cheapest.floor

    def exclude(self, reason: Variables) -> None:
        self._sets.add([-self._used[variable] for variable in sorted(reason)])

    def complete(self, fixed: Variables) -> Variables:
        """Add disjoint corrections to `fixed` until it suffices, and note each."""
        while not self.oracle.suffices(fixed):
            fixed |= self.note(self.oracle.rough_correction())
        return fixed

    def note(self, correction: Variables) -> Variables:
        for variable in correction:
            self.corrections[variable].append(correction)
        self._cheapest.require([self._used[variable] for variable in sorted(correction)])
        return correction

    def shrinking(self, reason: Variables) -> Iterator[Variables]:
        """Ever smaller sufficient sets, from this one down to a minimal one."""
        yield reason
        oracle, needed = self.oracle, set[int]()
        for variable in sorted(reason, reverse=True):
            if variable not in reason or variable in needed:
                continue
            if any(len(correction & reason) == 1 for correction in self.corrections[variable]):
                continue
            if oracle.suffices(reason - {variable}):
                yield (reason := oracle.core())
            elif len(reason) > FEW:
                near = oracle.counterexample()
                near[variable] = oracle.labels[variable]
                needed |= also_needed(oracle.goal, near, reason - needed, self.effort)

    def _chosen(self) -> Variables:
        true = {each for each in self._sets.model()[: len(self._used)] if each > 0}
        return frozenset(variable for variable, used in self._used.items() if used in true)

    def _by_hitting_sets(self) -> None:
        while True:
            try:
                candidate = self.cheapest_candidate()
            finally:
                self.floor = max(self.floor, self.candidate_floor)
            if candidate is None or self.smallest:
                return
            if self.complete(candidate) == candidate:
                self.best = candidate
                return
            if self.costs(core := self.oracle.core()) < self.costs(self.best):
                self.best, self.minimal = core, False

    def _by_diagram(self, steps: int) -> None:
        self.effort.spend()
        if forest := self.oracle.goal.forest(steps, self.effort.spend):
            cheaper = cheapest_reason(forest, self.oracle, self.costs, self.costs(self.best))
            self.best = self.best if cheaper is None else cheaper
            self.floor = self.costs(self.best)
