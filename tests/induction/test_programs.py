"""The learner, clingo and the compiled circuit, on the same rows."""

import json
from itertools import combinations, product

import clingo
import pytest

import hxdsl
from hxdsl.induction.asp import to_asp
from hxdsl.induction.learner import learn
from hxdsl.induction.settings import METHODS, Settings
from hxdsl.induction.spec_text import relation_name, to_spec
from hxdsl.reading.table import read_table
from tests.induction.tables import AWKWARD, label_by_definition, messy_frame, messy_table

CASES = [(method, *kind) for method in METHODS for kind in ((2, 'a"b'), (2, None), (4, None))]


def solve(program):
    control = clingo.Control(["0", "--warn=none"])
    control.add(program)
    control.ground()
    with control.solve(yield_=True) as models:
        (answer,) = [sorted(model.symbols(shown=True)) for model in models]
    return [atom.arguments[1].string for atom in answer]


@pytest.mark.parametrize(("method", "classes", "positive"), CASES)
@pytest.mark.parametrize("seed", range(4))
def test_clingo_agrees_on_every_row(seed, method, classes, positive):
    table = messy_table(seed, classes=classes)
    learned = learn(table, Settings("y", positive, method=method))
    for rows in (table, messy_table(seed + 10, classes=classes)):
        assert solve(to_asp(learned, table, rows)) == learned.predict(rows)


def built(folder, frame, settings):
    frame.to_csv(folder / "t.csv", index=False)
    (folder / "t.hx").write_text(to_spec(folder / "t.csv", (), settings, folder), encoding="utf-8")
    learned = learn(read_table(folder / "t.csv", ["y"]), settings)
    return learned, hxdsl.build(folder / "t.hx", folder / "bundle")


def decision_of(learned, row):
    return [list(fact) for fact in learned.decision(label_by_definition(learned, row))]


@pytest.mark.parametrize(("method", "classes", "positive"), CASES)
def test_the_circuit_agrees_and_its_reasons_are_smallest(tmp_path, method, classes, positive):
    settings = Settings("y", positive, method=method)
    learned, model = built(tmp_path, messy_frame(3, classes=classes), settings)
    table = messy_table(3, classes=classes).without(["y"])
    values = {c.name: [*c.numbers.tolist(), *c.symbols, "unseen"] for c in table.columns}
    for column in table.columns:
        values[column.name] += [-1e99, 1e99] if column.numeric else []
    grid = [dict(zip(values, cells, strict=True)) for cells in product(*values.values())]
    decisions = [decision_of(learned, row) for row in grid]
    for row, decision in list(zip(grid, decisions, strict=True))[::7]:
        assert model.predict(row=row).to_dict()["decision"] == decision
    for row, decision in list(zip(grid, decisions, strict=True))[::101]:
        rivals = [other for other, d in zip(grid, decisions, strict=True) if d != decision]
        sufficient = [
            {f"row.{name}" for name in names}
            for size in range(4)
            for names in combinations(values, size)
            if not any(all(other[name] == row[name] for name in names) for other in rivals)
        ]
        inputs = model.explain(row=row).to_dict()["inputs"]
        reason = {entry["name"] for entry in inputs if entry["selected"]}
        assert reason in sufficient
        assert len(reason) == len(sufficient[0])


def test_a_bundle_holds_no_cell_that_the_rules_do_not_need(tmp_path):
    frame = messy_frame(0)
    frame["email"] = [f"secret{row}@example.org" for row in range(len(frame))]
    frame.loc[0, "not"] = "secret diagnosis"
    built(tmp_path, frame, Settings("y"))
    files = [path for path in (tmp_path / "bundle").rglob("*") if path.is_file()]
    assert files
    assert not [path.name for path in files if b"secret" in path.read_bytes()]


def test_the_command_learns_predicts_and_writes_programs(hxc, tmp_path):
    messy_frame(0).assign(id=range(150)).to_csv(tmp_path / "t.csv", index=False)
    rows = messy_frame(1).replace(AWKWARD[0], "unseen")
    rows.to_csv(tmp_path / "new.tsv", sep="\t", index=False)
    run = hxc(
        "learn", "t.csv", "--target", "y", "--ignore", "id", "--test", "new.tsv", "--json",
        "--asp", "t.lp", "--scallop", "t.scl", "--spec", "specs/t.hx", "--row", 1,
    )  # fmt: skip
    result = json.loads(run.stdout)
    assert result["predictions"] == solve((tmp_path / "t.lp").read_text(encoding="utf-8"))
    assert result["accuracy"] == pytest.approx((rows["y"] == result["predictions"]).mean())
    assert result["justification"]["holds"] != result["fallback"][0]
    assert hxc("run", "t.scl").returncode == 0
    batch = hxc("predict", "specs/t.hx", "--instances", "new.tsv", "--json")
    decisions = [json.loads(line)["decision"] for line in batch.stdout.splitlines()]
    assert decisions == [[[label]] for label in result["predictions"]]


def test_the_command_does_not_overwrite_the_table(hxc, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,b\n")
    assert hxc("learn", "t.csv", "--target", "y", "--asp", "t.csv").returncode == 2
    assert (tmp_path / "t.csv").read_text() == "x,y\n1,a\n2,b\n"


@pytest.mark.parametrize(
    ("target", "positive", "name"),
    [
        ("Outcome", "Refused", "refused"), ("Left early", "yes", "left_early"),
        ("label", ">50K", "label"), ("type", None, "outcome"), ("row age", "TRUE", "outcome"),
        ("2024", "1", "outcome"),
    ],
)  # fmt: skip
def test_the_learned_relation_is_named_after_what_it_says(target, positive, name):
    assert relation_name(target, positive) == name


def test_the_command_does_not_replace_an_edited_spec(hxc, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,b\n")
    (tmp_path / "t.hx").write_text("// mine")
    assert "holds another spec" in hxc("learn", "t.csv", "--target", "y", "--spec", "t.hx").stderr
    assert (tmp_path / "t.hx").read_text() == "// mine"
