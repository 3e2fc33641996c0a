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

_NEAR_ZERO = -1e-12  # above this log-probability, 1 - p is summed from the operands' own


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
            *_ragged([[mask >> at & 1 for at in range(circuit.sizes[v])] for v, mask in atoms]),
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
    members: Ints32,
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
    """`log[wire]` is a wire's log-probability, and `pull[wire]` the gradient by its log-odds.

    A gate's log-odds move with an operand's by P(operand false) / P(gate false), at most 1.
    """
    first_gate = 1 + len(variables)
    log = np.zeros(2 * (first_gate + len(starts) - 1))
    pull = np.zeros(len(log))
    log[0] = -np.inf
    for sample in samples:
        logs, slope = log_p[sample], slopes[sample]
        for atom, variable in enumerate(variables):
            log[2 * atom + 2] = log[2 * atom + 3] = -np.inf
            for label in range(set_starts[atom + 1] - set_starts[atom]):
                wire = 2 * atom + 3 - members[set_starts[atom] + label]
                log[wire] = np.logaddexp(log[wire], logs[bounds[variable] + label])
        for gate in range(len(starts) - 1):
            true, false = 0.0, -np.inf
            for at in range(starts[gate], starts[gate + 1]):
                true += log[operands[at]]
            if true < _NEAR_ZERO:
                false = np.log1p(-np.exp(true)) if true < -0.7 else np.log(-np.expm1(true))
            else:
                for at in range(starts[gate], starts[gate + 1]):
                    false = np.logaddexp(false, log[operands[at] ^ 1])
            log[2 * (first_gate + gate)], log[2 * (first_gate + gate) + 1] = true, false
        pull[:] = 0.0
        for root in range(len(root_starts) - 1):
            out[sample, root] = 0.0
            for at in range(root_starts[root], root_starts[root + 1]):
                out[sample, root] += log[root_wires[at]]
                if len(seeds):
                    pull[root_wires[at]] += seeds[sample, root] * np.exp(log[root_wires[at] ^ 1])
        if len(seeds) == 0:
            continue

        for gate in range(len(starts) - 2, -1, -1):
            wire = 2 * (first_gate + gate)
            force = pull[wire] - pull[wire + 1]
            if force != 0.0 and log[wire + 1] > -np.inf:
                for at in range(starts[gate], starts[gate + 1]):
                    pull[operands[at]] += force * np.exp(log[operands[at] ^ 1] - log[wire + 1])
        for atom, variable in enumerate(variables):
            force = pull[2 * atom + 2] - pull[2 * atom + 3]
            if force != 0.0 and min(log[2 * atom + 2], log[2 * atom + 3]) > -np.inf:
                for label in range(set_starts[atom + 1] - set_starts[atom]):
                    inside, leaf = members[set_starts[atom] + label], bounds[variable] + label
                    share = np.exp(logs[leaf] - log[2 * atom + 3 - inside])
                    slope[leaf] += force * share if inside else -force * share
