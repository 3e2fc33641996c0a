"""An acyclic Boolean circuit over "variable v has label l"."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np

from hxdsl.arrays import Bools, Ints, Ints32
from hxdsl.circuit import passes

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

    @cached_property
    def leaf_starts(self) -> Ints:
        """The same as an array."""
        return np.array(self.first_leaves, dtype=np.int64)

    @property
    def first_gate(self) -> int:
        return self.first_leaves[-1]

    @property
    def gates(self) -> int:
        return len(self.starts) - 1

    @property
    def nodes(self) -> int:
        return self.first_gate + self.gates

    @property
    def steps(self) -> int:
        """Of one pass over it."""
        return 3 * self.nodes + len(self.operands)

    def leaf(self, variable: int, label: int) -> Wire:
        return 2 * (self.first_leaves[variable] + label)

    def variable_of(self, leaf: int) -> int:
        """The variable of a leaf, given by its node's number."""
        return bisect_right(self.first_leaves, leaf) - 1

    def reach(self, wires: Iterable[Wire]) -> Bools:
        """For each node, whether the wires depend on it."""
        marked = np.zeros(self.nodes, dtype=np.bool_)
        marked[np.fromiter(wires, np.int64) >> 1] = True
        if marked[self.first_gate :].any():
            passes.mark_operands(self.steps, self.starts, self.operands, marked)
        return marked

    def support(self, wires: Iterable[Wire]) -> list[int]:
        """The variables that the wires depend on, ascending."""
        leaves = np.flatnonzero(self.reach(wires)[1 : self.first_gate]) + 1
        return sorted(set((self.leaf_starts.searchsorted(leaves, "right") - 1).tolist()))

    def part(self, wires: Iterable[Wire]) -> tuple[Ints, Ints32, Ints32]:
        """The nodes of the gates that the wires depend on, with their `starts` and `operands`."""
        kept, widths = self.reach(wires)[self.first_gate :], np.diff(self.starts)
        starts = np.concatenate([[0], widths[kept].cumsum()]).astype(np.int32)
        return np.flatnonzero(kept) + self.first_gate, starts, self.operands[kept.repeat(widths)]

    def cone(self, wires: Iterable[Wire]) -> dict[int, list[Wire]]:
        """The same gates, each with its operands, earliest first."""
        gates, starts, operands = (array.tolist() for array in self.part(wires))
        return {gate: operands[a:b] for gate, (a, b) in zip(gates, pairwise(starts), strict=True)}

    def pruned(self, wires: Sequence[Wire]) -> tuple["Circuit", list[Wire]]:
        """A circuit with only the gates that the wires depend on, and those wires in it."""
        gates, starts, operands = self.part(wires)
        numbers = np.arange(self.nodes, dtype=np.int32)
        numbers[gates] = np.arange(len(gates)) + self.first_gate
        old = np.append(operands, np.array(wires, dtype=np.int32))
        new = 2 * numbers[old >> 1] + (old & 1)
        return Circuit(self.sizes, starts, new[: starts[-1]]), new[starts[-1] :].tolist()

    def with_gate(self, operands: Sequence[Wire]) -> tuple["Circuit", Wire]:
        """This circuit with one more gate, and that gate's wire."""
        starts = np.append(self.starts, np.int32(len(self.operands) + len(operands)))
        longer = np.append(self.operands, np.array(operands, dtype=np.int32))
        return Circuit(self.sizes, starts, longer), 2 * self.nodes
