"""The labels that a selected variable may take, given those of the other selected ones."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain

from hxdsl.circuit.circuit import FALSE, TRUE, Wire
from hxdsl.circuit.cnf import Cnf, gate_clauses, literal
from hxdsl.explain.symbolic.goal import Variables
from hxdsl.explain.symbolic.oracle import Oracle, within
from hxdsl.explain.symbolic.sat import Sat, Spent

WORK = 20_000_000  # for each question

Box = dict[int, tuple[int, ...]]  # labels for each selected variable


class Permits:
    """A box is *safe* if each of its combinations extends to a labeling that satisfies the
    assumptions, and every such labeling keeps the claim."""

    def __init__(self, oracle: Oracle, selected: Variables, minimal: bool) -> None:
        self._oracle, self._goal = oracle, oracle.goal
        self._selected, self._minimal = selected, minimal
        self._held_to = cache(lambda entry: within(self._goal.cnf, dict([entry])))
        self.decided = True  # whether every widening got its answer

    def widened(self, box: Box, variables: Sequence[int]) -> Box:
        """A safe box, where each variable in turn gains every label with which it stays safe.

        Runs of variables are first tried with all their hopes at once, which comes to the same.
        """
        hopes = {v: labels for v in variables if len(labels := self.hopes(v)) > len(box[v])}
        waiting, run = list(hopes), len(hopes)
        while waiting:
            if run < 2:
                box, run = box | {waiting[0]: self._widest(waiting[0], hopes[waiting[0]], box)}, 1
            elif self.safe(wider := box | {v: hopes[v] for v in waiting[:run]}):
                box = wider
            else:
                run //= 4
                continue
            fulfilled = box[waiting[0]] == hopes[waiting[0]]
            waiting, run = waiting[run:], run * (1 + fulfilled)
        return box

    def hopes(self, variable: int) -> tuple[int, ...]:
        """Its labels, but for those that are known to break the claim."""
        choices = self._goal.choices[variable]
        if self._minimal and len(choices) == 2:  # with both, the reason could spare the variable
            return (self._oracle.labels[variable],)
        barred = (self._oracle.barred or {}).get(variable, ())
        return tuple(label for label in choices if label not in barred)

    def _widest(self, variable: int, hopes: Sequence[int], box: Box) -> tuple[int, ...]:
        oracle, others = self._oracle, set(hopes).difference(box[variable])
        oracle.effort.left = WORK
        try:
            rest = self._within(box, but=variable)

            def trial() -> list[int]:
                return rest + within(self._goal.cnf, {variable: others})

            while others and oracle.sat.solve(trial()):
                others -= set(self._goal.breaking_labels(oracle.counterexample(), variable))
            while others and variable in self._goal.constrained:
                if (stranded := self._extensions.stranded(trial())) is None:
                    break
                others.remove(stranded[variable])
        except Spent:
            self.decided = False
            return box[variable]
        return tuple(sorted(others.union(box[variable])))

    def safe(self, box: Box) -> bool | None:
        """None past the budget."""
        self._oracle.effort.left = WORK
        try:
            held = self._within(box)
            if self._oracle.sat.solve_under(held):
                return False
            return not self._goal.constrained or self._extensions.stranded(held) is None
        except Spent:
            return None

    def _within(self, box: Box, but: int | None = None) -> list[int]:
        self._oracle.effort.spend(len(box))  # also before a solver is loaded for nothing
        return [x for entry in box.items() if entry[0] != but for x in self._held_to(entry)]

    @cached_property
    def _extensions(self) -> "_Extensions":
        return _Extensions(self._oracle, self._selected)


class _Extensions:
    """Finds combinations of selected labels that no assumed labeling extends.

    One solver proposes a combination that the extensions seen so far do not serve; the other
    looks for an extension of it, which then joins them. A few serve even a vast box.
    """

    def __init__(self, oracle: Oracle, selected: Variables) -> None:
        self._goal, self._selected = oracle.goal, sorted(selected)
        circuit, assumed = self._goal.circuit, self._goal.assumed
        self._gates = circuit.cone([assumed])
        self._cnf = Cnf(circuit, [assumed])
        self._extender = Sat(chain(self._cnf, [[literal(assumed)]]), self._cnf.top, oracle.effort)
        self._proposer = Sat(Cnf(circuit, []), self._cnf.top, oracle.effort)
        self._rule_out_served_by(oracle.labels)

    def stranded(self, held: list[int]) -> Sequence[int] | None:
        cnf = self._cnf
        while self._proposer.solve(held):
            labels = cnf.labels(self._proposer.model())
            if not self._extender.solve([cnf.leaves(v)[labels[v]] for v in self._selected]):
                return labels
            self._rule_out_served_by(cnf.labels(self._extender.model()))
        return None

    def _rule_out_served_by(self, labels: Sequence[int]) -> None:
        """Add a copy of the assumptions, negated, with the unselected variables at `labels`."""
        circuit, proposer = self._goal.circuit, self._proposer
        copies = dict.fromkeys(range(circuit.first_gate), literal(FALSE))
        for variable, label in enumerate(labels):
            copies[circuit.leaf(variable, label) >> 1] = literal(TRUE)
        for variable in self._selected:
            copies |= {leaf - 1: leaf for leaf in self._cnf.leaves(variable)}

        def copy(wire: Wire) -> int:
            return -copies[wire >> 1] if wire & 1 else copies[wire >> 1]

        for gate, operands in self._gates.items():
            copies[gate] = proposer.fresh()
            for clause in gate_clauses(copies[gate], [copy(wire) for wire in operands]):
                proposer.add(clause)
        proposer.add([-copy(self._goal.assumed)])
        proposer.effort.left -= 10 * (len(copies) + sum(map(len, self._gates.values())))
