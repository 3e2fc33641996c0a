"""Product gates evaluated forward and backward, safe against underflow."""

from dataclasses import dataclass

import numpy as np

from hxdsl.arrays import Floats, Ints, Ints32
from hxdsl.jit import kernel

_TINY = 1e-150


@dataclass(frozen=True, slots=True, eq=False)
class Product:
    gates: tuple[Ints32, Ints32, Ints32, Ints32, Ints32]  # as `_sweep` takes them
    starts: Ints32  # root r is the AND of wires[starts[r] : starts[r + 1]]
    wires: Ints32

    @property
    def size(self) -> int:
        return len(self.wires)

    def sweep(
        self, bounds: Ints, log_p: Floats, samples: Ints, seeds: Floats, out: Floats, slopes: Floats
    ) -> None:
        """See `Formula.sweep`."""
        _sweep(*self.gates, self.starts, self.wires, bounds, log_p, samples, seeds, out, slopes)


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
    """`value[wire]` is a wire's probability; `log[wire]` is kept only where that is tiny.

    `pull[wire]` is the gradient by its log-odds. A gate's log-odds move with an operand's by
    P(operand false) / P(gate false), which is at most 1.
    """
    first_gate = 1 + len(variables)
    wires = 2 * (first_gate + len(starts) - 1)
    value, log, pull = np.zeros(wires), np.zeros(wires), np.zeros(wires)
    value[1], log[0] = 1.0, -np.inf
    p, light = np.empty(log_p.shape[1]), np.empty(log_p.shape[1], np.int64)
    for sample in samples:
        logs, slope = log_p[sample], slopes[sample]
        for leaf in range(len(p)):
            p[leaf] = np.exp(logs[leaf])
        for atom, variable in enumerate(variables):
            own = members[set_starts[atom] : set_starts[atom + 1]]
            negated, count = _lighter(own, bounds[variable], bounds[variable + 1], p, light)
            wire = 2 * atom + 2 + negated
            value[wire], log[wire] = 0.0, -np.inf
            for at in range(count):
                value[wire] += p[light[at]]
            value[wire ^ 1] = 1.0 - value[wire]
            for at in range(count if value[wire] <= _TINY else 0):
                log[wire] = np.logaddexp(log[wire], logs[light[at]])
        for gate in range(len(starts) - 1):
            wire, true, false = 2 * (first_gate + gate), 1.0, 0.0
            for at in range(starts[gate], starts[gate + 1]):
                operand = operands[np.uint32(at)]  # unsigned, to spare the test for a negative one
                false += true * value[np.uint32(operand ^ 1)]  # never 1 - true, which would cancel
                true *= value[np.uint32(operand)]
            value[wire], value[wire + 1] = true, false
            if true <= _TINY:
                log[wire] = _log_of_all(value, log, operands[starts[gate] : starts[gate + 1]])
            if false <= _TINY:
                log[wire + 1] = -np.inf
                for at in range(starts[gate], starts[gate + 1]):
                    log[wire + 1] = np.logaddexp(log[wire + 1], _log(value, log, operands[at] ^ 1))
        pull[:] = 0.0
        for root in range(len(root_starts) - 1):
            own = root_wires[root_starts[root] : root_starts[root + 1]]
            out[sample, root] = _log_of_all(value, log, own)
            for at in range(len(own) if len(seeds) else 0):
                pull[own[at]] += seeds[sample, root] * value[own[at] ^ 1]
        if len(seeds) == 0:
            continue

        for gate in range(len(starts) - 2, -1, -1):
            denied = 2 * (first_gate + gate) + 1
            force = pull[denied - 1] - pull[denied]
            if value[denied] > _TINY:
                force /= value[denied]
                for at in range(starts[gate], starts[gate + 1]):
                    operand = operands[np.uint32(at)]
                    pull[np.uint32(operand)] += force * value[np.uint32(operand ^ 1)]
            elif log[denied] > -np.inf:
                for at in range(starts[gate], starts[gate + 1]):
                    share = np.exp(_log(value, log, operands[at] ^ 1) - log[denied])
                    pull[operands[at]] += force * share
        for atom, variable in enumerate(variables):
            own = members[set_starts[atom] : set_starts[atom + 1]]
            negated, count = _lighter(own, bounds[variable], bounds[variable + 1], p, light)
            wire = 2 * atom + 2 + negated
            force = (pull[wire] - pull[wire ^ 1]) / value[wire ^ 1]
            for at in range(count):
                if value[wire] > _TINY:
                    slope[light[at]] += force * p[light[at]] / value[wire]
                elif log[wire] > -np.inf:
                    slope[light[at]] += force * np.exp(logs[light[at]] - log[wire])


@kernel(inline="always")
def _lighter(labels: Ints32, first: int, end: int, p: Floats, light: Ints) -> tuple[int, int]:
    """Write to `light` the leaves of the less likely of an atom and its negation.

    One minus their sum is exact enough, which the reverse is not. Gives which of the two it is,
    and the number of leaves.
    """
    total = 0.0
    for at in range(len(labels)):
        light[at] = first + labels[at]
        total += p[light[at]]
    if total <= 0.5:
        return 0, len(labels)
    count = at = 0
    for leaf in range(first, end):
        if at < len(labels) and first + labels[at] == leaf:
            at += 1
        else:
            light[count] = leaf
            count += 1
    return 1, count


@kernel(inline="always")
def _log_of_all(value: Floats, log: Floats, wires: Ints32) -> float:
    """Logarithms are slow, so one is taken only when the product is about to underflow."""
    total, product = 0.0, 1.0
    for wire in wires:
        if value[wire] <= _TINY:
            total += log[wire]
        elif (product := product * value[wire]) <= _TINY:
            total, product = total + np.log(product), 1.0
    return float(total + np.log(product))


@kernel(inline="always")
def _log(value: Floats, log: Floats, wire: int) -> float:
    return float(np.log(value[wire]) if value[wire] > _TINY else log[wire])
