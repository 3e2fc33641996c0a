import random
from itertools import product

import pytest

from hxdsl.bundle.signature import Group, Interval, NoFact
from hxdsl.errors import HxError
from hxdsl.reading.table import read_table
from tests.spec.models import decisions, lowered


def test_inputs_are_named_and_ordered_as_declared():
    model = lowered(
        """network eye { heads = { red = [true, false], lane = 0..2 } }
        input view[..2]: eye  input cell[2, 2]: [1.5, 2]
        rules { rel reds(i) = view_red(i, true) } output reds"""
    )
    signature = model.signature
    assert signature.groups == (
        Group("view", "network", (2,), (0, 1), up_to=True),
        Group("cell", "choice", (2, 2), (2, 3, 4, 5)),
    )
    assert [(i.name, i.network, i.variables) for i in signature.inputs[1:4]] == [
        ("view[1]", "eye", (2, 3)),
        ("cell[0,0]", None, (4,)),
        ("cell[0,1]", None, (5,)),
    ]
    assert signature.variables[2].name == "view[1].red"
    assert signature.variables[2].labels == (True, False, NoFact.ABSENT)
    views = [(True, 0, True, 2), (False, 1, True, 2), (True, 0, None, None)]
    found = decisions(model, "reds", [(*view, 2, 2, 2, 2) for view in views])
    assert found == [((0,), (1,)), ((1,),), ((0,),)]


def test_labels_take_the_types_that_the_rules_declare():
    model = lowered(
        """input x[2]: 0..3
        rules { type x(usize, f32)  rel half(i - 1, v / 2.0) = x(i, v) } output half"""
    )
    assert model.signature.variables[0].labels == (0, 1, 2, 3)
    assert decisions(model, "half", [(1, 3)]) == [((0, 0.5), (0, 1.5))]


@pytest.fixture
def people(tmp_path):
    rng = random.Random(0)
    rows = ["Name,Âge (years),job,label"]
    for number in range(300):
        age, job = rng.choice([*range(20, 60), "?", ""]), rng.choice(["clerk", "cook", "nurse"])
        label = "01" if job == "cook" else "02" if str(age) > "40" else "03"
        rows.append(f"someone{number},{age},{job},{label}")
    (tmp_path / "people.csv").write_text("\n".join(rows), encoding="utf-8")
    return tmp_path


def test_written_rules_see_every_cell_as_it_is(people):
    model = lowered(
        """input p: table("people.csv", ignore = "label")
        rules {
          rel out("young") = p_Age_years(a), a <= 30
          rel out("old") = p_Age_years(a), a > 30
          rel out("unsure") = p_Age_years_symbol("?")
          rel out("pilot") = p_job("pilot")
          rel out("no clerk") = p_job(j), j != "clerk"
        }
        output out""",
        people,
    )
    name, age, _ = model.signature.variables
    assert (name.labels, age.name) == ((NoFact.OTHER,), "p.Âge (years)")
    assert [type(label) for label in age.labels[:2]] == [Interval, Interval]
    ages = {-1e300: "young", 30: "young", 30.000000001: "old", "?": "unsure", "": "", "x": ""}
    jobs = {"clerk": [], "pilot": ["pilot", "no clerk"], "cook": ["no clerk"], "new": ["no clerk"]}
    instances = list(product(["anyone"], ages, jobs))
    for (_, a, j), decision in zip(instances, decisions(model, "out", instances), strict=True):
        assert {word for (word,) in decision} == {ages[a], *jobs[j]} - {""}


def test_a_column_that_is_passed_on_keeps_every_symbol(people):
    model = lowered(
        """input p: table("people.csv", ignore = ["Âge (years)", "job", "label"])
        rules { rel who(n) = p_Name(n), n != "stranger" } output who""",
        people,
    )
    assert decisions(model, "who", [("someone7",), ("stranger",)]) == [(("someone7",),), ()]
    with pytest.raises(HxError, match=r"p\.Name: expected one of .*, not 'new'"):
        decisions(model, "who", [("new",)])


def test_an_unseen_symbol_is_looked_up_in_facts_but_never_joined_with_another(tmp_path):
    (tmp_path / "trips.csv").write_text("home,work\n" + "Ely,Rome\nRome,Rome\n" * 10)
    spec = 'input t: table("trips.csv") rules {{ rel far = {{"Oslo"}} rel out() = {} }} output out'
    looked_up = lowered(spec.format("t_home(h), not far(h)"), tmp_path)
    assert decisions(looked_up, "out", [("Oslo", ""), ("Bern", "")]) == [(), ((),)]
    joined = lowered(spec.format("t_home(h), t_work(h)"), tmp_path)
    assert decisions(joined, "out", [("Ely", "Ely"), ("Ely", "Oslo")]) == [((),), ()]
    with pytest.raises(HxError, match="not 'Bern'"):
        decisions(joined, "out", [("Bern", "Bern")])


@pytest.mark.parametrize("positive", ["", 'positive = "02"'])
def test_the_circuit_agrees_with_the_learner_on_every_row(people, positive):
    model = lowered(
        f"""input p: table("people.csv", ignore = ["Name"])
        learn kind {{ {positive} method = fold_se }}
        rules {{ rel middle() = p_Age_years(a), a > 35.5 }}
        output kind""",
        people,
    )
    table = read_table(people / "people.csv", ["label"])
    assert [v.name for v in model.signature.variables] == ["p.Âge (years)", "p.job"]
    rows = [list(table.row(i).values())[1:3] for i in range(len(table))]
    learned = model.learned["kind"]
    expected = [learned.decision(label) for label in learned.predict(table)]
    assert decisions(model, "kind", rows) == expected and len(set(expected)) > 1


def test_no_symbol_stands_in_where_the_rules_sort_them(tmp_path):
    (tmp_path / "t.csv").write_text("job\n" + "cook\n" * 10 + "zoologist\n")
    rules = 'rel out() = last := max(j: t_job(j) or j == "nurse"), last == "nurse"'
    model = lowered(f'input t: table("t.csv") rules {{ {rules} }} output out', tmp_path)
    assert decisions(model, "out", [("cook",), ("zoologist",)]) == [((),), ()]
