"""Rules as text in, relations out."""

from itertools import product

import numpy as np
import pytest

from hxdsl.circuit.program import InputFact
from hxdsl.errors import Source, SourceError, Span
from hxdsl.logic.checker import InputRelation, check
from hxdsl.logic.grounder import evaluate, ground
from hxdsl.syntax.scallop.parser import parse_scallop

TYPE_OF = {bool: "bool", int: "i32", float: "f64", str: "String"}


def parsed(text):
    return parse_scallop(Source("rules.scl", text))


def run(text):
    return evaluate(check(parsed(text), crisp=False))


def mistakes(text, **options):
    """The line, column and message of each."""
    with pytest.raises(SourceError) as raised:
        evaluate(check(parsed(text), **({"crisp": False} | options)))
    return [(d.span.line, d.span.column, d.message) for d in raised.value.diagnostics]


def facts_of(inputs):
    """`inputs` maps a name to its shape and labels. A label of None gives no fact."""
    sizes, facts = [], []
    for name, (shape, labels) in inputs.items():
        for index in product(*map(range, shape)):
            facts += [
                InputFact(name, (*index, label), len(sizes), position)
                for position, label in enumerate(labels)
                if label is not None
            ]
            sizes.append(len(labels))
    return sizes, facts


def checked(text, inputs, needed=()):
    span = Span(Source("model.hx", ""), 1, 1)
    relations = [
        InputRelation(name, ("i32",) * len(shape) + (TYPE_OF[type(labels[0])],), span)
        for name, (shape, labels) in inputs.items()
    ]
    return check(parsed(text), relations, crisp=True, needed=needed)


def grounded(text, **inputs):
    return ground(checked(text, inputs), *facts_of(inputs))


def every_labeling(program):
    return np.array(list(product(*map(range, program.circuit.sizes))), dtype=np.int64)


def wire_values(circuit, labelings):
    """(wires, labelings), straight from the definition of a circuit."""
    labelings = np.asarray(labelings)
    values = np.zeros((2 * circuit.nodes, len(labelings)), dtype=bool)
    values[2 * (labelings + circuit.first_leaves[:-1]).T, np.arange(len(labelings))] = True
    values[1 : 2 * circuit.first_gate : 2] = ~values[: 2 * circuit.first_gate : 2]
    for gate in range(circuit.gates):
        wire = 2 * (circuit.first_gate + gate)
        values[wire] = values[
            circuit.operands[circuit.starts[gate] : circuit.starts[gate + 1]]
        ].all(0)
        values[wire + 1] = ~values[wire]
    return values


def contents(program, relation, labelings):
    """The set of rows under each labeling."""
    facts = program.relations[relation].facts
    rows, holds = list(facts), wire_values(program.circuit, labelings)[list(facts.values())]
    return [{rows[at] for at in np.flatnonzero(column)} for column in holds.T]
