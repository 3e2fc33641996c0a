"""The derivations behind a claim, led through the inputs of its reason."""

from collections.abc import Collection, Iterable

import numpy as np

from hxdsl.arrays import Ints
from hxdsl.circuit.derivation import Derivation, derive
from hxdsl.circuit.evaluation import truth
from hxdsl.circuit.program import GroundProgram
from hxdsl.explain.case import Case
from hxdsl.explain.result import InputReason

MOST_TREES = 16
TRIALS = 16


def derivations(case: Case, reasons: Iterable[InputReason]) -> tuple[Derivation, ...]:
    """Of the fact or the rows claimed. For an empty relation, why its few rows do not hold."""
    program, claim = case.bundle.program, case.claim
    rows = claim.rows[:MOST_TREES] if claim.fact is None else (claim.fact,)
    facts = program.relations[claim.relation].facts
    if not rows and len(facts) <= MOST_TREES:
        rows = tuple(facts)
    wires = np.arange(2 * program.circuit.nodes)
    values = truth(program.circuit, np.array([case.labels]), wires)[0]
    selected = {case.input(each.input).variables[head] for each in reasons for head in each.heads}
    doubts = _doubts(program, case, selected) if selected else None
    return tuple(derive(program, values, claim.relation, row, doubts=doubts) for row in rows)


def _doubts(program: GroundProgram, case: Case, selected: Collection[int]) -> Ints | None:
    """For each fact, how often it flips when the variables outside the reason take other labels."""
    if program.trace is None:
        return None
    trials, rng = np.tile(case.labels, (TRIALS + 1, 1)), np.random.default_rng(0)
    circuit, wires = program.circuit, program.trace.wires.astype(np.int64)
    for variable, choices in enumerate(case.goal.choices):
        if variable not in selected and case.labels[variable] in choices:
            trials[1:, variable] = rng.integers(len(choices), size=TRIALS)
    holds = truth(circuit, trials, wires)
    # The trials can miss one label of many, so each input outside the reason counts once more.
    variables = circuit.leaf_starts.searchsorted(wires // 2, "right") - 1
    outside = np.isin(variables, [v for v in range(len(circuit.sizes)) if v not in selected])
    doubts: Ints = (holds[1:] != holds[0]).sum(axis=0) + outside
    return doubts
