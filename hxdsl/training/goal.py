"""What the networks are trained for: an output relation that equals each task's answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.circuit.circuit import FALSE, Wire
from hxdsl.circuit.evaluation import decide, truth
from hxdsl.circuit.program import GroundProgram, Relation
from hxdsl.values import Decision, Row, same_answer

if TYPE_CHECKING:
    from hxdsl.bundle.plan import Plan
    from hxdsl.spec.model import Spec


@dataclass(frozen=True, eq=False)
class Goal:
    program: GroundProgram
    output: str
    assumptions: tuple[str, ...] = ()
    tolerance: float = 0.0

    @classmethod
    def of(cls, program: GroundProgram, terms: "Plan | Spec") -> "Goal":
        return cls(program, terms.output, terms.assumptions, terms.tolerance)

    @property
    def relation(self) -> Relation:
        return self.program.relations[self.output]

    @property
    def assumed(self) -> list[Wire]:
        return [self.program.relations[name].facts.get((), FALSE) for name in self.assumptions]

    def decide(self, labels: Ints) -> list[Decision]:
        return decide(self.program, self.output, labels)

    def allows(self, labels: Ints) -> Bools:
        """Which labelings satisfy the assumptions."""
        return np.asarray(truth(self.program.circuit, labels, self.assumed).all(axis=1))

    def near(self, row: Row) -> tuple[int, ...]:
        """The positions of the relation's rows that count as this row of an answer."""
        if row not in self._near:
            words, numbers = self._parts(row)
            positions, table = self._tables.get(words, (np.empty(0, np.int64), numbers[None][:0]))
            close = np.isclose(table, numbers, rtol=0, atol=self.tolerance * (1 + 1e-9))
            self._near[row] = tuple(positions[close.all(axis=1)].tolist())
        return self._near[row]

    def matches(self, decision: Decision, answer: Decision) -> bool:
        """Whether each row of either has a row of the other within the tolerance."""
        if not self.tolerance:
            return set(decision) == set(answer)
        return same_answer(decision, answer, self.tolerance)

    def right(self, labels: Ints, answers: Sequence[Decision]) -> Bools:
        return np.array(list(map(self.matches, self.decide(labels), answers)), dtype=np.bool_)

    @cached_property
    def _near(self) -> dict[Row, tuple[int, ...]]:
        return {}

    @cached_property
    def _tables(self) -> dict[Row, tuple[Ints, Floats]]:
        """The rows' positions and numbers, by the columns that must be equal."""
        groups: dict[Row, dict[int, Floats]] = {}
        for position, row in enumerate(self.relation.facts):
            words, numbers = self._parts(row)
            groups.setdefault(words, {})[position] = numbers
        return {
            words: (np.array(list(group)), np.array(list(group.values())))
            for words, group in groups.items()
        }

    def _parts(self, row: Row) -> tuple[Row, Floats]:
        """The columns that must be equal, and the numbers that need only be close."""
        words, numbers = [], []
        for value, kind in zip(row, self.relation.types, strict=True):
            if isinstance(value, bool | str) or (kind[0] != "f" and self.tolerance < 1):
                words.append(value)
            else:
                numbers.append(value)
        return tuple(words), np.array(numbers, dtype=np.float64)
