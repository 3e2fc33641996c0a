import pytest

from hxdsl.circuit.derivation import derive
from tests.logic import large_rules
from tests.logic.random_rules import INPUTS, random_program
from tests.logic.support import every_labeling, grounded, wire_values

LOAN = """rel arrears(n) = n := count(i: missed(i, true))
rel risky() = arrears(n), n >= 2
rel risky() = age(a), a < 21,
  not job(_)
rel approved() = not risky()"""


def outline(program, labeling, relation, row=(), **options):
    root = derive(program, wire_values(program.circuit, [labeling])[:, 0], relation, row, **options)
    return [
        "  " * depth
        + "not " * (not node.holds)
        + node.text
        + (f" :{node.rule.line}" if node.rule else "")
        for depth, node in root.walk()
    ]


@pytest.fixture(scope="module")
def loan():
    return grounded(
        LOAN, missed=((2,), [False, True]), age=((), [20, 40]), job=((), ["cook", None])
    )


def test_a_fact_comes_with_its_rules_down_to_the_inputs(loan):
    assert outline(loan, [1, 1, 1, 0], "risky") == [
        "risky() :2",
        "  arrears(2) :1",
        "    count = 2 :1",
        "      missed(0, true)",
        "      missed(1, true)",
    ]
    assert outline(loan, [0, 0, 0, 1], "risky") == ["risky() :3", "  age(20)", '  not job("cook")']


def test_a_negation_shows_why_each_rule_fails(loan):
    assert outline(loan, [0, 1, 1, 0], "approved") == [
        "approved() :5",
        "  not risky() :2",
        "    not arrears(2) :1",
        "      not count = 2 :1",
        "        count = 1 :1",
        "          missed(1, true)",
        "  not risky() :3",
        "    not age(20)",
    ]
    assert outline(loan, [0, 1, 1, 0], "risky")[1:] == outline(loan, [0, 1, 1, 0], "approved")[1:]


def test_a_row_that_can_never_hold_and_the_text_of_a_long_rule(loan):
    assert outline(loan, [0, 0, 0, 0], "arrears", (7,)) == ["not arrears(7)"]
    assert "rel risky() = age(a), a < 21,\n  not job(_)" in [r.text for r in loan.trace.rules]


def test_partial_sums_stay_out_of_sight():
    text, inputs = large_rules.digit_sum(3)
    assert outline(grounded(text, **inputs), [4, 0, 9], "answer", (13,)) == [
        "answer(13) :1", "  digit(0, 4)", "  digit(1, 0)", "  digit(2, 9)",
    ]  # fmt: skip


def test_a_transitive_rule_is_shown_as_written():
    text = "rel p(a, b) = e(a, b, 1)\nrel p(a, c) = p(a, b), p(b, c)"
    assert outline(grounded(text, e=((2, 2), [0, 1])), [0, 1, 1, 0], "p", (0, 0)) == [
        "p(0, 0) :2", "  p(0, 1) :1", "    e(0, 1, 1)", "  p(1, 0) :1", "    e(1, 0, 1)",
    ]  # fmt: skip


def test_a_deep_tree_is_cut_and_needs_no_recursion():
    text, inputs = large_rules.regular_expression(1500)
    program, bits = grounded(text, **inputs), [1] * 1499 + [0]
    assert len(outline(program, bits, "answer")) < 410
    assert sum("digit(" in line for line in outline(program, bits, "answer", nodes=10**6)) == 1500


def rests_on_itself(node, above=()):
    if not node.holds or node.kind == "aggregate":
        return False
    return node.text in above or any(rests_on_itself(p, (*above, node.text)) for p in node.premises)


@pytest.mark.parametrize("seed", range(20))
def test_no_fact_of_a_random_program_rests_on_itself(seed):
    program = grounded(random_program(seed).text, **INPUTS)
    for truth in wire_values(program.circuit, every_labeling(program)[seed::97]).T:
        for name, relation in program.relations.items():
            for row, wire in relation.facts.items():
                root = derive(program, truth, name, row)
                assert root.holds == truth[wire]
                assert (root.rule is None) == (name in INPUTS)
                assert not rests_on_itself(root)
