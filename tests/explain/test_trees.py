from itertools import product

import pytest

import hxdsl

RULES = """input age: 18..99
input job: ["none", "some"]
input late[2]: [false, true]
input fraud: [false, true]
rules {
  rel risky() = late(0, true), late(1, true)
  rel risky() = age(a), a < 21, job("none")
  rel flagged() = fraud(true)
  rel risky() = flagged()
  rel approved() = not risky()
}
output approved"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loan")
    (folder / "loan.hx").write_text(RULES)
    return hxdsl.build(folder / "loan.hx", folder / "loan")


def test_the_tree_ends_in_just_the_selected_inputs(model):
    truths = [[False, True]] * 3
    for age, job, *late, fraud in product([19, 30], ["none", "some"], *truths):
        result = model.explain(age=age, job=job, late=late, fraud=fraud)
        steps = [step for tree in result.derivations for _, step in tree.walk()]
        leaves = {step.variable for step in steps if step.kind == "input"}
        assert leaves == {reason.input for reason in result.inputs if reason.selected}
