"""Builds a circuit in which equal gates are shared and impossible ones are FALSE."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

import numpy as np

from hxdsl.circuit.circuit import FALSE, TRUE, Circuit, Wire

_MASK_BITS = 2048  # bounds the memory of a gate


class Builder:
    """Each wire has a mask of the labels that it rules out.

    A variable owns a bit for each label and a guard bit above them, so adding one to its lowest
    bit carries into the guard just when no label is left. Variables that find no room in the
    mask are compared only where their leaves meet in one gate.
    """

    def __init__(self, sizes: Sequence[int]) -> None:
        none = np.zeros(0, np.int32)
        self._base = Circuit(tuple(sizes), np.zeros(1, np.int32), none)
        self._gates: dict[tuple[Wire, ...], Wire] = {}
        self._masks = [0] * (2 * self._base.nodes)
        self._first_gate_wire = len(self._masks)
        self._lowest_bits = self._guard_bits = 0
        tracked = [
            self._track([self.leaf(variable, label) for label in range(size)], exhaustive=True)
            for variable, size in enumerate(sizes)
        ]
        self._all_tracked = all(tracked)

    @classmethod
    def extending(cls, circuit: Circuit) -> "Builder":
        """Adds gates after those of `circuit`, whose wires keep their meaning."""
        builder = cls(circuit.sizes)
        builder._base = circuit
        builder._masks += [0] * (2 * circuit.gates)
        return builder

    def leaf(self, variable: int, label: int) -> Wire:
        return self._base.leaf(variable, label)

    def all_of(self, wires: Iterable[Wire]) -> Wire:
        distinct = set(wires)
        distinct.discard(TRUE)
        if len(distinct) < 2:
            return distinct.pop() if distinct else TRUE
        operands = tuple(sorted(distinct))
        if (known := self._gates.get(operands)) is not None:
            return known
        masks = self._masks
        when_true, when_false = 0, -1
        for wire in operands:
            if wire == FALSE or wire ^ 1 in distinct:
                return FALSE
            when_true |= masks[wire]
            when_false &= masks[wire ^ 1]
        if self._leaves_no_label(when_true) or not (self._all_tracked or self._agree(operands)):
            return FALSE
        gate = self._gates[operands] = len(masks)
        masks += (when_true, when_false)
        return gate

    def any_of(self, wires: Iterable[Wire]) -> Wire:
        return self.all_of([wire ^ 1 for wire in wires]) ^ 1

    def declare_exclusive(self, wires: Sequence[Wire]) -> None:
        """The caller knows that no two of these gates ever hold together."""
        gates = [wire for wire in wires if wire >= self._first_gate_wire]
        if len(gates) > 1:
            self._track(gates, exhaustive=False)

    def excludes(self, first: Wire, second: Wire) -> bool:
        """True only if the two never hold together."""
        if self._leaves_no_label(self._masks[first] | self._masks[second]):
            return True
        return first == second ^ 1 or self.are_siblings(first, second)

    def are_siblings(self, first: Wire, second: Wire) -> bool:
        """Whether the two are different labels of one variable."""
        is_label = all(TRUE < w < self._first_gate_wire and not w & 1 for w in (first, second))
        return (
            is_label and first != second and self._variable_of(first) == self._variable_of(second)
        )

    def first_variable(self, wire: Wire) -> int:
        """A number that is equal for wires that tell the labels of one variable apart."""
        if TRUE < wire < self._first_gate_wire:
            return self._variable_of(wire)
        mask = self._masks[wire]
        return (self._guard_bits & (mask & -mask) - 1).bit_count() if mask else -1

    def finish(self) -> Circuit:
        base = self._base
        ends = accumulate(map(len, self._gates), initial=len(base.operands))
        starts = np.concatenate((base.starts[:-1], np.fromiter(ends, np.int32)))
        added = np.fromiter(chain.from_iterable(self._gates), np.int32)
        return Circuit(base.sizes, starts, np.concatenate((base.operands, added)))

    def _track(self, wires: Sequence[Wire], exhaustive: bool) -> bool:
        lowest = self._guard_bits.bit_length()
        guard = lowest + len(wires) + (not exhaustive)  # one more label for "none of them"
        if guard >= _MASK_BITS or not wires:
            return False
        self._lowest_bits |= 1 << lowest
        self._guard_bits |= 1 << guard
        every_label = (1 << guard) - (1 << lowest)
        for bit, wire in enumerate(wires, lowest):
            self._masks[wire] |= every_label ^ 1 << bit
            self._masks[wire ^ 1] |= 1 << bit
        return True

    def _leaves_no_label(self, mask: int) -> bool:
        return bool(mask + self._lowest_bits & self._guard_bits)

    def _variable_of(self, leaf: Wire) -> int:
        return self._base.variable_of(leaf >> 1)

    def _agree(self, wires: Iterable[Wire]) -> bool:
        """Whether the leaves among distinct wires leave each variable a label."""
        leaves = [wire for wire in wires if TRUE < wire < self._first_gate_wire]
        if len(leaves) < 2:
            return True
        counts = Counter((self._variable_of(leaf), leaf & 1) for leaf in leaves)
        return all(
            count < self._base.sizes[variable] if negated else count == 1
            for (variable, negated), count in counts.items()
        )
