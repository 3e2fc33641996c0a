"""Orders of the variables that are worth a try, each bottom level first."""

from collections.abc import Sequence

import numpy as np

from hxdsl.circuit import passes
from hxdsl.circuit.circuit import Circuit, Wire

Order = tuple[int, ...]


def candidate_orders(circuit: Circuit, wires: Sequence[Wire]) -> list[Order]:
    """The circuit's own order suits chains, such as a carry; the declared one suits grids."""
    declared = tuple(range(len(circuit.sizes)))
    met = _depth_first(circuit, wires)
    return list(dict.fromkeys([tuple(dict.fromkeys([*met, *declared])), declared, declared[::-1]]))


def _depth_first(circuit: Circuit, wires: Sequence[Wire]) -> dict[int, None]:
    """Variables as met when the deepest operand is always followed first.

    Those that the rules combine early then lie low and together, and later gates add on top.
    """
    depths = np.zeros(circuit.nodes, dtype=np.int32)
    passes.measure_depths(circuit.steps, circuit.starts, circuit.operands, depths)
    starts, operands, first_gate = circuit.starts.data, circuit.operands.data, circuit.first_gate

    def deepest_last(operands: Sequence[Wire]) -> list[int]:
        return sorted([wire >> 1 for wire in reversed(operands)], key=depths.data.__getitem__)

    met: dict[int, None] = {}
    seen, pending, read = {0}, deepest_last(wires), len(circuit.support(wires))
    while len(met) < read:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            if (gate := node - first_gate) >= 0:
                pending += deepest_last(operands[starts[gate] : starts[gate + 1]])
            else:
                met[circuit.variable_of(node)] = None
    return met
