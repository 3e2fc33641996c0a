"""Orders of the variables that are worth a try, each bottom level first."""

from collections.abc import Mapping, Sequence

from hxdsl.circuit.circuit import Circuit, Wire

Order = tuple[int, ...]


def candidate_orders(
    circuit: Circuit, gates: Mapping[int, list[Wire]], wires: Sequence[Wire]
) -> list[Order]:
    """The circuit's own order suits chains, such as a carry; the declared one suits grids."""
    declared = tuple(range(len(circuit.sizes)))
    met = _depth_first(circuit, gates, wires)
    return list(dict.fromkeys([tuple(dict.fromkeys([*met, *declared])), declared, declared[::-1]]))


def _depth_first(
    circuit: Circuit, gates: Mapping[int, list[Wire]], wires: Sequence[Wire]
) -> list[int]:
    """Variables as met when the deepest operand is always followed first.

    Those that the rules combine early then lie low and together, and later gates add on top.
    """
    depths = [0] * circuit.nodes
    for gate, operands in gates.items():
        depths[gate] = 1 + max([depths[wire >> 1] for wire in operands], default=0)

    def deepest_last(operands: Sequence[Wire]) -> list[int]:
        return sorted([wire >> 1 for wire in reversed(operands)], key=depths.__getitem__)

    met, seen, pending = [], {0}, deepest_last(wires)
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            if node in gates:
                pending += deepest_last(gates[node])
            else:
                met.append(circuit.variable_of(node))
    return met
