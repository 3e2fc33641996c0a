"""The wire that breaks a claim, and what can be told of it by evaluation alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.circuit.circuit import Circuit, Wire
from hxdsl.circuit.cnf import Cnf
from hxdsl.circuit.evaluation import truth, truth_after
from hxdsl.circuit.passes import LANES

if TYPE_CHECKING:
    from hxdsl.circuit.diagram_forest import Forest

Labels = tuple[int, ...]  # a position for each variable
Variables = frozenset[int]


@dataclass(frozen=True, eq=False)
class Goal:
    """A reason rules out every labeling where `breaks` holds; a why-not looks for one."""

    circuit: Circuit
    breaks: Wire  # the claim fails, although `assumed` holds
    assumed: Wire  # the assumptions hold, and the same inputs are absent
    variables: tuple[int, ...]  # those that can matter
    constrained: Variables  # those that the assumptions read
    choices: tuple[range, ...]  # the labels that each variable may take, if its input is present
    inputs: tuple[int, ...]  # of each variable

    @cached_property
    def cnf(self) -> Cnf:
        return Cnf(self.circuit, [self.breaks])

    def forest(self, budget: int, pause: Callable[[], None]) -> "Forest | None":
        from hxdsl.circuit.diagram_forest import compile_wires

        return compile_wires(self.circuit, [self.breaks], [self.assumed], budget, pause)

    @property
    def trial_steps(self) -> int:
        """What evaluating one more labeling costs, in nanoseconds or so."""
        return 50 + self.circuit.steps // LANES

    def breaks_under(self, labels: Sequence[int]) -> bool:
        return bool(truth(self.circuit, np.array([labels]), [self.breaks])[0, 0])

    def breaks_after(self, labels: Sequence[int] | Ints, variables: Ints, targets: Ints) -> Bools:
        """`breaks` in one trial for each row of `variables`, which take that row of `targets`."""
        return truth_after(self.circuit, np.asarray(labels), variables, targets, self.breaks)

    def changes(self, labels: Sequence[int], variables: Iterable[int]) -> Ints:
        """A row (variable, label) for each other label of each of these."""
        pairs = [(v, x) for v in variables for x in self.choices[v] if x != labels[v]]
        return np.array(pairs, dtype=np.int64).reshape(-1, 2)

    def breaking_changes(self, labels: Sequence[int], changes: Ints) -> dict[int, set[int]]:
        """Those with which, one at a time, `breaks` holds: some labels for each variable."""
        found: dict[int, set[int]] = {}
        breaks = self.breaks_after(labels, changes[:, :1], changes[:, 1:])
        for variable, label in changes[breaks].tolist():
            found.setdefault(variable, set()).add(label)
        return found

    def breaking_labels(self, labels: Sequence[int], variable: int) -> list[int]:
        """Those of one variable with which `breaks` holds, the others being as in `labels`."""
        targets = np.arange(len(self.choices[variable]))[:, None]
        breaks = self.breaks_after(labels, np.full_like(targets, variable), targets)
        found: list[int] = targets[breaks, 0].tolist()
        return found
