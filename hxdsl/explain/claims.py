"""What is claimed of an instance, and the wire of the circuit that breaks it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.policy import Policy
from hxdsl.bundle.signature import NoFact
from hxdsl.circuit.circuit import FALSE, Circuit, Wire
from hxdsl.circuit.evaluation import answer_wires, decide, truth
from hxdsl.circuit.program import GroundProgram
from hxdsl.errors import HxError
from hxdsl.explain.facts import is_numeric, parse_decision, parse_fact, require_named_symbols
from hxdsl.explain.question import Question
from hxdsl.explain.result import Claim
from hxdsl.explain.symbolic.goal import Goal, Labels
from hxdsl.values import Decision, Row


@dataclass(frozen=True, slots=True)
class Topic:
    """A question set against the rules, before any instance."""

    relation: str
    fact: Row | None = None  # of `about`
    wanted: Decision | None = None  # of `to`


def make_topic(bundle: Bundle, policy: Policy, question: Question) -> Topic:
    program, signature, name = bundle.program, bundle.plan.signature, bundle.plan.output
    if question.about is not None:
        return Topic(*parse_fact(question.about, program, signature))
    types = program.relations[name].types
    if policy.claim != "exactly" and not (len(types) == 1 and is_numeric(types[0])):
        raise HxError(
            f"claim `{policy.claim}` needs an output with one numeric column, "
            f"not {name}({', '.join(types)}); use `exactly`"
        )
    if question.to is None:
        return Topic(name)
    wanted = parse_decision(question.to, program.relations[name])
    require_named_symbols(program, signature, name, wanted, "the decision in `to`")
    return Topic(name, wanted=wanted)


def make_claim(program: GroundProgram, policy: Policy, topic: Topic, labels: Labels) -> Claim:
    name = topic.relation
    types, rows = program.relations[name].types, decide(program, name, np.array([labels]))[0]
    if topic.fact is not None:
        return Claim("about", name, types, rows, fact=topic.fact)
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
    constrained = circuit.support(wires) if wires else ()
    circuit, assumed = circuit.with_gate([*wires, *lengths])
    circuit, breaks = circuit.with_gate([assumed, fails])
    circuit, (assumed, breaks) = circuit.pruned([assumed, breaks])
    choices = tuple(range(len(v.labels) - (v.labels[-1] is NoFact.ABSENT)) for v in variables)
    read = circuit.support([breaks])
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
