"""The ground rules as text."""

from collections.abc import Iterator

import numpy as np

from hxdsl.circuit.circuit import FALSE
from hxdsl.circuit.program import GroundProgram, fact_text
from hxdsl.circuit.trace import Role, Trace


def _names(program: GroundProgram, trace: Trace) -> list[str]:
    names = [f"#{number}" for number in range(len(trace.wires))]
    results = np.flatnonzero(trace.roles == Role.RESULT).tolist()
    for number, caption in zip(results, trace.captions, strict=True):
        names[number] = f"#{number}[{caption}]"
    for name, relation in program.relations.items():
        for number, row in zip(trace.numbers[name].tolist(), relation.facts, strict=True):
            names[number] = trace.texts.get(number) or fact_text(name, row, relation.types)
    return names


def ground_rules(program: GroundProgram) -> Iterator[str]:
    """`#7` is a fact that stands for part of a rule, or for the rows of an aggregate."""
    facts = rules = 0
    if trace := program.trace:
        names = _names(program, trace)
        for number in np.flatnonzero(trace.wires != FALSE)[1:].tolist():
            facts += 1
            if trace.roles[number] == Role.INPUT:
                yield f"{names[number]}  // input"
            for rule, premises in trace.bodies(number):
                rules += 1
                body = ", ".join(
                    "not " * (premise & 1) + names[premise // 2] for premise in premises
                )
                place = f"{trace.rules[rule].file}:{trace.rules[rule].line}"
                yield f"{names[number]}{body and ' = '}{body}  // {place}"
    circuit = program.circuit
    yield (
        f"// {facts:,} facts, {rules:,} ground rules, "
        f"{circuit.gates:,} gates with {len(circuit.operands):,} operands"
    )
