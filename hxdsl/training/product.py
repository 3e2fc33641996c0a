"""Approximate probabilities for rules too large for a diagram: gates multiply their operands.

That treats a gate's operands as independent. Those that read one variable alone are merged first,
so the labels of an input stay exclusive where they meet directly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np

from hxdsl.arrays import Floats, Ints, Ints32
from hxdsl.circuit.circuit import Circuit, Wire
from hxdsl.jit import kernel

_TINY = 1e-150


class Gates:
    """The cone of some wires. Node 0 is false; sets of one variable's labels follow, then gates."""

    def __init__(self, circuit: Circuit, wires: Sequence[Wire]) -> None:
        self._sets: dict[int, tuple[int, int]] = {  # node -> its variable and a bit for each label
            circuit.leaf(variable, label) // 2: (variable, 1 << label)
            for variable, size in enumerate(circuit.sizes)
            for label in range(size)
        }
        gates = self._merge(circuit.cone(wires))
        mentioned = chain((self._term(wire) for wire in wires), *gates.values())
        atoms = list(dict.fromkeys(term for term in mentioned if isinstance(term, tuple)))
        self._numbers = {key: number for number, key in enumerate([0, *atoms, *gates])}
        operands = [[self._renumber(term) for term in terms] for terms in gates.values()]
        self.arrays = (
            np.array([variable for variable, _ in atoms], np.int32),
            *_ragged([[~mask >> at & 1 for at in range(circuit.sizes[v])] for v, mask in atoms]),
            *_ragged(operands),
        )
        self._wires = {wire: self._renumber(self._term(wire)) for wire in wires}

    def formula(self, conjunctions: Sequence[Sequence[Wire]]) -> "Product":
        roots = [[self._wires[w] if w in self._wires else self._wires[w ^ 1] ^ 1 for w in wires]
                 for wires in conjunctions]  # fmt: skip
        return Product(self, *_ragged(roots))

    def _merge(self, cone: dict[int, list[Wire]]) -> dict[int, list[Wire | tuple[int, int]]]:
        """The operands of each gate that reads several variables."""
        gates: dict[int, list[Wire | tuple[int, int]]] = {}
        for node, operands in cone.items():
            masks: dict[int, int] = {}
            others: list[Wire] = []
            for term in map(self._term, operands):
                if isinstance(term, tuple):
                    masks[term[0]] = masks.get(term[0], -1) & term[1]
                else:
                    others.append(term)
            if len(masks) == 1 and not others:
                self._sets[node] = masks.popitem()
            else:
                gates[node] = [*masks.items(), *others]
        return gates

    def _term(self, wire: Wire) -> Wire | tuple[int, int]:
        if wire // 2 not in self._sets:
            return wire
        variable, mask = self._sets[wire // 2]
        return variable, ~mask if wire & 1 else mask

    def _renumber(self, term: Wire | tuple[int, int]) -> Wire:
        if isinstance(term, tuple):
            return 2 * self._numbers[term]
        return 2 * self._numbers[term // 2] + (term & 1)


def _ragged(lists: Sequence[Sequence[int]]) -> tuple[Ints32, Ints32]:
    starts = np.array(list(accumulate(map(len, lists), initial=0)), np.int32)
    return starts, np.array(list(chain(*lists)), np.int32)


@dataclass(frozen=True, slots=True, eq=False)
class Product:
    gates: Gates
    starts: Ints32  # root r is the AND of wires[starts[r] : starts[r + 1]]
    wires: Ints32

    @property
    def size(self) -> int:
        return len(self.wires)

    def sweep(
        self, bounds: Ints, log_p: Floats, samples: Ints, seeds: Floats, out: Floats, slopes: Floats
    ) -> None:
        """See `Formula.sweep`."""
        _sweep(
            *self.gates.arrays, self.starts, self.wires, bounds, log_p, samples, seeds, out, slopes
        )


@kernel(error_model="numpy")
def _sweep(
    variables: Ints32,
    set_starts: Ints32,
    outside: Ints32,
    starts: Ints32,
    operands: Ints32,
    root_starts: Ints32,
    root_wires: Ints32,
    bounds: Ints,
    log_p: Floats,
    samples: Ints,
    seeds: Floats,
    out: Floats,
    slopes: Floats,
) -> None:
    """`value[wire]` is a wire's probability; `log[wire]` is kept only where that is tiny.

    `pull[wire]` is the gradient by its log-odds. A gate's log-odds move with an operand's by
    P(operand false) / P(gate false), which is at most 1.
    """
    first_gate = 1 + len(variables)
    wires = 2 * (first_gate + len(starts) - 1)
    value, log, pull = np.zeros(wires), np.zeros(wires), np.zeros(wires)
    value[1], log[0] = 1.0, -np.inf
    p = np.empty(log_p.shape[1])
    for sample in samples:
        logs, slope = log_p[sample], slopes[sample]
        for leaf in range(len(p)):
            p[leaf] = np.exp(logs[leaf])
        for atom, variable in enumerate(variables):
            first, shift = 2 * atom + 2, bounds[variable] - set_starts[atom]
            value[first] = value[first + 1] = 0.0
            for at in range(set_starts[atom], set_starts[atom + 1]):
                value[first + outside[at]] += p[at + shift]
            if min(value[first], value[first + 1]) <= _TINY:
                log[first] = log[first + 1] = -np.inf
                for at in range(set_starts[atom], set_starts[atom + 1]):
                    wire = first + outside[at]
                    log[wire] = np.logaddexp(log[wire], logs[at + shift])
        for gate in range(len(starts) - 1):
            wire, true, false = 2 * (first_gate + gate), 1.0, 0.0
            for at in range(starts[gate], starts[gate + 1]):
                false += true * value[operands[at] ^ 1]  # never 1 - true, which would cancel
                true *= value[operands[at]]
            value[wire], value[wire + 1] = true, false
            if true <= _TINY:
                log[wire] = 0.0
                for at in range(starts[gate], starts[gate + 1]):
                    log[wire] += _log(value, log, operands[at])
            if false <= _TINY:
                log[wire + 1] = -np.inf
                for at in range(starts[gate], starts[gate + 1]):
                    log[wire + 1] = np.logaddexp(log[wire + 1], _log(value, log, operands[at] ^ 1))
        pull[:] = 0.0
        for root in range(len(root_starts) - 1):
            out[sample, root] = 0.0
            for at in range(root_starts[root], root_starts[root + 1]):
                out[sample, root] += _log(value, log, root_wires[at])
                if len(seeds):
                    pull[root_wires[at]] += seeds[sample, root] * value[root_wires[at] ^ 1]
        if len(seeds) == 0:
            continue

        for gate in range(len(starts) - 2, -1, -1):
            denied = 2 * (first_gate + gate) + 1
            force = pull[denied - 1] - pull[denied]
            if value[denied] > _TINY:
                force /= value[denied]
                for at in range(starts[gate], starts[gate + 1]):
                    pull[operands[at]] += force * value[operands[at] ^ 1]
            elif log[denied] > -np.inf:
                for at in range(starts[gate], starts[gate + 1]):
                    share = np.exp(_log(value, log, operands[at] ^ 1) - log[denied])
                    pull[operands[at]] += force * share
        for atom, variable in enumerate(variables):
            first, shift = 2 * atom + 2, bounds[variable] - set_starts[atom]
            for at in range(set_starts[atom], set_starts[atom + 1]):
                wire = first + outside[at]
                force = pull[wire] - pull[wire ^ 1]
                if value[wire] > _TINY:
                    slope[at + shift] += force * p[at + shift] / value[wire]
                elif log[wire] > -np.inf:
                    slope[at + shift] += force * np.exp(logs[at + shift] - log[wire])


@kernel(inline="always")
def _log(value: Floats, log: Floats, wire: int) -> float:
    return float(np.log(value[wire]) if value[wire] > _TINY else log[wire])
