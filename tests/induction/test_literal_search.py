import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hxdsl.induction.literal_search import Criterion, LiteralSearch
from hxdsl.induction.rules import Test
from tests.induction.tables import passes, table_of

RPP = Criterion("information", "published", False)
SE = Criterion("gini", "published", True)
POSITIVES, NEGATIVES = "1 2 3 3 5 6 6 b", "2 4 6 7 a"


def best(positives, negatives, criterion, used=()):
    cells, count = f"{positives} {negatives}".split(), len(positives.split())
    column = table_of(x=cells).column("x")
    places = [(0, code) for code in range(column.distinct) if column.value(code) in used]
    rows = np.arange(len(cells))
    return LiteralSearch([column]).best(rows[:count], rows[count:], places, criterion)


@pytest.mark.parametrize(
    ("criterion", "used", "test", "score"),
    [
        (RPP, (), Test("x", "=", "a", True), -0.5876),
        (RPP, ("a", "b", 7), Test("x", "<=", 6), -0.6168),
        (RPP, ("a", "b", 7, 6, 5, 4), Test("x", "<=", 3), -0.6190),
        (RPP, ("a", "b", 7, 6, 5, 4, 3), Test("x", ">", 1), -0.6646),
        (SE, (), Test("x", ">", 6, True), -0.4351),
        (SE, (6,), Test("x", "=", "a", True), -0.4351),
    ],
)
def test_published_scores(criterion, used, test, score):
    choice = best(POSITIVES, NEGATIVES, criterion, used)
    assert choice.test == test
    assert choice.score == pytest.approx(score, abs=5e-5)


def test_the_fold_rm_example():
    choice = best("1 2 2 4 5 x x y", "1 3 4 y y y z", RPP)
    assert choice.test == Test("x", "=", "x")
    assert choice.score == pytest.approx(-0.598, abs=5e-4)


def score_by_definition(test, positives, negatives, by):
    tp, fp = (sum(passes(test, cell) for cell in cells) for cells in (positives, negatives))
    fn, tn = len(positives) - tp, len(negatives) - fp
    lift = by.guard == "lift" and negatives
    if not ((tp and tn and tp * tn >= fp * fn) if lift else tp + tn >= fp + fn):
        return -math.inf
    if by.score == "gini":
        return -(math.sqrt(tp * fp) + math.sqrt(tn * fn)) / (tp + fp + tn + fn)
    pairs = ((tp, fp), (fp, tp), (tn, fn), (fn, tn))
    return sum(a * math.log(a / (a + b)) for a, b in pairs if a) / (tp + fp + tn + fn)


@given(
    st.integers(0, 10_000),
    st.integers(1, 60),
    st.sampled_from([3, 400]),  # few rows among many values take the sparse scan
    st.builds(
        Criterion,
        st.sampled_from(["information", "gini"]),
        st.sampled_from(["published", "lift"]),
        st.booleans(),
    ),
)
def test_no_literal_beats_the_one_chosen(seed, size, values, by):
    rng = np.random.default_rng(seed)
    cells = np.where(
        rng.random(500) < 0.2, rng.choice(["?", "z"], 500), rng.integers(0, values, 500)
    )
    table = table_of(x=cells)
    search = LiteralSearch(table.columns)
    for _ in range(2):  # the second call meets whatever the first left in the scratch arrays
        rows = np.split(rng.permutation(500)[:size], [rng.integers(1, size + 1)])
        sides = [[table.row(row)["x"] for row in side] for side in rows]
        candidates = [
            Test("x", operator, cell, negated)
            for cell in {*sides[0], *sides[1]}
            for operator in (["="] if isinstance(cell, str) else ["<=", ">"])
            for negated in (False, True)
            if not negated or operator == "=" or by.negated_comparisons
        ]
        top = max(score_by_definition(test, *sides, by) for test in candidates)
        choice = search.best(*rows, (), by)
        assert (score_by_definition(choice.test, *sides, by) if choice else -math.inf) == (
            pytest.approx(top)
        )
