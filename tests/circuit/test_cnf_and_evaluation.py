import random
import re
from math import inf

import numpy as np
import pytest
from pysat.formula import CNF
from pysat.solvers import Solver

from hxdsl.circuit import passes
from hxdsl.circuit.cnf import Cnf, dimacs, satisfiable
from hxdsl.circuit.evaluation import truth, truth_after
from tests.circuit.sample_circuits import Gates, holds, labelings, random_circuit
from tests.spec.models import lowered


@pytest.fixture(params=[inf, 0], ids=["interpreted", "compiled"])
def either_way(request, monkeypatch):
    for loop in (passes.evaluate, passes.mark_operands):
        monkeypatch.setattr(loop, "_patience", request.param)


@pytest.mark.parametrize("seed", range(20))
def test_trials_from_one_labeling_agree_with_plain_evaluation(seed, either_way):
    rng = random.Random(seed)
    circuit, wires = random_circuit(rng)
    every = np.array(labelings(circuit.sizes))
    labels, trials = rng.choice(every), np.array(rng.choices(every, k=150))
    variables = np.array([rng.choices(range(len(labels)), k=2) for _ in trials])
    targets = np.take_along_axis(trials, variables, axis=1)
    changed = np.tile(labels, (len(trials), 1))
    np.put_along_axis(changed, variables, targets, axis=1)
    for wire in wires:
        expected = [holds(circuit, each, [wire])[0] for each in changed.tolist()]
        assert truth_after(circuit, labels, variables, targets, wire).tolist() == expected


@pytest.mark.parametrize("seed", range(40))
def test_evaluation_and_clauses_agree_with_plain_evaluation(seed, either_way):
    circuit, wires = random_circuit(random.Random(seed))
    every = labelings(circuit.sizes)
    expected = [holds(circuit, labels, wires) for labels in every]
    assert truth(circuit, np.array(every), wires).tolist() == expected
    assert satisfiable(circuit, wires[:2]) == any(all(line[:2]) for line in expected)
    cnf = Cnf(circuit, wires)
    with Solver(name="m22", bootstrap_with=cnf.clauses) as solver:
        for labels, line in zip(every, expected, strict=True):
            fixed = [cnf.leaves(variable)[label] for variable, label in enumerate(labels)]
            assert solver.solve(fixed) and cnf.labels(solver.get_model()) == list(labels)
            for wire, value in zip(wires, line, strict=True):
                assert not solver.solve([*fixed, cnf.literal(wire ^ value)])


def test_a_wide_variable_has_one_model_for_each_label():
    cnf = Cnf(Gates([40, 2]).finish(), [])
    with Solver(name="m22", bootstrap_with=cnf.clauses) as solver:
        found = sorted(tuple(cnf.labels(model)) for model in solver.enum_models())
    assert found == labelings([40, 2])


def test_dimacs_can_be_used_from_its_comments_alone():
    model = lowered("input x[2]: 0..2  rules { rel sum(a + b) = x(0, a), x(1, b) }  output sum")
    text = dimacs(model.program, model.signature, "sum", [])
    named = {name: int(n) for n, name in re.findall(r"^c (-?\d+) \w+ (.*)$", text, re.MULTILINE)}
    with Solver(name="m22", bootstrap_with=CNF(from_string=text).clauses) as solver:
        for a, b, total in labelings([3, 3, 5]):
            asked = [named[f"x[0] = {a}"], named[f"x[1] = {b}"], named[f"sum({total})"]]
            assert solver.solve(asked) == (a + b == total)


def test_a_label_outside_its_variable_is_refused():
    with pytest.raises(IndexError):
        truth(Gates([2, 2]).finish(), np.array([[2, 0]]), [2])
