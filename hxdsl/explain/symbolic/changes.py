"""Labelings that break the claim with the fewest changed inputs."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from hxdsl.circuit.diagram import Diagram
from hxdsl.explain.clock import Clock
from hxdsl.explain.symbolic.costs import Costs
from hxdsl.explain.symbolic.diagram_search import nearest_labeling
from hxdsl.explain.symbolic.oracle import MINIMAL_WORK, Oracle
from hxdsl.explain.symbolic.sat import Cheapest, Spent

MOST_FORBIDDEN = 5_000  # heads that share a picture have no end of combinations
REFUND = 100_000  # proposals share a round's work, but for this much each: easy ones are free


class ChangeSearch:
    """Proposes one labeling after another, as the networks turn out not to reach some labels."""

    def __init__(self, oracle: Oracle, clock: Clock) -> None:
        self._clock = clock
        self._oracle, self._costs = oracle, Costs(oracle.goal)
        self._forbidden: list[Mapping[int, int]] = []
        self._rounds = oracle.rounds()
        self._diagram: Diagram | None = None
        self.fewest_inputs = 0  # no labeling that is left changes fewer

    def forbid(self, labels: Mapping[int, int]) -> None:
        """Rule out that these variables take these labels together."""
        self._forbidden.append(labels)
        if self._diagram is None:
            leaves = self._oracle.goal.cnf.leaves
            self._oracle.sat.add([-leaves(variable)[label] for variable, label in labels.items()])

    def propose(self) -> list[int] | None:
        """None if there is no labeling left; `Spent` if not even that could be told."""
        if len(self._forbidden) > MOST_FORBIDDEN:
            raise Spent
        goal, effort = self._oracle.goal, self._oracle.effort
        with self._clock.share(0.5) as effort.stop:
            while self._rounds and self._diagram is None:
                work, steps = self._rounds[0]
                effort.left = work
                if work:
                    with suppress(Spent):
                        found = self._by_cores()
                        self._rounds[0] = min(work, max(0, effort.left) + REFUND), steps
                        return found
                del self._rounds[0]
                effort.left = 0
                if steps and not self._costs.of_head:  # paths count variables, not inputs
                    with suppress(Spent):
                        effort.spend()
                        forest = goal.forest(steps, effort.spend)
                        self._diagram = forest.diagram([[goal.breaks]]) if forest else None
        effort.stop = self._clock.stop
        return self._any() if self._diagram is None else self._by_diagram(self._diagram)

    @cached_property
    def _cheapest(self) -> Cheapest:
        sat, changes = self._oracle.sat, {v: -kept for v, kept in self._oracle.keeps.items()}
        return Cheapest(sat, self._costs.weights(sat, changes))

    def _any(self) -> list[int] | None:
        """A labeling of which no change can be taken back, though another may have fewer."""
        oracle = self._oracle
        oracle.effort.left = MINIMAL_WORK
        if oracle.suffices([]):
            return None
        found = self._counterexample()
        with suppress(Spent):
            for variable in oracle.keeps:
                if found[variable] != oracle.labels[variable]:
                    same = [v for v in oracle.keeps if found[v] == oracle.labels[v]]
                    if not oracle.suffices([*same, variable]):
                        found = self._counterexample()
        return found

    def _by_cores(self) -> list[int] | None:
        try:
            return self._counterexample() if self._cheapest.solve() else None
        finally:
            self.fewest_inputs = self._cheapest.floor // self._costs.unit

    def _by_diagram(self, diagram: Diagram) -> list[int] | None:
        labels = self._oracle.labels
        forbidden = [pair for labels in self._forbidden for pair in labels.items()]
        nearest = nearest_labeling(diagram, labels, forbidden)
        if nearest is not None:
            self.fewest_inputs = sum(new != old for new, old in zip(nearest, labels, strict=True))
        return nearest

    def _counterexample(self) -> list[int]:
        """The solver's labels, but the present ones for variables that cannot matter."""
        oracle = self._oracle
        found = oracle.counterexample()
        return [found[v] if v in oracle.keeps else old for v, old in enumerate(oracle.labels)]
