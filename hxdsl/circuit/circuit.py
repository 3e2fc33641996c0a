"""An acyclic Boolean circuit over "variable v has label l"."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TypeAlias

from hxdsl.arrays import Ints32

Wire: TypeAlias = int  # twice a node's number, plus one if negated: `wire ^ 1` negates
FALSE: Wire = 0
TRUE: Wire = 1


@dataclass(frozen=True, eq=False)
class Circuit:
    """Node 0 is false. One leaf for each label of each variable follows, then the AND gates.

    A gate reads earlier nodes only. Exactly one leaf of each variable is true.
    """

    sizes: tuple[int, ...]  # labels of each variable
    starts: Ints32  # gate g reads operands[starts[g] : starts[g + 1]]
    operands: Ints32  # wires

    @cached_property
    def first_leaves(self) -> tuple[int, ...]:
        """The node of each variable's label 0, and last that of the first gate."""
        return tuple(accumulate(self.sizes, initial=1))

    @property
    def first_gate(self) -> int:
        return self.first_leaves[-1]

    @property
    def gates(self) -> int:
        return len(self.starts) - 1

    @property
    def nodes(self) -> int:
        return self.first_gate + self.gates

    def leaf(self, variable: int, label: int) -> Wire:
        return 2 * (self.first_leaves[variable] + label)
