from itertools import product
from math import log

import numpy as np
import pytest
import torch

from hxdsl.training.probability.likelihood import Likelihood
from tests.training.support import compile_text, goal_of


def random_rules(rng):
    """Over x(i, label): a graph with cycles, negation and aggregation."""

    def test():
        i, j, label = *rng.choice(5, 2, replace=False), rng.integers(3)
        return rng.choice([
            f"x({i}, {label})",
            f"not x({i}, {label})",
            f"x({i}, a), x({j}, b), a < b",
            f"x({i}, a), not x({j}, a)",
            f"n := count(i: x(i, {label})), n > {rng.integers(3)}",
        ])  # fmt: skip

    rules = [f"rel edge({a}, {b}) = node({a}), {test()}" for a, b in rng.integers(4, size=(7, 2))]
    output = rng.choice([
        "out(n) = reach(n)",
        "out(n) = node(n), not reach(n)",
        "out(n) = n := count(m: reach(m))",
        "out(n, l) = n := max(m: reach(m)), x(4, l)",
        "out() = reach(3) or edge(2, 1)",
    ])  # fmt: skip
    return "\n".join([
        "input x[5]: 0..2", "rules {", "rel node = {0, 1, 2, 3}", *rules, "rel reach(0)",
        "rel reach(b) = reach(a), edge(a, b)", f"rel {output}", f"rel given() = node(0), {test()}",
        "}", "output out", "assume given" if rng.random() < 0.5 else "",
    ])  # fmt: skip


def enumerated(goal, scores):
    """Each labeling's decision, and its probability (batch, labelings) if it is assumed."""
    sizes = goal.program.circuit.sizes
    labelings = np.array(list(product(*map(range, sizes))))
    p = torch.ones(len(scores), len(labelings), dtype=torch.float64)
    for own, labels in zip(scores.split(list(sizes), dim=1), labelings.T, strict=True):
        p = p * own.softmax(dim=1)[:, labels]
    return goal.decide(labelings), p * torch.tensor(goal.allows(labelings))


def check_answers(goal, answers, rng, **options):
    scores = torch.tensor(rng.normal(0, 2, (len(answers), sum(goal.program.circuit.sizes))))
    decisions, p = enumerated(goal, scores.requires_grad_())
    matching = torch.tensor([[goal.matches(d, answer) for d in decisions] for answer in answers])
    expected = (p * matching).sum(dim=1)
    expected[expected > 0].log().sum().backward()
    log_p, slopes = Likelihood(goal, answers, **options).of_answers(
        scores.detach().numpy(), answers
    )
    np.testing.assert_allclose(np.exp(log_p), expected.detach(), rtol=1e-9)
    np.testing.assert_allclose(slopes, scores.grad, atol=1e-9)


