import json
import math
import shutil
from pathlib import Path

import pytest

import hxdsl
from hxdsl.bundle import manifest, store
from hxdsl.bundle.signature import Interval, NoFact
from hxdsl.errors import HxError

BUNDLE = Path("build/game")
CARDS = {"card": ["0.png", "1.png"], "turn": 1}


def forge(change):
    """Edit plan.json as a stranger could: with all its hashes put right."""
    document = json.loads((BUNDLE / "plan.json").read_text())
    change(document)
    document["digest"] = manifest._digest(document)
    (BUNDLE / "plan.json").write_text(json.dumps(document))


def test_a_moved_bundle_needs_neither_spec_nor_data(game):
    moved = shutil.move(BUNDLE, game / "elsewhere")
    for name in ("game.hx", "bars.npz", "bars.onnx"):
        (game / name).unlink()
    model = hxdsl.load(moved)
    assert model.explain(**CARDS).decision == (("[/x]",),)
    with pytest.raises(HxError, match="no held-out examples"):
        model.predict()


@pytest.mark.parametrize("step", ["hash_file", "_check_signature"])
def test_a_build_during_a_load_gives_one_bundle_whole(game, monkeypatch, step):
    spec, usual = game / "game.hx", getattr(store, step)
    spec.write_text(spec.read_text().replace("card(i, l)", "card(1 - i, l)"))

    def after_a_build(*arguments):
        monkeypatch.setattr(store, step, usual)
        hxdsl.build(spec)
        return usual(*arguments)

    monkeypatch.setattr(store, step, after_a_build)
    model = hxdsl.load(BUNDLE)
    assert model.bundle.digest == store.read_manifest(BUNDLE).digest
    assert model.predict(**CARDS).decision == (("<b>one",),)


def test_a_bundle_names_no_path_and_holds_no_example(game, built_game):
    example = hxdsl.load(BUNDLE).example(0).values[0]
    for path in BUNDLE.iterdir():
        assert str(built_game).encode() not in path.read_bytes()
        assert example.tobytes() not in path.read_bytes()


@pytest.mark.parametrize("damage", ["cut", "flip", "delete"])
def test_damage_to_any_file_is_refused_by_name(game, damage):
    for path in sorted(BUNDLE.iterdir()):
        whole = path.read_bytes()
        if damage == "delete":
            path.unlink()
        else:
            at = whole.index(b'"margin"') + 1 if path.name == "plan.json" else len(whole) // 2
            rest = bytes([whole[at] ^ 1]) + whole[at + 1 :] if damage == "flip" else b""
            path.write_bytes(whole[:at] + rest)
        with pytest.raises(HxError, match=path.name):
            hxdsl.load(BUNDLE)
        path.write_bytes(whole)


def test_a_newer_format_says_so(game):
    forge(lambda plan: plan.update(format=2))
    with pytest.raises(HxError, match=r"format 2.*upgrade"):
        hxdsl.load(BUNDLE)


@pytest.mark.parametrize(
    "change",
    [
        lambda plan: plan["files"].update({"../../game.hx": store.hash_file(Path("game.hx"))}),
        lambda plan: plan["networks"]["bars"].update(margin=-1.0),
        lambda plan: plan["signature"]["inputs"][0].update(variables=[99]),
        lambda plan: plan["signature"]["variables"][0]["labels"].append("more"),
        lambda plan: plan["signature"]["readers"]["bars"]["space"].update(shape=[7, 7, 1]),
        lambda plan: plan.update(output="nothing"),
        lambda plan: plan.update(signature=[]),
    ],
)
def test_a_forged_plan_is_refused(game, change):
    forge(change)
    with pytest.raises(HxError, match="damaged"):
        hxdsl.load(BUNDLE)


def test_a_link_out_of_the_bundle_is_not_followed(game):
    outside = shutil.move(BUNDLE / "bars.weights.npz", game / "outside.npz")
    (BUNDLE / "bars.weights.npz").symlink_to(outside)
    with pytest.raises(HxError, match="outside the bundle"):
        hxdsl.load(BUNDLE)


def test_every_kind_of_label_survives_the_plan():
    labels = (True, 1, 1.5, "missing", NoFact.MISSING, Interval(-math.inf, 2.2, False, True, True))
    stored = json.loads(json.dumps([manifest._encode_label(label) for label in labels]))
    assert repr(manifest._decode_labels(stored)) == repr(labels)


def test_examples_are_a_sequence_that_outlives_its_file(game):
    examples = hxdsl.load(BUNDLE).examples
    shutil.rmtree("build")
    assert [each.answer for each in examples[-2:]] == [examples[-2].answer, examples[-1].answer]
    assert repr(examples) == f"<{len(list(examples))} held-out examples>"
