import json
from dataclasses import replace

import numpy as np
import pytest

from hxdsl.audit.auditor import audit
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.policy import Policy
from hxdsl.bundle.signature import Space
from hxdsl.errors import HxError
from hxdsl.network.layers import Network
from hxdsl.network.onnx.export import to_onnx
from tests.audit.saving import (
    audited,
    explain,
    refutation,
    remove_feature,
    set_witness_points,
    witness_points,
)
from tests.explain.systems import System
from tests.network.models import reader, vector
from tests.verifier.cases import dense

# Label 1 when the values add up to more than 2.
SUM = Network(4, (dense([[0, 0, 0, 0], [1, 1, 1, 1]], [2, 0]),))
HIGH = np.array([0.9, 0.8, 0.7, 0.8])


@pytest.fixture
def bundle():
    system = System().read("x", SUM, (2,), count=2)
    gates = system.gates()
    totals = gates.sums([0, 1])
    return system.finish(gates, {(0,): totals[2] ^ 1, (1,): totals[2]})


def saved_of(bundle, **question):
    return explain(bundle, Instance((HIGH, HIGH)), Policy(epsilon=0.5), **question).to_saved()


def move_witness(change):
    def apply(saved):
        points = witness_points(entry := saved["inputs"][0])
        change(points[0], entry["features"])
        set_witness_points(entry, points)

    return apply


def widen_everywhere(saved):
    for part in (saved["guarantee"], *saved["inputs"]):
        part["epsilon"] = 1.0
    saved["guarantee"]["epsilons"]["x"] = 1.0


def first(**changes):
    return lambda saved: saved["inputs"][0].update(changes)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda saved: saved.update(bundle="0" * 64), "another bundle"),
        (lambda saved: saved.update(decision=[[0]]), "the decision is [[1]]"),
        (lambda saved: saved["inputs"].pop(), "its inputs are not the model's"),
        (lambda saved: saved["inputs"][0]["features"].pop(), "has a witness, but is free"),
        (lambda saved: remove_feature(saved["inputs"][0]), "it can reach x[0] = 0"),
        (lambda saved: saved["inputs"][0]["witnesses"].pop(), "has no witness"),
        (lambda saved: saved["inputs"][0]["witnesses"][0].update(label=1), "label that is stated"),
        (lambda saved: saved["guarantee"].update(epsilon=1.0), "two values for an epsilon"),
        (lambda saved: saved["guarantee"].update(margins={"x": 0.0}), "not the bundle's"),
        (lambda saved: saved["guarantee"].update(assumed=["made_up"]), "assumptions that hold"),
        (lambda saved: saved["guarantee"].update(neural="shap"), "attributions"),
        (lambda saved: saved["guarantee"].update(neural="none"), "have no method"),
        (widen_everywhere, "it can reach"),
        (first(selected=False), "it is broken by x[0] = 0"),
        (first(label=0), "x[0] does not have the label"),
        (first(value=[1.0, 1.0, 1.0, 1.5]), "outside the input's range"),
        (first(allowed=[0, 1]), "it is broken by"),
        (first(features=None), "has no features"),
        (first(features=[0, 1, 2, 3]), "moves another fixed feature"),
        (first(features=[4]), "does not exist"),
        (first(lower_bound=4), "fewer than `lower_bound`"),
        (first(undecided=[4]), "undecided"),
        (first(near_tie=True, features=[0, 1, 2, 3]), "not within the margin"),
        (first(witness_points="AAAA"), "cannot be unpacked"),
        (move_witness(lambda point, fixed: point.fill(0.0)), "leaves epsilon"),
        (move_witness(lambda point, fixed: point.fill(np.nan)), "leaves epsilon"),
        (move_witness(lambda point, fixed: np.copyto(point, HIGH)), "label that is stated"),
    ],
)
def test_a_changed_reason_is_refuted(change, words, bundle, tmp_path):
    saved = saved_of(bundle)
    assert audited(bundle, saved, tmp_path).verdict == "confirmed"
    change(saved)
    assert words in refutation(bundle, saved, tmp_path)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"to_value": HIGH.tolist()}, "get the new labels"),
        ({"to_value": [0.0] * 4, "features": [0, 1, 2, 3]}, "more than epsilon"),
        ({"to_value": (HIGH - 0.5).tolist()}, "moves other features"),
        ({"to_value": (HIGH - 0.5).tolist(), "features": [0, 1, 2, 3]}, "need not change"),
        ({"to": 1}, "keeps its label"),
        ({"selected": False}, "bring it about: they do not"),
    ],
)
def test_a_changed_why_not_is_refuted(changes, words, bundle, tmp_path):
    saved = saved_of(bundle, why_not=True)
    assert audited(bundle, saved, tmp_path).verdict == "confirmed"
    next(entry for entry in saved["inputs"] if entry["selected"]).update(changes)
    assert words in refutation(bundle, saved, tmp_path)


def test_a_near_tie_is_confirmed(bundle, tmp_path):
    saved = explain(bundle, Instance((np.full(4, 0.5), HIGH))).to_saved()
    assert saved["inputs"][0]["near_tie"]
    assert audited(bundle, saved, tmp_path).verdict == "confirmed"