def check_rows(goal, rng, **options):
    rows = list(goal.relation.facts)
    scores = torch.tensor(rng.normal(0, 2, (3, sum(goal.program.circuit.sizes))))
    decisions, p = enumerated(goal, scores.requires_grad_())
    expected = p @ torch.tensor([[row in d for row in rows] for d in decisions]).double()
    weights = rng.normal(size=expected.shape)
    (expected * torch.tensor(weights)).sum().backward()
    seeds = weights * expected.detach().numpy()
    log_p, slopes = Likelihood(goal, **options).of_rows(scores.detach().numpy(), seeds)
    np.testing.assert_allclose(np.exp(log_p), expected.detach(), rtol=1e-9)
    np.testing.assert_allclose(slopes, scores.grad, atol=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_probabilities_and_gradients_equal_enumeration(tmp_path, seed):
    rng = np.random.default_rng(seed)
    goal = goal_of(*compile_text(tmp_path, random_rules(rng)))
    check_answers(goal, goal.decide(rng.integers(3, size=(8, 5))), rng)
    check_rows(goal, rng)


@pytest.mark.parametrize("tolerance", [0, 0.01, 0.3])
def test_many_rows_and_loose_answers_equal_enumeration(tmp_path, tolerance):
    text = f"""input x[3]: 1..9
        rules {{ rel out(a as f32 / b as f32 + c as f32) = x(0, a), x(1, b), x(2, c)
                 rel out(a as f32) = x(0, a), x(1, 3) }}
        output out {{ tolerance = {tolerance} }}"""
    goal = goal_of(*compile_text(tmp_path, text))
    assert len(goal.relation.facts) > 200
    answers = [((2.125,),), ((4.33,),), ((2.0,), (5.6666665,)), ((99.0,),), ()]
    check_answers(goal, answers, np.random.default_rng(0))


def test_matching_within_a_tolerance(tmp_path):
    text = """input x: 1..3
        rules { rel out("a", v as f32 / 3.0) = x(v) }
        output out { tolerance = 0.01 }"""
    goal = goal_of(*compile_text(tmp_path, text))
    (third,) = goal.decide(np.array([[0]]))
    assert goal.matches(third, (("a", 0.33),))
    for other in [(("a", 0.32),), (("b", 0.33),), (), (("a", 0.33), ("a", 1.0))]:
        assert not goal.matches(third, other)


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize(("word", "expected"), [("or", 0.7), ("and", 0.0)])
def test_alternatives_exclude_each_other(tmp_path, word, expected, approximate):
    text = f"""input light: ["red", "amber", "green"]
        rules {{ rel halt() = light("red") {word} light("amber") }}
        output halt"""
    likelihood = Likelihood(goal_of(*compile_text(tmp_path, text)), approximate=approximate)
    log_p, _ = likelihood.of_answers(np.log([[0.2, 0.5, 0.3]]), [((),)])
    assert np.exp(log_p[0]) == pytest.approx(expected)


def test_product_gates_are_exact_where_no_input_is_read_twice(tmp_path):
    text = """input x[4]: 0..2
        rules { rel high() = x(0, a), a > 0
                rel left() = high(), not x(1, 2)
                rel right() = x(2, 0) or x(3, 1)
                rel out() = left() or not right() }
        output out"""
    goal, rng = goal_of(*compile_text(tmp_path, text)), np.random.default_rng(0)
    check_answers(goal, [(), ((),)], rng, approximate=True)
    check_rows(goal, rng, approximate=True)


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize("gap", [5, 40, 900])
def test_no_underflow(tmp_path, gap, approximate):
    """Each of 200 inputs is sure to be 0; the answer says that all are 1, or that not all are 0."""
    text = "input x[200]: [0, 1]\nrules {{ rel out() = not x(_, {}) }}\noutput out"
    scores = np.tile([gap, 0.0], (1, 200))
    one = -np.logaddexp(0, gap)

    likelihood = Likelihood(
        goal_of(*compile_text(tmp_path, text.format(0))), approximate=approximate
    )
    log_p, slopes = likelihood.of_answers(scores, [((),)])
    assert log_p[0] == pytest.approx(200 * one)
    np.testing.assert_allclose(slopes[0, 1::2], 1 - np.exp(one))

    if gap > 5:
        goal = goal_of(*compile_text(tmp_path, text.format(1)))
        log_p, slopes = Likelihood(goal, approximate=approximate).of_answers(scores, [()])
        assert log_p[0] == pytest.approx(one + log(200))
        np.testing.assert_allclose(slopes[0, 1::2], 1 / 200)


@pytest.mark.parametrize("approximate", [False, True])
def test_given_labels_and_impossible_answers(tmp_path, approximate):
    text = "input x[2]: [0, 1]\nrules { rel out() = x(0, 1), x(1, 1) }\noutput out"
    likelihood = Likelihood(goal_of(*compile_text(tmp_path, text)), approximate=approximate)
    scores = np.array([[-np.inf, 0, 0, 0], [0, -np.inf, 0, 0]])
    log_p, slopes = likelihood.of_answers(scores, [((),), ((),)])
    np.testing.assert_allclose(log_p, [log(0.5), -np.inf])
    np.testing.assert_allclose(slopes, [[0, 0, -0.5, 0.5], [0, 0, 0, 0]])
