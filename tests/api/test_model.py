import json
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import hxdsl
from hxdsl.model import open_model
from tests.project import LABELS, without_times, write_network

CARDS = {"card": ["0.png", "1.png"], "turn": 1}


def test_paths_pictures_arrays_and_tensors_give_one_explanation(game):
    model = hxdsl.load("build/game")
    pictures = [Image.open(name) for name in CARDS["card"]]
    arrays = np.stack([np.asarray(picture) for picture in pictures])
    expected = without_times(model.explain(**CARDS).to_dict())
    assert [entry["selected"] for entry in expected["inputs"]] == [False, True, True]
    for cards in (pictures, arrays, arrays / 255, torch.from_numpy(arrays)):
        assert without_times(model.explain(card=cards, turn=1).to_dict()) == expected


def test_options_go_beside_the_inputs(game):
    model = hxdsl.load("build/game")
    wide, narrow = model.explain(**CARDS), model.explain(**CARDS, epsilon=0.5)
    assert narrow.to_dict()["guarantee"]["epsilon"] == 0.5
    assert len(narrow.inputs[1].features) < len(wide.inputs[1].features)
    with pytest.raises(hxdsl.HxError, match="did you mean `epsilon`"):
        model.explain(**CARDS, epsilom=0.5)


def test_an_input_may_have_the_name_of_an_option(tmp_path):
    spec = tmp_path / "shop.hx"
    spec.write_text("input order: 0..9\nrules { rel large() = order(n), n > 5 }\noutput large\n")
    model = hxdsl.build(spec, tmp_path / "shop")
    assert model.explain(order=7).decision == ((),)
    assert model.explain({"order": 2}, order="raster").policy.order == "raster"


def test_networks_from_ones_own_loop_are_bundled_and_never_silently_replaced(game):
    spec = game / "game.hx"
    spec.write_text(spec.read_text().replace('weights = "bars.onnx"', "layers = [dense(3)]"))
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(36, 3))
    data = np.load("bars.npz")
    pictures = torch.tensor(data["x"] / 255, dtype=torch.float32)
    answers = [LABELS[label] for label in data["y"]]
    rules, optimiser = hxdsl.rules(spec), torch.optim.Adam(network.parameters(), 0.1)
    for _ in range(20):
        chances = network(pictures).softmax(-1)
        loss = rules.loss(answers, card=torch.stack([chances] * 2, 1), turn=[0] * len(answers))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    model = hxdsl.build(spec, networks={"bars": network})
    assert model.accuracy == 1
    expected = network(pictures).detach().numpy()
    logits = model.bundle.networks["bars"].logits(pictures.double().flatten(1).numpy())
    np.testing.assert_allclose(logits, expected, atol=1e-4)
    assert open_model(spec).report is None
    spec.write_text(spec.read_text().replace("0..1", "[1, 0]"))
    with pytest.raises(hxdsl.HxError, match="your own training loop"):
        open_model(spec)


def test_a_data_frame_of_one_row_is_an_instance(tmp_path):
    frame = pd.DataFrame({"order": [7, 2, None], "reason": ["a", "b", "c"]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    spec = tmp_path / "shop.hx"
    spec.write_text('input x: table("t.csv") rules { rel big() = x_order(n), n > 5 } output big')
    model = hxdsl.build(spec, tmp_path / "shop")
    assert [model.predict(frame.iloc[[row]]).decision for row in range(3)] == [((),), (), ()]
    assert model.explain(order=7, reason="a").decision == ((),)  # columns, not options
    for wrong in (frame, "a.png"):
        with pytest.raises(hxdsl.HxError):
            model.predict(wrong)


def test_a_folder_of_pictures_may_spell_its_label_in_another_case(game):
    for number, folder in enumerate(["A", "b", "c"]):
        (game / "photos" / folder).mkdir(parents=True)
        (game / f"{number}.png").rename(game / "photos" / folder / "x.png")
    (game / "cased.hx").write_text(
        'network n { weights = "bars.onnx", input = image(6, 6), labels = ["a", "B", "c"] }'
        'input x: n output x test { n = folders("photos") }'
    )
    model = hxdsl.build("cased.hx")
    assert {example.answer for example in model.examples} == {(("a",),), (("B",),), (("c",),)}


def test_numpy_and_torch_scalars_are_options_too(game):
    model = hxdsl.load("build/game")
    expected = without_times(model.explain(**CARDS, epsilon=0.5, reasons=2).to_dict())
    for epsilon in (np.float32(0.5), torch.tensor(0.5), {"bars": np.float32(0.5)}):
        given = {"epsilon": epsilon, "reasons": np.int64(2), "workers": np.int8(1)}
        found = model.explain(**CARDS, **given).to_dict()
        assert without_times(json.loads(json.dumps(found))) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": {"bar": 0.5}}, "no network `bar`; did you mean `bars`"),
        ({"epsilon": {"bars": -1}}, "`epsilon` must be a finite number"),
        ({"why_not": "false"}, "`why_not` must be True or False"),
        ({"about": ("played", "[/x]")}, "`about` must be a fact as text"),
        ({"workers": 0}, "`workers` must be a whole number, 1 or more"),
    ],
)
def test_a_wrong_option_is_refused_by_name(game, options, message):
    with pytest.raises(hxdsl.HxError, match=message):
        hxdsl.load("build/game").explain(**CARDS, **options)


def test_wrong_arguments_are_refused_by_name(game):
    model = hxdsl.load("build/game")
    for call, message in [
        (lambda: model.example("0"), "an example's number must be"),
        (lambda: model.predict(**CARDS, probabilities=2.5), "`probabilities` must be"),
        (lambda: hxdsl.build((game / "game.hx").read_text()), "not its text"),
        (lambda: hxdsl.build("game.hx", networks=torch.nn.Linear(36, 3)), "by its name"),
    ]:
        with pytest.raises(hxdsl.HxError, match=message):
            call()


def test_probabilities_true_lists_what_the_command_does(game):
    likely = hxdsl.load("build/game").predict(**CARDS, probabilities=True).to_dict()
    assert len(likely["probabilities"]) == len(LABELS)


def test_a_pickled_model_opens_its_bundle_again_unless_that_was_replaced(game):
    model = hxdsl.load("build/game")
    assert pickle.loads(pickle.dumps(model)).predict(**CARDS).decision == ((LABELS[1],),)
    write_network(game / "bars.onnx", seed=1)
    stale = pickle.dumps(hxdsl.build("game.hx"))
    write_network(game / "bars.onnx", seed=2)
    hxdsl.build("game.hx")
    with pytest.raises(hxdsl.HxError, match="was built again"):
        pickle.loads(stale)


def test_tree_prints_a_long_derivation(tmp_path):
    spec = tmp_path / "all.hx"
    spec.write_text("input x[20]: 0..1 rules { rel n(n) = n := count(i: x(i, 1)) } output n")
    model = hxdsl.build(spec, tmp_path / "all")
    assert "x(7, 1)" not in str(model.explain(x=[1] * 20))
    assert "x(7, 1)" in str(model.explain(x=[1] * 20, tree=True))