def test_out_of_time_is_undecided_and_hides_no_replay(bundle, tmp_path):
    saved = saved_of(bundle)
    assert audited(bundle, saved, tmp_path, timeout=1e-9).verdict == "undecided"
    saved["inputs"][1]["witnesses"][0]["label"] = 1
    assert audited(bundle, saved, tmp_path, timeout=1e-9).verdict == "refuted"


def test_the_smallest_reason_of_a_count(tmp_path):
    system = System().plain("x", [False, True], count=24)
    gates = system.gates()
    enough = gates.any_of(wire for total, wire in gates.sums(range(24)).items() if total >= 12)
    counting = system.finish(gates, {(): enough}, types=())
    saved = explain(counting, Instance((True,) * 24)).to_saved()
    assert saved["guarantee"]["smallest"]
    assert audited(counting, saved, tmp_path).verdict == "confirmed"
    saved["guarantee"]["fewest_inputs"] = 13
    assert "is a reason" in refutation(counting, saved, tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-9], "is not JSON"),
        (lambda text: "[]", "is not a saved explanation"),
        (lambda text: text.replace('"bundle"', '"other"'), "is not a saved explanation"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "upgrade hxdsl"),
        (lambda text: text.replace('"selected": true', '"selected": 1'), r"inputs\[0\].selected"),
        (lambda text: text.replace('"x": 0.5', '"x": NaN'), "is damaged"),
    ],
)
def test_a_damaged_file_is_an_error(change, message, bundle, tmp_path):
    (tmp_path / "saved.json").write_text(change(json.dumps(saved_of(bundle))))
    with pytest.raises(HxError, match=message):
        audit(bundle, tmp_path / "saved.json", 10)


def test_the_command(hxc, tmp_path):
    (tmp_path / "sum.onnx").write_bytes(to_onnx(SUM, reader(vector(4), 2)))
    (tmp_path / "m.hx").write_text(
        'network n { weights = "sum.onnx", input = vector(4), labels = [0, 1] }\n'
        "input x: n\nrules { rel high() = x(1) }\noutput high\n"
    )
    assert hxc("explain", "m.hx", "x=.9,.8,.7,.6", "--save", "a.json").returncode == 0
    confirmed = hxc("verify", "build/m", "a.json")
    assert confirmed.returncode == 0 and "Confirmed" in confirmed.stdout
    assert "unchecked  lower_bound" in confirmed.stdout
    saved = json.loads((tmp_path / "a.json").read_text())
    remove_feature(saved["inputs"][0])
    (tmp_path / "a.json").write_text(json.dumps(saved))
    refuted = hxc("verify", "build/m", "a.json", "--json")
    assert (refuted.returncode, json.loads(refuted.stdout)["verdict"]) == (1, "refuted")


def test_a_reason_with_a_head_too_many_is_not_smallest(tmp_path):
    network = Network(1, (dense([[0]] * 6, [0, 1] * 3),))
    system = System().read("x", network, (2, 2, 2))
    gates = system.gates()
    first, second, third = (gates.leaf(head, 1) for head in range(3))
    bundle = system.finish(gates, {(0,): gates.any_of([first, gates.all_of([second, third])])})
    saved = explain(bundle, Instance((np.zeros(1),)), Policy(neural="none")).to_saved()
    saved["inputs"][0].update(heads=["h1", "h2"], allowed={"h1": [1], "h2": [1]})
    assert "fewer heads: [x.h0] is a reason" in refutation(bundle, saved, tmp_path)


def both_read_one(network, values, epsilon):
    """Why not both inputs have label 1."""
    system = System().read("x", network, (2,), count=2)
    system.readers["x"] = replace(system.readers["x"], space=Space("vector", (1,), high=(2e12,)))
    gates = system.gates()
    both = gates.sums([0, 1])[2]
    bundle = system.finish(gates, {(0,): both ^ 1, (1,): both})
    instance = Instance(tuple(np.array([value]) for value in values))
    return bundle, explain(bundle, instance, Policy(epsilon=epsilon), why_not=True).to_saved()


def test_epsilon_has_no_slack_at_large_values(tmp_path):
    network = Network(1, (dense([[0], [1]], [0, -1e12]),))
    bundle, saved = both_read_one(network, (1e12 - 0.25, 1e12 + 1), 0.5)
    assert audited(bundle, saved, tmp_path).verdict == "confirmed"
    saved["inputs"][0]["to_value"] = [1e12 + 0.5]
    assert "more than epsilon" in refutation(bundle, saved, tmp_path)


@pytest.mark.parametrize(("second", "verdict"), [(0.0, "confirmed"), (1.0, "undecided")])
def test_a_lost_tie_is_undecided_unless_another_input_settles_it(second, verdict, tmp_path):
    network = Network(1, (dense([[0], [1]], [0, -0.75]),))
    bundle, saved = both_read_one(network, (0.5, second), 0.25)
    saved["change"]["out_of_reach"] = True
    assert audited(bundle, saved, tmp_path).verdict == verdict
