"""An observed answer as a short conjunction of wires."""

from collections.abc import Iterable
from itertools import chain, product
from math import prod

from hxdsl.circuit.builder import Builder
from hxdsl.circuit.circuit import FALSE, Wire
from hxdsl.errors import HxError
from hxdsl.training.goal import Goal
from hxdsl.values import Decision

_FAN = 8
_MOST_CASES = 10_000


class Evidence:
    """Extends the circuit with the gates that the answers need.

    An answer denies every row but its own. A tree of ORs over the rows does that with a few wires,
    where a wire for each row would make thousands of answers cost thousands of wires each.
    """

    def __init__(self, goal: Goal, answers: Iterable[Decision] = ()) -> None:
        """`answers` are those known beforehand. Each of them needs a single conjunction."""
        self._goal = goal
        builder = Builder.extending(goal.program.circuit)
        self.rows = list(goal.relation.facts.values())
        self._tree = [self.rows]
        while len(level := self._tree[-1]) > _FAN * _FAN:
            self._tree.append(
                [builder.any_of(level[at : at + _FAN]) for at in range(0, len(level), _FAN)]
            )
        wanted = dict.fromkeys(goal.near(row) for answer in answers for row in answer)
        self._any = {near: builder.any_of([self.rows[at] for at in near]) for near in wanted}
        self.circuit = builder.finish()

    @property
    def wires(self) -> list[Wire]:
        """All that `of` can mention."""
        return [wire for level in self._tree for wire in level] + list(self._any.values())

    def of(self, answer: Decision) -> list[list[Wire]]:
        """Conjunctions that exclude each other; one holds just when the decision matches."""
        nears = [self._goal.near(row) for row in answer]
        if not all(nears):
            return [[FALSE]]
        options = [self._some_of(near) for near in nears]
        if prod(map(len, options)) > _MOST_CASES:
            raise HxError(f"too many decisions lie within `tolerance` of the answer {answer!s:.80}")
        denied = self._none_but(nears)
        return [[*chain(*case), *denied] for case in product(*options)]

    def _some_of(self, near: tuple[int, ...]) -> list[list[Wire]]:
        """With no gate for these rows, there is a case for each that can be the first to hold."""
        if near in self._any:
            return [[self._any[near]]]
        wires = [self.rows[at] for at in near]
        return [[wire, *(other ^ 1 for other in wires[:at])] for at, wire in enumerate(wires)]

    def _none_but(self, nears: Iterable[tuple[int, ...]]) -> list[Wire]:
        wires: list[Wire] = []
        spared = {at for near in nears for at in near}
        for level in self._tree[:-1]:
            blocks = {at // _FAN for at in spared}
            siblings = (at for block in sorted(blocks) for at in _block(block, len(level)))
            wires += [level[at] ^ 1 for at in siblings if at not in spared]
            spared = blocks
        return wires + [wire ^ 1 for at, wire in enumerate(self._tree[-1]) if at not in spared]


def _block(number: int, size: int) -> range:
    return range(number * _FAN, min(size, (number + 1) * _FAN))
