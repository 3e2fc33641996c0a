"""The circuit, the CNF and `hxc run` against set comprehensions, under every labeling."""

import pytest
from pysat.solvers import Solver

from hxdsl.circuit.cnf import Cnf, literal
from hxdsl.logic.grounding import fixpoint
from hxdsl.logic.printer import to_scallop
from tests.logic.random_rules import INPUTS, random_program
from tests.logic.support import checked, contents, every_labeling, facts_of, grounded, run


def input_rows(labeling):
    facts = [fact for fact in facts_of(INPUTS)[1] if labeling[fact.variable] == fact.label]
    return {name: {fact.row for fact in facts if fact.relation == name} for name in INPUTS}


@pytest.mark.parametrize("seed", range(25))
def test_the_circuit_agrees_under_every_labeling(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(fixpoint, "_FEW_RULES", 1)
    rules = random_program(seed)
    program = grounded(rules.text, **INPUTS)
    labelings = every_labeling(program)
    expected = [rules.relations(input_rows(labeling)) for labeling in labelings]
    for name in expected[0]:
        assert contents(program, name, labelings) == [each[name] for each in expected], rules.text


@pytest.mark.parametrize("seed", range(40, 60))
def test_the_cnf_forces_every_fact(seed):
    rules = random_program(seed)
    program = grounded(rules.text, **INPUTS)
    facts = {(n, row): w for n, r in program.relations.items() for row, w in r.facts.items()}
    with Solver(name="g4", bootstrap_with=Cnf(program.circuit, facts.values()).clauses) as solver:
        for labeling in every_labeling(program)[::17].tolist():
            leaves = [literal(program.circuit.leaf(*pair)) for pair in enumerate(labeling)]
            assert solver.solve(leaves)
            for name, rows in rules.relations(input_rows(labeling)).items():
                for row in program.relations[name].facts:
                    wrong = literal(facts[name, row] ^ (row in rows))
                    assert not solver.solve([*leaves, wrong]), rules.text


@pytest.mark.parametrize("seed", range(60, 160))
def test_the_printed_program_runs_to_the_same_relations(seed):
    rules = random_program(seed)
    rows = input_rows(
        [seed // (variable + 1) % size for variable, size in enumerate(facts_of(INPUTS)[0])]
    )
    facts = "".join(
        f"rel {name}({', '.join(map(str, row))})\n" for name in rows for row in rows[name]
    )
    found = run(to_scallop(checked(rules.text, INPUTS)) + facts)
    for name, expected in rules.relations(rows).items():
        assert set(found[name]) == expected, rules.text
