from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets, metrics
from sklearn.tree import DecisionTreeClassifier

from hxdsl.errors import HxError
from hxdsl.induction.auto import Candidate
from hxdsl.induction.fold import halfway
from hxdsl.induction.justification import justify
from hxdsl.induction.learner import learn
from hxdsl.induction.problem import Problem
from hxdsl.induction.pruning import pruned
from hxdsl.induction.rules import Rule, Test
from hxdsl.induction.scoring import hold_out, score
from hxdsl.induction.settings import METHODS, Settings
from hxdsl.induction.simplify import simplified
from hxdsl.reading.table import from_frame
from tests.induction.tables import covers, label_by_definition, messy_table, table_of


def birds():
    animals = ["sparrow"] * 6 + ["penguin"] * 2 + ["cat"] * 6
    return table_of(
        bird=["no" if animal == "cat" else "yes" for animal in animals],
        swims=[
            "yes" if animal == "penguin" or i > 11 else "no" for i, animal in enumerate(animals)
        ],
        y=["flies" if animal == "sparrow" else "walks" for animal in animals],
    )


def test_an_exception_is_learned_and_justified():
    learned = learn(birds(), Settings("y", "flies", method="fold_rpp"))
    assert learned.rules == (Rule((Test("bird", "=", "no", True), Test("swims", "=", "no"))),)
    assert str(justify(learned, {"bird": "yes", "swims": "no"})).splitlines() == [
        "y is flies, because",
        "  rule 1 applies:",
        "    bird is not no (it is yes)",
        "    swims is no",
    ]
    assert str(justify(learned, {"bird": "yes", "swims": ""})).splitlines() == [
        "y is not flies, as a fallback, because no rule applies",
        "  rule 1 does not apply:",
        "    swims is not no (it is missing)",
    ]


@pytest.mark.parametrize(("method", "classes"), list(product(METHODS, (2, 4))))
def test_predictions_and_justifications_follow_the_rules(method, classes):
    table, other = messy_table(1, classes=classes), messy_table(2, classes=classes)
    learned = learn(table, Settings("y", method=method))
    assert learned == learn(messy_table(1, classes=classes), Settings("y", method=method))
    for index, label in enumerate(learned.predict(other)):
        row = other.row(index)
        assert label == label_by_definition(learned, row)
        tree = justify(learned, row)
        assert tree.holds == any(covers(rule, row) for rule in learned.rules)
        assert tree.holds or len(tree.because) == len(learned.rules)


tests = st.sampled_from(
    [Test("x", *rest) for rest in product(["<=", ">"], [1.0, 2.0], [False, True])]
    + [Test(*parts) for parts in product("xz", "=", ["?", ""], [False, True])]
)
bodies = st.lists(tests, min_size=1, max_size=4).map(tuple)
rules = st.recursive(
    st.builds(Rule, bodies),
    lambda inner: st.builds(Rule, bodies, st.lists(inner, max_size=2).map(tuple)),
    max_leaves=4,
)


@given(rules)
def test_simplifying_changes_no_row(rule):
    shorter = simplified(rule)
    for x, z in product([0.0, 1.0, 1.5, 2.0, 3.0, "?", "", "new"], ["?", "", "new"]):
        assert covers(shorter, {"x": x, "z": z}) == covers(rule, {"x": x, "z": z})


def test_only_the_tightest_bound_stays():
    rule = Rule((Test("x", "<=", 9.0), Test("x", "<=", 5.0)), (Rule((Test("x", ">", 7.0),)),))
    assert simplified(rule) == Rule((Test("x", "<=", 5.0),))


@pytest.mark.parametrize("seed", range(8))
def test_free_pruning_adds_no_error(seed):
    table, settings = messy_table(seed, classes=2 + seed % 3), Settings("y", method="fold_rpp")
    problem, rows, learned = Problem.of(table, settings), np.arange(150), learn(table, settings)
    assert problem.errors(pruned(learned, problem, rows, 0), rows) <= problem.errors(learned, rows)
    assert pruned(learned, problem, rows, 150).rules == ()


FUNCTIONS = {
    "sum": lambda a, b: a + b,
    "product": lambda a, b: a * b,
    "parity": lambda a, b: (a + b) % 2,
}


