"""An acyclic Boolean circuit over "variable v has label l"."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import TypeAlias

import numpy as np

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

    def cone(self, wires: Iterable[Wire]) -> dict[int, list[Wire]]:
        """The gates that the wires depend on, each with its operands, earliest first."""
        first_gate, starts, operands = self.first_gate, self.starts.data, self.operands.data
        gates: dict[int, list[Wire]] = {}
        pending = list(wires)
        while pending:
            node = pending.pop() >> 1
            if node >= first_gate and node not in gates:
                at = node - first_gate
                gates[node] = operands[starts[at] : starts[at + 1]].tolist()
                pending += gates[node]
        return dict(sorted(gates.items()))

    def variable_of(self, leaf: int) -> int:
        """The variable of a leaf, given by its node's number."""
        return bisect_right(self.first_leaves, leaf) - 1

    def support(self, wires: Sequence[Wire]) -> set[int]:
        """The variables that the wires depend on."""
        circuit, joined = self.with_gate(wires)
        return set(circuit.pruned([joined])[0].variables_read())

    def variables_read(self) -> list[int]:
        """Those that any gate reads."""
        leaves = self.operands[(self.operands > TRUE) & (self.operands < 2 * self.first_gate)] >> 1
        variables: list[int] = (np.searchsorted(self.first_leaves, leaves, "right") - 1).tolist()
        return sorted(set(variables))

    def pruned(self, wires: Sequence[Wire]) -> tuple["Circuit", list[Wire]]:
        """A circuit with only the gates that the wires depend on, and those wires in it."""
        gates = self.cone(wires)
        numbers = np.arange(self.nodes, dtype=np.int32)
        numbers[list(gates)] = np.arange(len(gates)) + self.first_gate
        starts = np.fromiter(accumulate(map(len, gates.values()), initial=0), dtype=np.int32)
        old = np.fromiter(chain(chain.from_iterable(gates.values()), wires), dtype=np.int32)
        new = 2 * numbers[old >> 1] + (old & 1)
        return Circuit(self.sizes, starts, new[: starts[-1]]), new[starts[-1] :].tolist()

    def with_gate(self, operands: Sequence[Wire]) -> tuple["Circuit", Wire]:
        """This circuit with one more gate, and that gate's wire."""
        starts = np.append(self.starts, np.int32(len(self.operands) + len(operands)))
        longer = np.append(self.operands, np.array(operands, dtype=np.int32))
        return Circuit(self.sizes, starts, longer), 2 * self.nodes
