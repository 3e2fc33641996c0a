"""Whether the claim can be broken while some variables keep their labels."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from hxdsl.circuit.cnf import Cnf, literal
from hxdsl.explain.symbolic.goal import Goal, Labels, Variables
from hxdsl.explain.symbolic.neighbours import breaking_alone, take_back
from hxdsl.explain.symbolic.sat import Effort, Sat

# Work for the SAT solver, then steps for the diagram: neither is known to be the quicker.
ROUNDS = ((1_000_000, 2_000_000), (10_000_000, 10_000_000), (60_000_000, 0))
MINIMAL_WORK = 100_000_000
LOADING_WORK, COMPILING_STEPS = 20, 20  # for each operand of the circuit


class Oracle:
    def __init__(self, goal: Goal, labels: Labels, effort: Effort) -> None:
        self.goal, self.labels, self.effort = goal, labels, effort
        self.keeps = {v: literal(goal.circuit.leaf(v, labels[v])) for v in goal.variables}
        self._variable = {kept: variable for variable, kept in self.keeps.items()}

    @cached_property
    def sat(self) -> Sat:
        """Its models are the labelings that break the claim."""
        sat = Sat(self.goal.cnf, self.goal.cnf.top, self.effort)
        sat.add([literal(self.goal.breaks)])
        sat.prefer(list(self.keeps.values()))  # near counterexamples are quick to make minimal
        return sat

    @cached_property
    def barred(self) -> Mapping[int, set[int]] | None:
        """The labels that break the claim with no other change, unless they are too many to try."""
        return breaking_alone(self.goal, self.labels)

    def rounds(self) -> list[tuple[int, int]]:
        """On a large circuit, the diagram goes first and is given enough to visit every gate."""
        size = len(self.goal.circuit.operands)
        rounds = [(work, steps and steps + COMPILING_STEPS * size) for work, steps in ROUNDS]
        if rounds and rounds[0][1] and LOADING_WORK * size > rounds[0][0]:
            rounds[0] = 0, rounds[0][1]
        return rounds

    def suffices(self, fixed: Iterable[int]) -> bool:
        """If so, see `core`; if not, `counterexample` and `correction`."""
        return not self.sat.solve([self.keeps[variable] for variable in sorted(fixed)])

    def core(self) -> Variables:
        """The fixed variables that the proof used."""
        return frozenset(self._variable[kept] for kept in self.sat.core())

    def counterexample(self) -> list[int]:
        return self.goal.cnf.labels(self.sat.model())

    def rough_correction(self) -> Variables:
        """Variables whose change can break the claim, from the last counterexample."""
        return take_back(self.goal, self.labels, self.counterexample(), self.effort)

    def correction(self) -> Variables:
        """The same, with none to spare."""
        changed = self.rough_correction()
        for variable in sorted(changed):
            if len(changed) == 1:
                break
            if variable in changed and not self.suffices(self.keeps.keys() - changed | {variable}):
                changed = self.rough_correction()
        return changed


def within(cnf: Cnf, box: Mapping[int, Collection[int]]) -> list[int]:
    """Assumptions that hold each of some variables to a set of labels."""
    assumptions: list[int] = []
    for variable, labels in box.items():
        leaves = cnf.leaves(variable)
        inside = {leaves[label] for label in labels}
        assumptions += inside if len(inside) == 1 else [-x for x in leaves if x not in inside]
    return assumptions
