"""What a saved explanation says of labels, decided on the circuit."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from hxdsl.audit.sat import Box, CircuitSat
from hxdsl.audit.subject import Subject
from hxdsl.circuit.circuit import FALSE, TRUE
from hxdsl.circuit.cnf import literal
from hxdsl.circuit.evaluation import truth_after


class Rules:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def breaker(self) -> CircuitSat:
        """Its solutions are the assumed labelings that break the claim."""
        subject = self._subject
        sat = CircuitSat(subject.circuit, subject.clock, subject.breaks)
        sat.prefer([sat.leaf(*pair) for pair in enumerate(subject.labels)])
        return sat

    @cached_property
    def _breaker(self) -> CircuitSat:
        return self.breaker()

    @cached_property
    def _keeps(self) -> list[int]:
        return [self._breaker.leaf(*pair) for pair in enumerate(self._subject.labels)]

    def breaking(self, box: Box) -> list[int] | None:
        """An assumed labeling within the box that breaks the claim."""
        sat = self._breaker
        return sat.labels() if sat.solve(sat.within(box)) else None

    def breaking_with(self, kept: Collection[int]) -> list[int] | None:
        """The same, with some variables at their present labels."""
        sat = self._breaker
        return sat.labels() if sat.solve(list(map(self._keeps.__getitem__, kept))) else None

    def needed_at(self, labels: Sequence[int], variables: Collection[int]) -> set[int]:
        """Those of the variables whose change alone makes this labeling break the claim."""
        circuit = self._subject.circuit
        pairs = [(v, x) for v in variables for x in range(circuit.sizes[v]) if x != labels[v]]
        changes = np.array(pairs, dtype=np.int64).reshape(-1, 2)
        trials = np.array(labels), changes[:, :1], changes[:, 1:]
        return set(changes[truth_after(circuit, *trials, self._subject.breaks), 0].tolist())

    def spare(self, reason: Collection[int]) -> int | None:
        """A variable without which the others still entail the claim."""
        everything, doubted = set(reason), set(reason)
        while doubted:
            variable = doubted.pop()
            if (labels := self.breaking_with(everything - {variable})) is None:
                return variable
            labels[variable] = self._subject.labels[variable]
            doubted -= self.needed_at(labels, doubted) if doubted else set()
        return None

    def shrunk(self, reason: Collection[int]) -> set[int]:
        """A part of a reason that has none to spare."""
        kept = set(reason)
        for variable in reason:
            if self.breaking_with(kept - {variable}) is None:
                kept.remove(variable)
        return kept

    def stranded(self, box: Box) -> list[int] | None:
        """Labels within the box that no choice of the other variables makes an assumed labeling."""
        subject = self._subject
        if not subject.saved.guarantee.assumed:
            return None
        proposer = CircuitSat(subject.circuit, subject.clock, TRUE)
        extender = CircuitSat(subject.circuit, subject.clock, subject.assumed)
        extension = subject.labels
        while True:
            others = {
                proposer.leaf(v, label): literal(TRUE if label == extension[v] else FALSE)
                for v, size in enumerate(subject.circuit.sizes)
                for label in range(size * (v not in box))
            }
            proposer.add(-proposer.copy(subject.assumed, others))
            if not proposer.solve(proposer.within(box)):
                return None
            labels = proposer.labels()
            if not extender.solve([extender.leaf(v, labels[v]) for v in box]):
                return labels
            extension = extender.labels()
