"""The circuit's wires under many labelings at once."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.circuit import passes
from hxdsl.circuit.circuit import FALSE, Circuit, Wire
from hxdsl.circuit.program import GroundProgram, Relation
from hxdsl.values import Decision

Wires = Sequence[Wire] | Ints


def truth(circuit: Circuit, labels: Ints, wires: Wires) -> Bools:
    """Labels (batch, variables), as positions -> (batch, wires)."""
    none = np.empty((len(labels), 0), dtype=np.int64)
    return _run(circuit, none.ravel(), none, _leaves(circuit, slice(None), labels), wires)


def truth_after(
    circuit: Circuit, labels: Ints, variables: Ints, targets: Ints, wire: Wire
) -> Bools:
    """A wire in one trial for each row of `variables`, which then take that row of `targets`."""
    usual, gained = _leaves(circuit, slice(None), labels), _leaves(circuit, variables, targets)
    return _run(circuit, usual, np.ascontiguousarray(usual[variables]), gained, [wire])[:, 0]


def warm_up(circuit: Circuit, evaluations: float) -> None:
    """Load now the kernels that so many evaluations would call for, so that no clock pays."""
    passes.evaluate.expect(evaluations * circuit.steps)
    passes.mark_operands.expect(evaluations * circuit.steps / 10)
    toy, wire = Circuit((), np.zeros(1, np.int32), np.zeros(0, np.int32)).with_gate([])
    truth(toy, np.zeros((1, 0), np.int64), [wire])
    toy.reach([wire])


def decide(program: GroundProgram, relation: str, labels: Ints) -> list[Decision]:
    """The content of a relation under each labeling."""
    facts = program.relations[relation].facts
    rows = list(facts)
    holds = truth(program.circuit, labels, list(facts.values()))
    lines, places = np.nonzero(holds)
    found = [rows[at] for at in places.tolist()]
    ends = lines.searchsorted(np.arange(len(holds) + 1)).tolist()
    return [tuple(found[start:end]) for start, end in pairwise(ends)]


def answer_wires(relation: Relation, decision: Decision) -> list[Wire]:
    """Wires that all hold just when the relation is `decision`, its own rows first."""
    rows = set(decision)
    if not rows <= relation.facts.keys():
        return [FALSE]
    others = [wire ^ 1 for row, wire in relation.facts.items() if row not in rows]
    return [relation.facts[row] for row in decision] + others


def _leaves(circuit: Circuit, variables: Ints | slice, labels: Ints) -> Ints:
    first, end = circuit.leaf_starts[:-1][variables], circuit.leaf_starts[1:][variables]
    leaves = np.ascontiguousarray(labels + first, dtype=np.int64)
    if ((leaves < first) | (leaves >= end)).any():
        raise IndexError("a label lies outside its variable")
    return leaves


def _run(circuit: Circuit, usual: Ints, lost: Ints, gained: Ints, wires: Wires) -> Bools:
    wanted = np.array(wires, dtype=np.int64)
    result = np.empty((len(gained), len(wanted)), dtype=np.bool_)
    words = np.empty(2 * circuit.nodes, dtype=np.int64)
    steps = ceil(len(gained) / passes.LANES) * circuit.steps + 2 * gained.size + result.size
    passes.evaluate(
        steps, circuit.starts, circuit.operands, usual, lost, gained, wanted, words, result
    )
    return result
