"""The circuit's wires under many labelings at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hxdsl.arrays import Bools, Ints, Ints32
from hxdsl.circuit.circuit import FALSE, Circuit, Wire
from hxdsl.circuit.program import GroundProgram, Relation
from hxdsl.jit import kernel
from hxdsl.values import Decision


def truth(circuit: Circuit, labels: Ints, wires: Sequence[Wire] | Ints) -> Bools:
    """Labels (batch, variables), as positions -> (batch, wires)."""
    wanted = np.array(wires, dtype=np.int64)
    first_leaves = np.array(circuit.first_leaves)
    leaves = np.ascontiguousarray(labels + first_leaves[:-1], dtype=np.int64)
    if ((leaves < first_leaves[:-1]) | (leaves >= first_leaves[1:])).any():
        raise IndexError("a label lies outside its variable")
    result = np.empty((len(leaves), len(wanted)), dtype=np.bool_)
    words = np.empty(2 * circuit.nodes, dtype=np.int64)
    _evaluate(circuit.starts, circuit.operands, leaves, wanted, words, result)
    return result


def decide(program: GroundProgram, relation: str, labels: Ints) -> list[Decision]:
    """The content of a relation under each labeling."""
    facts = program.relations[relation].facts
    rows = list(facts)
    holds = truth(program.circuit, labels, list(facts.values()))
    return [tuple(rows[at] for at in np.flatnonzero(line).tolist()) for line in holds]


def answer_wires(relation: Relation, decision: Decision) -> list[Wire]:
    """Wires that all hold just when the relation is `decision`, its own rows first."""
    rows = set(decision)
    if not rows <= relation.facts.keys():
        return [FALSE]
    others = [wire ^ 1 for row, wire in relation.facts.items() if row not in rows]
    return [relation.facts[row] for row in decision] + others


@kernel()
def _evaluate(
    starts: Ints32,
    operands: Ints32,
    leaves: Ints,
    wires: Ints,
    words: NDArray[np.int64],
    result: Bools,
) -> None:
    """`words[wire]` holds the wire under 64 labelings, one a bit."""
    first_gate = len(words) // 2 - (len(starts) - 1)
    for first in range(0, len(leaves), 64):
        count = min(64, len(leaves) - first)
        for node in range(first_gate):
            words[2 * node] = 0
        for bit in range(count):
            for leaf in leaves[first + bit]:
                words[2 * leaf] |= 1 << bit
        for node in range(first_gate):
            words[2 * node + 1] = ~words[2 * node]
        for gate in range(len(starts) - 1):
            word = -1
            for at in range(starts[gate], starts[gate + 1]):
                word &= words[operands[at]]
            words[2 * (first_gate + gate)] = word
            words[2 * (first_gate + gate) + 1] = ~word
        for bit in range(count):
            for at in range(len(wires)):
                result[first + bit, at] = (words[wires[at]] >> bit) & 1
