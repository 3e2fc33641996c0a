"""The labels that a selected variable may take, given those of the other selected ones."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from hxdsl.circuit.circuit import FALSE, TRUE, Wire
from hxdsl.circuit.cnf import Cnf, gate_clauses, literal
from hxdsl.explain.symbolic.oracle import Oracle, Variables, within
from hxdsl.explain.symbolic.sat import Sat, Spent

WORK = 20_000_000  # for each question

Box = Mapping[int, Collection[int]]  # labels for each selected variable


class Permits:
    """A box is *safe* if each of its combinations extends to a labeling that satisfies the
    assumptions, and every such labeling keeps the claim."""

    def __init__(self, oracle: Oracle, selected: Variables, minimal: bool) -> None:
        self._oracle, self._goal = oracle, oracle.goal
        self._selected, self._minimal = selected, minimal

    def widest(self, variable: int, box: Box) -> tuple[int, ...] | None:
        """Every label of one variable with which a safe box stays safe; None past the budget."""
        held, choices = set(box[variable]), self._goal.choices[variable]
        if self._minimal and len(choices) == 2:  # with both, the reason could spare the variable
            return tuple(held)
        self._oracle.effort.left = WORK
        others = set(choices) - held
        try:
            while others and self._can_break({**box, variable: others}):
                found = self._oracle.counterexample()
                others.difference_update(self._goal.breaking_labels(found, variable))
            while others and variable in self._goal.constrained:
                stranded = self._extensions.stranded({**box, variable: others})
                if stranded is None:
                    break
                others.remove(stranded[variable])
        except Spent:
            return None
        return tuple(sorted(held | others))

    def safe(self, box: Box) -> bool | None:
        """None past the budget."""
        self._oracle.effort.left = WORK
        try:
            if self._can_break(box):
                return False
            return not self._goal.constrained or self._extensions.stranded(box) is None
        except Spent:
            return None

    def _can_break(self, box: Box) -> bool:
        return self._oracle.sat.solve(within(self._goal.cnf, box))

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
        self._extender = Sat([*self._cnf.clauses, [literal(assumed)]], self._cnf.top, oracle.effort)
        self._proposer = Sat(Cnf(circuit, []).clauses, self._cnf.top, oracle.effort)
        self._rule_out_served_by(oracle.labels)

    def stranded(self, box: Box) -> Sequence[int] | None:
        cnf = self._cnf
        while self._proposer.solve(within(cnf, box)):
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
        proposer.effort.left -= 10 * len(self._cnf.clauses)
