import csv
import json
from itertools import combinations, product

import numpy as np
import pytest
from PIL import Image

from hxdsl.bench import sufficiency
from hxdsl.bench.comparison import Effort, compare
from hxdsl.bench.methods import WholeModelShap
from hxdsl.bench.picture import side_by_side
from hxdsl.bench.tables import Table, tables
from hxdsl.errors import HxError
from hxdsl.verifier.query import Verdict

SPEC = """
network bit { input = image(2, 2), layers = [dense(2)], labels = [0, 1] }
input x[2]: bit
rules { rel both() = x(0, 1), x(1, 1) }
output both
data { bit = npz("bits.npz") }
"""
EFFORT = Effort(instances=6, slow_instances=2, cnn_samples=3000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("bench"), np.random.default_rng(0)
    labels = rng.integers(0, 2, 400)
    pictures = 0.3 * rng.random((400, 2, 2)) + 0.7 * labels[:, None, None]
    np.savez(folder / "bits.npz", x=pictures, y=labels)
    (folder / "both.hx").write_text(SPEC)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return compare(folder / "both.hx", folder / "out", EFFORT, print)


def test_every_method_runs_and_formal_sets_are_sufficient(results):
    assert [len(entries) for entries in results.methods.values()] == [6, 6, 6, 2, 6]
    assert results.baseline["accuracy"] > 0.95
    wide, narrow = tables([results])[1].rows[:2]
    assert (wide[1], *wide[-3:]) == ("HX-formal, epsilon 1", "100", "100", "0")
    assert narrow[-2] == "100"


@pytest.mark.parametrize("epsilon", [1.0, 0.45])
def test_verdicts_equal_a_search_of_the_corners(results, epsilon):
    """The network is linear, so an input reaches a label if a corner of its box does."""
    bundle, verdicts = results.model.bundle, set()
    subsets = [list(some) for size in (0, 2, 3) for some in combinations(range(4), size)]

    def reached(point, fixed):
        corners = np.clip(point + epsilon * np.array([*product((-1, 1), repeat=4)]), 0, 1)
        corners[:, fixed] = point[fixed]
        return set(bundle.networks["bit"].logits(corners).argmax(axis=1))

    for number, sets in product(range(4), zip(subsets, reversed(subsets), strict=True)):
        instance = results.model.examples[number]
        decisions = {all(pair) for pair in product(*map(reached, instance.values, sets))}
        fixed = {index: features for index, features in enumerate(sets) if features}
        verdict = sufficiency.check(bundle, instance, fixed, epsilon)
        assert verdict is (Verdict.PROVED if len(decisions) == 1 else Verdict.REFUTED)
        verdicts.add(verdict)
    assert len(verdicts) == 2


def test_whole_model_values_add_up_to_the_probability_of_the_decision(results):
    model = results.model
    found = WholeModelShap(model).attribute(model.examples[0])
    logits = model.bundle.networks["bit"].logits(np.array(model.examples[0].values))
    both = np.prod(1 / (1 + np.exp(logits[:, 0] - logits[:, 1])))
    expected = both if model.predict(model.examples[0]).decision else 1 - both
    assert found.base + found.values.sum() == pytest.approx(expected)


def test_a_second_run_does_only_what_is_missing(results, folder):
    for name in ("hx-shap-3.json", "cnn-3000-shap-1.json"):
        next((folder / "out").rglob(name)).write_text('{"cut off')
    done = []
    again = compare(folder / "both.hx", folder / "out", EFFORT, done.append)
    assert done[1:] == ["both: hx-shap 4/6", "both: cnn-3000-shap 2/6"]
    assert again.training == results.training
    for method, entries in again.methods.items():
        before = json.loads(json.dumps([entry["sets"] for entry in results.methods[method]]))
        assert json.loads(json.dumps([entry["sets"] for entry in entries])) == before


def test_the_command_prints_csv_and_draws(results, folder, hxc):
    sizes = ("--instances", 6, "--slow-instances", 2, "--cnn-samples", 3000)
    run = hxc("bench", "both.hx", "--out", "out", "--csv", *sizes, cwd=folder)
    parts = [list(csv.reader(part.splitlines())) for part in run.stdout.split("\n\n")]
    assert [len(rows) for rows in parts] == [2, 6, 6]
    colours = Image.open(folder / "out" / "both.png").getcolors(1 << 16)
    assert (230, 159, 0) in {colour for _, colour in colours}


def test_an_example_that_is_not_there_is_not_drawn(results):
    with pytest.raises(HxError, match="there is no example 900"):
        side_by_side(results, 900)


def test_names_stay_text():
    table = Table("T", ["Task"], [["=1+1|<b>"]])
    assert table.csv() == "Task\n'=1+1|<b>\n"
    assert r"| =1+1\|\<b\> |" in table.markdown()


def test_attributions_are_the_same_alone_and_in_a_batch_on_two_workers(results, folder, hxc):
    instance = results.model.examples[0]
    line = json.dumps({"x": [values.tolist() for values in instance.values]})
    (folder / "twice.jsonl").write_text(f"{line}\n{line}\n")
    options = ("--instances", folder / "twice.jsonl", "--neural", "shap", "--workers", 2, "--json")
    run = hxc("explain", results.model.folder, *options)
    alone = results.model.explain(instance, neural="shap").to_dict()
    first, *others = (
        [(each["attributions"], each["shap"]) for each in result["inputs"] if each["selected"]]
        for result in (alone, *map(json.loads, run.stdout.splitlines()))
    )
    assert first
    assert others == [first, first]
