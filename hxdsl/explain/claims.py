"""What is claimed of an instance, and the wire of the circuit that breaks it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.policy import Policy
from hxdsl.bundle.signature import NoFact
from hxdsl.circuit.circuit import FALSE, Circuit, Wire
from hxdsl.circuit.cnf import Cnf
from hxdsl.circuit.diagram import Diagram
from hxdsl.circuit.diagram_forest import compile_wires
from hxdsl.circuit.evaluation import answer_wires, decide, truth
from hxdsl.circuit.program import GroundProgram
from hxdsl.errors import HxError
from hxdsl.explain.facts import is_numeric, parse_fact
from hxdsl.explain.labeling import Labels
from hxdsl.explain.result import Claim
from hxdsl.values import Decision

BATCH_LABELS = 1_000_000  # held at once


def make_claim(bundle: Bundle, policy: Policy, about: str | None, labels: Labels) -> Claim:
    program, name, fact = bundle.program, bundle.plan.output, None
    if about is not None:
        name, fact = parse_fact(about, program, bundle.plan.signature)
    types, rows = program.relations[name].types, decide(program, name, np.array([labels]))[0]
    if fact is not None:
        return Claim("about", name, types, rows, fact=fact)
    if policy.claim != "exactly" and not (len(types) == 1 and is_numeric(types[0])):
        raise HxError(
            f"claim `{policy.claim}` needs an output with one numeric column, "
            f"not {name}({', '.join(types)}); use `exactly`"
        )
    return Claim(policy.claim, name, types, rows, policy.or_none and policy.claim != "exactly")


def assumption_wires(program: GroundProgram, names: Sequence[str]) -> list[Wire]:
    return [program.relations[name].facts.get((), FALSE) for name in names]


def split_assumptions(bundle: Bundle, labels: Labels) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The assumptions that these labels satisfy, and those that they break."""
    program, names = bundle.program, bundle.plan.assumptions
    if not names:
        return (), ()
    holds = truth(program.circuit, np.array([labels]), assumption_wires(program, names))[0]
    kept = tuple(name for name, held in zip(names, holds, strict=True) if held)
    return kept, tuple(name for name in names if name not in kept)


@dataclass(frozen=True, eq=False)
class Goal:
    """A reason rules out every labeling where `breaks` holds; a why-not looks for one."""

    circuit: Circuit
    breaks: Wire  # the claim fails, although `assumed` holds
    assumed: Wire  # the assumptions hold, and the same inputs are absent
    variables: tuple[int, ...]  # those that can matter
    constrained: frozenset[int]  # those that the assumptions read
    choices: tuple[range, ...]  # the labels that each variable may take, if its input is present
    inputs: tuple[int, ...]  # of each variable

    @cached_property
    def cnf(self) -> Cnf:
        return Cnf(self.circuit, [self.breaks])

    def diagram(self, budget: int, pause: Callable[[], None]) -> Diagram | None:
        forest = compile_wires(self.circuit, [self.breaks], [self.assumed], budget, pause)
        return forest.diagram([[self.breaks]]) if forest else None

    @property
    def trial_steps(self) -> int:
        """What evaluating one more labeling costs, in nanoseconds or so."""
        return 10 * len(self.inputs) + (len(self.circuit.operands) + self.circuit.nodes) // 64 + 1

    def breaks_under(self, labels: Sequence[int]) -> bool:
        return bool(truth(self.circuit, np.array([labels]), [self.breaks])[0, 0])

    def breaks_after(self, labels: Sequence[int] | Ints, variables: Ints, targets: Ints) -> Bools:
        """`breaks` in one trial for each row of `variables`, which take that row of `targets`."""
        results, batch = np.empty(len(variables), np.bool_), 1 + BATCH_LABELS // len(labels)
        for first in range(0, len(variables), batch):
            rows = slice(first, first + batch)
            trials = np.tile(labels, (len(variables[rows]), 1))
            np.put_along_axis(trials, variables[rows], targets[rows], axis=1)
            results[rows] = truth(self.circuit, trials, [self.breaks])[:, 0]
        return results

    def breaking_labels(self, labels: Sequence[int], variable: int) -> list[int]:
        """Those of one variable with which `breaks` holds, the others being as in `labels`."""
        targets = np.array(self.choices[variable])[:, None]
        breaks = self.breaks_after(labels, np.full_like(targets, variable), targets)
        found: list[int] = targets[breaks, 0].tolist()
        return found


def make_goal(
    bundle: Bundle,
    claim: Claim,
    wanted: Decision | None,
    assumptions: tuple[str, ...],
    absent: frozenset[int],
) -> Goal:
    """With `wanted`, only that decision counts as breaking the claim."""
    program, variables = bundle.program, bundle.plan.signature.variables
    if wanted is None:
        circuit, kept = _claim_wire(program, claim)
        fails = kept ^ 1
    else:
        answer = answer_wires(program.relations[claim.relation], wanted)
        circuit, fails = program.circuit.with_gate(answer)
    optional = [v for v, variable in enumerate(variables) if variable.labels[-1] is NoFact.ABSENT]
    lengths = [
        circuit.leaf(v, circuit.sizes[v] - 1) ^ (variables[v].input not in absent) for v in optional
    ]
    wires = assumption_wires(program, assumptions)
    constrained = circuit.support(wires)
    circuit, assumed = circuit.with_gate([*wires, *lengths])
    circuit, breaks = circuit.with_gate([assumed, fails])
    circuit, (assumed, breaks) = circuit.pruned([assumed, breaks])
    choices = tuple(range(len(v.labels) - (v.labels[-1] is NoFact.ABSENT)) for v in variables)
    read = circuit.variables_read()
    free = tuple(v for v in read if variables[v].input not in absent and len(choices[v]) > 1)
    inputs = tuple(variable.input for variable in variables)
    return Goal(circuit, breaks, assumed, free, frozenset(constrained), choices, inputs)


def _claim_wire(program: GroundProgram, claim: Claim) -> tuple[Circuit, Wire]:
    circuit, relation = program.circuit, program.relations[claim.relation]
    if claim.fact is not None:
        return circuit, relation.facts.get(claim.fact, FALSE) ^ (not claim.fact_holds)
    bound = claim.bound
    if bound is None:
        return circuit.with_gate(answer_wires(relation, claim.rows))
    past = bound.__gt__ if claim.kind == "at_least" else bound.__lt__
    wires = [wire ^ 1 for row, wire in relation.facts.items() if past(row)]
    if not claim.or_none:
        circuit, empty = circuit.with_gate([wire ^ 1 for wire in relation.facts.values()])
        wires.append(empty ^ 1)
    return circuit.with_gate(wires)
