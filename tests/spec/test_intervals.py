"""A wrong cut would be a false proof, so intervals are compared with the comparisons themselves."""

import math
import operator
import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hxdsl.bundle.signature import Interval, NoFact
from hxdsl.errors import SourceError
from hxdsl.spec.intervals import cut
from tests.spec.models import checked, decisions, lowered

OPERATORS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
AWKWARD = [0.0, -0.0, 2.2, math.nextafter(2.2, 3), 2.2000003, 0.1, 5e-324, 1e30, -1e30, 16777217.0]
numbers = st.sampled_from(AWKWARD) | st.floats(-1e35, 1e35)


def around(x):
    """The number, and its neighbours among the doubles and among the singles."""
    singles = [float(np.nextafter(np.float32(x), np.float32(end))) for end in (-np.inf, np.inf)]
    return [x, math.nextafter(x, -math.inf), math.nextafter(x, math.inf), *singles]


@given(
    st.lists(st.tuples(st.sampled_from(sorted(OPERATORS)), numbers), max_size=6),
    st.lists(numbers | st.sampled_from([-math.inf, math.inf]), min_size=2, max_size=2, unique=True),
    st.booleans(),
)
def test_each_number_has_one_interval_and_answers_as_its_member(comparisons, ends, single):
    low, high = sorted(ends)
    kind = np.float32 if single else np.float64
    intervals = cut(low, high, comparisons, single=single)

    def answers(x):
        return [OPERATORS[op](kind(x), kind(constant)) for op, constant in comparisons]

    points = [x for c in (low, high, 1.0, *(c for _, c in comparisons)) for x in around(c)]
    for x in (x for x in points if low <= x <= high and abs(x) < 1e36):
        (home,) = (interval for interval in intervals if x in interval)
        assert answers(x) == answers(intervals[home])
    for interval, member in intervals.items():
        assert member in interval and float(kind(member)) == member


def test_labels_read_as_the_thresholds_were_written():
    for declaration, single in (("", False), ("type x(f32)", True)):
        rules = f"rules {{ {declaration} rel high() = x(v), v >= 2.2 }}"
        (variable,) = lowered(f"input x: real(0, 30) {rules} output high").signature.variables
        below, above = Interval(0, 2.2, True, False, single), Interval(2.2, 30, True, True, single)
        assert variable.labels == (below, above, NoFact.MISSING)


def random_test(rng, name, constants):
    """A condition on one input, in one of the ways to write it, and its meaning."""
    op, constant = rng.choice(sorted(OPERATORS)), rng.choice(constants)
    compare = OPERATORS[op]
    return rng.choice(
        [
            (f"{name}(v), v {op} {constant}", lambda x, f: compare(f(x), f(constant))),
            (f"{name}(v), {constant} {op} v", lambda x, f: compare(f(constant), f(x))),
            (f"{name}_copy(v), !(v {op} {constant})", lambda x, f: not compare(f(x), f(constant))),
            (f"{name}({constant})", lambda x, f: f(x) == f(constant)),
            (f"{name}(v), w == v, w {op} {constant}", lambda x, f: compare(f(x), f(constant))),
        ]
    )


@pytest.mark.parametrize("seed", range(40))
def test_random_rules_decide_as_plain_arithmetic_does(seed):
    rng, constants = random.Random(seed), [-5.0, -0.1, 0.0, 0.1, 2.2, 2.2000001, 5.0, 7.5]
    kind, declared = rng.choice([(np.float64, ""), (np.float32, "type a(f32), b(f32)")])
    tests = [(name, *random_test(rng, name, constants)) for name in "aabb"]
    rules = "\n".join(f"rel holds({i}) = {text}" for i, (_, text, _) in enumerate(tests))
    peak = rng.choice(constants)
    model = lowered(
        f"""input a: real(-5, 5)  input b: real
        rules {{ {declared} rel a_copy(v) = a(v) rel b_copy(v) = b(v) {rules}
                 rel out(i) = holds(i)  rel out(4) = not holds(0), holds(2)
                 rel either(v) = a(v) or b(v)  rel most(m) = m := max(v: either(v))
                 rel out(5) = most(m), m == {peak} }}
        output out"""
    )
    points = [x for constant in constants for x in around(constant)]
    instances = list(product([None, *(x for x in points if -5 <= x <= 5)], [None, *points]))
    for (a, b), decision in zip(instances, decisions(model, "out", instances), strict=True):
        values = {"a": a, "b": b}
        held = [values[n] is not None and meaning(values[n], kind) for n, _, meaning in tests]
        most = max((kind(x) for x in (a, b) if x is not None), default=None)
        held += [not held[0] and held[2], most == kind(peak)]
        assert decision == tuple((i,) for i, holds in enumerate(held) if holds)


@pytest.mark.parametrize(
    "rule",
    [
        "rel out() = x(0, v), v + 1.0 > 2.0",
        "rel out() = x(0, v), x(1, w), v < w",
        "rel out() = x(0, v), x(1, v)",
        "rel out() = x(0, v), not x(1, v)",
        "rel out() = x(0, v), v as f32 > 2.2",
        "rel out() = x(0, v), $abs(v) > 1.0",
        "rel out(v) = x(0, v)",
        "rel out(if i == 0 then v else 0.0) = x(i, v)",
        "rel out(n) = n := count(v: x(_, v))",
        "rel out() = s := sum(v: x(_, v)), s > 1.0",
        "rel out(i) = i := argmax[i](v: x(i, v))",
        "rel by(v, n) = n := count(i: x(i, v)) rel out() = by(_, 2)",
        'rel out() = x(0, v), v as String == "1"',
    ],
)
def test_a_use_that_intervals_cannot_express_is_refused(rule):
    with pytest.raises(SourceError, match="compare"):
        checked(f"input x[2]: real(0, 9) rules {{ {rule} }} output out")


def test_a_real_input_cannot_be_the_output():
    with pytest.raises(SourceError, match="compare"):
        checked("input x: real(0, 9) output x")
