from contextlib import nullcontext
from math import inf

import numpy as np
import pytest

from hxdsl.bundle.signature import Interval, NoFact, Variable
from hxdsl.circuit.program import Relation
from hxdsl.errors import HxError
from hxdsl.explain.facts import parse_decision, parse_fact
from hxdsl.explain.wording import describe_labels
from tests.explain.systems import REAL, System
from tests.spec.models import lowered

TENTH = float(np.float32(0.1))
COLUMN = (Interval(-inf, 5013, False, True), Interval(5013, inf, False, False), NoFact.OTHER)


def fact(text):
    system = System().plain("lactate", REAL)
    bundle = system.finish(
        system.gates(),
        {},
        action=Relation(("String", "i32"), {("stop", 1): 2}),
        share=Relation(("f32",), {(TENTH,): 2}),
        ok=Relation((), {}),
    )
    return parse_fact(text, bundle.program, bundle.plan.signature)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (' action( "a, \\"b\\")" , -2 ) ', ("action", ('a, "b")', -2))),
        ("action('stop', 1.0)", ("action", ("stop", 1))),
        ("share(0.1)", ("share", (TENTH,))),
        ("ok", ("ok", ())),
        ("ok()", ("ok", ())),
    ],
)
def test_facts(text, expected):
    assert fact(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('acton("stop", 1)', "did you mean `action`"),
        ("action(stop, 1)", "text in quotes"),
        ('action("stop")', r"\(String, i32\)"),
        ('action("stop", true)', "not a value of type i32"),
        ('action("stop", 1e999)', "not a value of type i32"),
        ('action("stop" 1)', "text in quotes"),
        ("ok(", "expected one fact"),
    ],
)
def test_wrong_facts(text, cause):
    with pytest.raises(HxError, match=cause):
        fact(text)


STAND_INS = """input lactate: real(0, 30)
input person: table("people.csv")
rules {
  rel level(l) = lactate(l)
  rel level(9.0) = person_job("cook")
  rel years(a) = person_age(a), a > 40
  rel job(j) = person_job(j)
  rel limit(2.2)
  rel dose(0.0) = lactate(l), l < 2.2
  rel out() = job("clerk"), level(l), l >= 2.2
}
output out"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lactate(2.5)", "only by its interval"),
        ("level(2.5)", "only by its interval"),
        ("years(50)", "only by its interval"),
        ('job("pilot")', "only as any other value of person.job"),
        ('person_town("Rome")', "no rule reads that column"),
        ('job("cook")', None),
        ("limit(2.2)", None),
        ("dose(0.0)", None),
    ],
)
def test_just_the_facts_that_a_stand_in_hides_are_refused(text, cause, tmp_path):
    (tmp_path / "people.csv").write_text("job,age,town\n" + "clerk,30,Rome\ncook,50,Bern\n" * 10)
    model = lowered(STAND_INS, tmp_path)
    with pytest.raises(HxError, match=cause) if cause else nullcontext():
        assert parse_fact(text, model.program, model.signature)[0] == text.split("(")[0]


@pytest.mark.parametrize(
    ("given", "types", "expected"),
    [
        ("[[2], [1]]", ("i32",), ((1,), (2,))),
        ("7", ("i32",), ((7,),)),
        ([1, "a"], ("i32", "String"), ((1, "a"),)),
        ("[]", ("i32",), ()),
        ("[[]]", (), ((),)),
        ("false", (), ()),
    ],
)
def test_decisions(given, types, expected):
    assert parse_decision(given, Relation(types, {})) == expected


@pytest.mark.parametrize("given", ["[[1]", "[[true]]", "[[1, 2]]", "[1, [2]]", "{}", "null", "NaN"])
def test_wrong_decisions(given):
    with pytest.raises(HxError, match="the decision in `to`"):
        parse_decision(given, Relation(("i32",), {}))


@pytest.mark.parametrize(
    ("labels", "positions", "words"),
    [
        (range(10), [9, 3, 8], "3, 8 or 9"),
        (range(18, 100), range(3, 82), "21 to 99"),
        ([False, True], [1], "true"),
        (REAL, [1, 2], "at least 2.2"),
        (REAL, [1], "at least 2.2 and at most 4"),
        (REAL, [0, 2, 3], "below 2.2, above 4 or missing"),
        (COLUMN, [0], "at most 5013"),
        (COLUMN, [1, 2], "above 5013 or not a number"),
        (["a", "b", NoFact.OTHER], [1, 2], 'anything but "a"'),
    ],
)
def test_labels_in_words(labels, positions, words):
    assert describe_labels(Variable("x", 0, tuple(labels)), positions) == words
