import pytest

from hxdsl.errors import SourceError
from hxdsl.logic.thresholds import comparisons
from tests.logic.support import checked

INPUTS = {"x": ((), [0.0]), "lab": ((3,), [0.0])}


def found(rules, relation="x", column=0):
    return set(comparisons(checked(rules, INPUTS, needed=["out"]), relation, column))


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("rel out() = x(_)", set()),
        ("rel out() = x(v), v >= 2.2, 5 > v", {(">=", 2.2), ("<", 5)}),
        ("rel out() = x(3) or not x(4)", {("==", 3), ("==", 4)}),
        ("const T = 2 rel out(v > T * 1.5 && true) = x(v)", {(">", 3)}),
        ("rel out(if v < 1 then 0 else 1) = x(v)", {("<", 1)}),
        ("rel a(1, v) = x(v) rel b(w) = a(_, w) rel out() = b(w), w != 7", {("!=", 7)}),
        ("rel out() = x(v), w == v, u == w, u <= 4", {("<=", 4)}),
        (
            'rel cut = {("a", 1), ("b", 2)} rel out(k) = x(v), cut(k, t), v > t',
            {(">", 1), (">", 2)},
        ),
        ("rel odd = {1, 3} rel out() = x(v), not odd(v)", {("==", 1), ("==", 3)}),
        ("rel out() = exists(v: x(v), v > 1)", {(">", 1)}),
        ("rel out() = forall(v: x(v) implies v > 1)", {(">", 1)}),
        ("type x(f32) rel out() = x(v), v > 2.2", {(">", 2.2)}),
    ],
)
def test_every_comparison_is_found(rules, expected):
    assert found(rules) == expected


def test_a_value_passes_through_max_and_may_filter_a_count():
    rules = "rel out(n) = n := count(i: lab(i, v), v > 1), m := max(w: lab(_, w)), m < 9"
    assert found(rules, "lab", 1) == {(">", 1), ("<", 9)}


@pytest.mark.parametrize(
    ("rules", "use"),
    [
        ("rel out(v) = x(v)", "is part of `out`"),
        ("rel out() = x(v), v + 1 > 2", "is an operand of `+`"),
        ("rel out() = x(v), w == v, u == w, u * 2 > 2", "is an operand of `*`"),
        ("rel out() = x(v), $abs(v) > 2", "is an operand of `$abs`"),
        ("rel out() = x(v), v as i32 > 2", "is an operand of `as`"),
        ("rel out() = x(v), (v > 1 ? v : 0) > 2", "is an operand of `if`"),
        ("rel out() = x(v + 1), v > 2", "is an operand of `-`"),
        ("rel out() = x(v), lab(0, w), v > w", "is compared with a value that is not constant"),
        ("rel out() = x(v), lab(0, w), v == w", "is compared with a value that is not constant"),
        ("rel out() = x(v), lab(0, v)", "is matched with another value"),
        ("rel out() = lab(0, v), not x(v)", "is matched with another value"),
        ("rel p(v, 1) = x(v) rel out() = p(v, v)", "is matched with another value"),
        ("rel out = count(v: x(v))", "enters `count`"),
        ("rel out = argmax[i](v: x(v), lab(i, _))", "enters `argmax`"),
        ("rel g(v, n) = n := count(i: x(v), lab(i, _)) rel out()", "groups `count`"),
    ],
)
def test_any_other_use_is_refused_by_name(rules, use):
    with pytest.raises(SourceError) as raised:
        found(rules)
    assert f"`x` can only be compared with constants, but here it {use}" in str(raised.value)