@pytest.mark.parametrize(("function", "idle"), list(product(FUNCTIONS, (0, 3))))
def test_auto_learns_a_function_of_two_digits(function, idle):
    digits = np.random.default_rng(0).integers(0, 10, (2 + idle, 2500))
    columns = {f"x{i}": column for i, column in enumerate(digits)}
    table = table_of(**columns, y=FUNCTIONS[function](digits[0], digits[-1]))
    assert hold_out(table, Settings("y")).accuracy >= 0.99


def test_auto_fits_a_truth_table_exactly():
    a, b = np.divmod(np.arange(100), 10)
    table = table_of(a=a, b=b, y=a + b)
    assert learn(table, Settings("y")).predict(table) == list(map(str, a + b))


def test_auto_stays_small_on_noise_and_recites_no_names():
    rng = np.random.default_rng(0)
    x = rng.random((4, 3000))
    label = (x[0] > 0.5) ^ (rng.random(3000) < 0.2)
    table = table_of(name=[f"p{i}" for i in range(3000)], a=x[0], b=x[1], c=x[2], y=label)
    (test,) = learn(table, Settings("y")).tests
    assert (test.column, test.value) == ("a", pytest.approx(0.5, abs=0.02))


def test_auto_tries_no_tiny_tails_on_a_large_noisy_table(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 10, (3, 60_000))
    label = (x[0] > 4) ^ (rng.random(60_000) < 0.1)
    tails, fit = [], Candidate.fit

    def noted(candidate, rows):
        tails.append(candidate.least(len(rows)))
        return fit(candidate, rows)

    monkeypatch.setattr(Candidate, "fit", noted)
    (test,) = learn(table_of(a=x[0], b=x[1], c=x[2], y=label), Settings("y")).tests
    assert test.column == "a" and min(tails) > 20


def test_auto_matches_a_decision_tree_on_ten_classes_and_scores_as_scikit_learn_does():
    digits = datasets.load_digits(as_frame=True)
    table, rows = from_frame(digits.frame, "t", {"target": False}), np.arange(1797)
    training, held = rows[rows % 4 > 0], rows[rows % 4 == 0]
    learned = learn(table.take(training), Settings("target"))
    scores = score(learned, table, held)
    x, y = digits.data.to_numpy(), digits.target.to_numpy().astype(str)
    tree = DecisionTreeClassifier(random_state=0).fit(x[training], y[training])
    assert scores.accuracy >= tree.score(x[held], y[held]) - 0.05
    said = learned.predict(table.take(held))
    expected = metrics.precision_recall_fscore_support(y[held], said, average="macro")[:3]
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected)


@pytest.mark.parametrize(("method", "rows"), list(product(METHODS, (2, 3, 11))))
def test_tiny_and_hopeless_tables_still_predict(method, rows):
    table = table_of(x=["same"] * rows, y=[str(i % 3) for i in range(rows)])
    assert set(learn(table, Settings("y", method=method)).predict(table)) <= {"0", "1", "2"}
    assert 0 <= hold_out(table, Settings("y", method=method)).accuracy <= 1


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"x": [1, 2], "y": ["a", "a"]}, Settings("y"), "one class only"),
        ({"x": [1, 2], "y": ["a", "b"]}, Settings("Y"), "no column `Y`; did you mean `y`"),
        ({"x": [1, 2], "y": ["a", "b"]}, Settings("y", "c"), "no row has `c`"),
        ({"x": [1, 2], "y": ["a", "b"]}, Settings("y", ignore=("x",)), "no column to learn from"),
        ({"x": [1, 2, 3], "y": ["a", None, "b"]}, Settings("y"), "missing in 1 of 3 rows"),
        ({"x": range(300), "y": np.arange(300) / 7}, Settings("y"), "must hold classes"),
    ],
)
def test_unlearnable_tables_are_refused(columns, settings, message):
    with pytest.raises(HxError, match=message):
        learn(table_of(**columns), settings)


@pytest.mark.parametrize(("method", "threshold"), [("auto", 2.3), ("fold_se", 1.7)])
def test_only_auto_puts_a_threshold_between_the_rows(method, threshold):
    table = table_of(x=[1.0, 1.4, 1.7, 3.0, 3.5, 4.0] * 5, y=["a", "a", "a", "b", "b", "b"] * 5)
    assert learn(table, Settings("y", "a", method=method)).tests == (Test("x", "<=", threshold),)


@given(st.sets(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2))
def test_a_centred_threshold_parts_the_same_rows(ends):
    assert min(ends) <= halfway(*sorted(ends)) < max(ends)
