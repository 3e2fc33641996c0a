"""One value stands for an interval, or for every unseen symbol. The rules must not notice.

Random rules are grounded over those, and then run on the true values as plain facts.
"""

import json
from random import Random

import pytest

from hxdsl.errors import HxError, SourceError
from tests.logic.support import run
from tests.spec.models import decisions, lowered

NUMBERS = ["0.1", "1.0", "2.0", "2.5", "3.0"]
SYMBOLS = ['"a"', '"b"', '"m"']


def random_rules(random, sources, constants, operators):
    """Each rule passes values on, or tests them. Some do more than can be allowed."""
    pick, lines = random.choice, [f"rel fixed = {{{', '.join(random.sample(constants, 2))}}}"]

    def condition(name):
        return pick([
            f"{name} {pick(operators)} {pick(constants)}",
            f"{pick(constants)} {pick(operators)} {name}",
            f"({name} == {pick(constants)} or {name} {pick(operators)} {pick(constants)})",
            f"fixed(t) and {name} {pick(operators)} t",
            f"{pick(['', 'not '])}fixed({name})",
            f"w == {name} and w {pick(operators)} {pick(constants)}",
        ])  # fmt: skip

    for number in range(random.randint(1, 3)):
        a, b = (pick(sources).format("v") for _ in range(2))
        body = pick([
            f"{a} or {b}", f"{a} or fixed(v)", f"{a} and {condition('v')}",
            f"v := {pick(['min', 'max'])}(u: {pick(sources).format('z')} and u == z)",
            f"v := {pick(['min', 'max'])}(u: {pick(sources).format('u')} or fixed(u))",
            f"v := max(u: {pick(sources).format('u')} or {pick(sources).format('u')})",
        ])  # fmt: skip
        lines.append(f"rel p{number}(v) = {body}")
        sources = [*sources, *[f"p{number}({{}})"] * 3]
    for number in range(3):
        a, b = (pick(sources).format("v") for _ in range(2))
        body = pick([
            *[f"{a} and {condition('v')}"] * 6, f"exists(v: {a} and {condition('v')})",
            f"forall(v: {a} implies v {pick(operators)} {pick(constants)})",
            f"not {pick(sources).format(pick(constants))}", pick(sources).format(pick(constants)),
            pick([f"{a} and {b}", f"{a} and not {b}", f"n := count(v: {a}) and n > 1"]),
        ])  # fmt: skip
        lines.append(f"rel out({number}) = {body}")
    return "\n".join(lines)


def assert_same(model, rules, relations, values, random):
    instances = [random.choices(values, k=len(relations)) for _ in range(12)]
    for instance in instances:
        facts = (f.format(json.dumps(v)) for f, v in zip(relations, instance, strict=True))
        plain = run(rules + "".join(f"\nrel {fact}" for fact in facts))
        try:
            found = decisions(model, "out", [instance])
        except HxError as error:
            assert "expected one of" in str(error)  # an unseen symbol, where none can stand in
        else:
            assert found == [tuple(plain["out"])], (rules, instance)


@pytest.mark.parametrize("seed", range(40))
def test_a_number_decides_as_its_interval_does(seed):
    random = Random(seed)
    kind = random.choice(["f32", "f64"])
    rules = random_rules(random, ["x({})", "y(_, {})"], NUMBERS, ["<", "<=", ">", ">=", "==", "!="])
    rules = f"type x({kind}), y(i32, {kind})\n{rules}"
    try:
        model = lowered(f"input x: real(0, 3.5) input y[2]: real rules {{{rules}\n}} output out")
    except SourceError as error:
        assert "can only be compared with constants" in str(error)
        return
    values = [float(text) + step for text in NUMBERS for step in (-0.05, -1e-9, 0, 0, 1e-9, 0.05)]
    assert_same(model, rules, ["x({})", "y(0, {})", "y(1, {})"], values, random)


@pytest.mark.parametrize("seed", range(40))
def test_an_unseen_symbol_decides_as_itself_or_is_refused(seed, tmp_path):
    random = Random(seed)
    (tmp_path / "t.csv").write_text("x,y\n" + "a,k\nz,b\n" * 10 + "rare,odd\n")
    rules = random_rules(random, ["t_x({})", "t_y({})"], SYMBOLS, ["==", "!="])
    model = lowered(f'input t: table("t.csv") rules {{{rules}\n}} output out', tmp_path)
    values = ["a", "b", "m", "k", "z", "rare", "odd", "A", "zz"]
    assert_same(model, rules, ["t_x({})", "t_y({})"], values, random)
