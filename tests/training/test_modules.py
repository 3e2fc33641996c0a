"""The rules as torch modules: our own, and scallopy's."""

import sys

import numpy as np
import pytest
import torch

from hxdsl.errors import HxError
from hxdsl.training.modules.rules_layer import RulesLayer
from hxdsl.training.modules.scallop import ScallopModel
from hxdsl.training.pipeline import fit
from tests.training.support import (
    SIZE,
    compile_text,
    fit_text,
    goal_of,
    network,
    points,
    save_points,
    share_right,
)

SUM = network("n", [0, 1, 2]) + """input x: n
    input y: n
    input bonus: [false, true]
    rules { rel out(if c then a + b + 1 else a + b) = x(a), y(b), bonus(c) }
    output out
    data { n = npz("n.npz") }\n"""  # fmt: skip


def layer_of(folder, text, **options):
    save_points(folder / "n.npz", [0, 1, 2])
    spec, lowered = compile_text(folder, text)
    return RulesLayer(lowered.signature, goal_of(spec, lowered), **options)


def test_probabilities_of_rows_and_answers(tmp_path):
    layer = layer_of(tmp_path, SUM)
    x, y = torch.tensor([[0.2, 0.5, 0.3]] * 2), torch.tensor([[0.6, 0.4, 0.0]] * 2)
    assert layer.rows == [(total,) for total in range(6)]
    p = layer(x=x, y=y, bonus=[False, True])
    sums = [0.12, 0.38, 0.38, 0.12]
    torch.testing.assert_close(p, torch.tensor([[*sums, 0, 0], [0, *sums, 0]]))
    loss = layer.loss(torch.tensor([1, 1]), x=x, y=y, bonus=torch.tensor([False, True]))
    assert loss.item() == pytest.approx(-np.log([0.38, 0.12]).mean())


@pytest.mark.parametrize("logits", [False, True])
def test_gradients_equal_finite_differences(tmp_path, logits):
    layer = layer_of(tmp_path, SUM, logits=logits)
    x, y = (torch.tensor(a, requires_grad=True) for a in np.random.default_rng(0).random((2, 2, 3)))
    assert torch.autograd.gradcheck(lambda x, y: layer(x=x, y=y, bonus=[0, 1]), (x, y))
    assert torch.autograd.gradcheck(lambda x, y: layer.loss([2, 3], x=x, y=y, bonus=[0, 1]), (x, y))


def test_heads_and_absent_inputs(tmp_path):
    text = f"""network n {{ input = vector({SIZE}) heads = {{ on = [false, true], size = 1..3 }} }}
        input x[..3]: n
        rules {{ rel out(t) = t := sum[i](s: x_on(i, true), x_size(i, s)) }}
        output out"""
    two_on, three_off, nothing = [0, 1, 0, 1, 0], [1, 0, 0, 0, 1], [0] * 5
    x = torch.tensor([[two_on, two_on], [two_on, three_off], [two_on, nothing]]).float()
    layer = layer_of(tmp_path, text)
    torch.testing.assert_close(layer.log_probability([4, 2, 2], x=x), torch.zeros(3))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": torch.ones(2, 4)}, r"x: expected the shape \(batch, 3\), not \(2, 4\)"),
        ({"x": -torch.ones(2, 3)}, "apply softmax"),
        ({"bonus": [True]}, "batches differ in size"),
        ({"bonus": ["perhaps", True]}, "bonus: "),
        ({"z": 1}, "the rules take x, y, bonus"),
    ],
)
def test_wrong_arguments(tmp_path, change, message):
    inputs = {"x": torch.ones(2, 3), "y": torch.ones(2, 3), "bonus": [True, False]}
    with pytest.raises(HxError, match=message):
        layer_of(tmp_path, SUM)(**inputs | change)


def test_without_scallopy_there_is_one_clear_message(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "scallopy", None)
    save_points(tmp_path / "n.npz", [0, 1, 2])
    with pytest.raises(HxError, match=r"^scallopy is not installed[^\n]*$"):
        fit_text(tmp_path, SUM + "train { engine = scallopy }")


def test_training_through_scallopy_and_back_to_it(tmp_path):
    pytest.importorskip("scallopy")
    save_points(tmp_path / "n.npz", [0, 1, 2])
    more = "rules { rel low() = not x(2) or not y(2) }\nassume low\n"
    spec, lowered = compile_text(tmp_path, SUM + more + "train { engine = scallopy, epochs = 1 }")
    fitted = fit(spec, lowered, {})
    assert fitted.accuracy == share_right(fitted.networks["n"], 3) == 1

    goal, rng = goal_of(spec, lowered), np.random.default_rng(1)
    model = ScallopModel(
        lowered.signature, goal, fitted.networks, lowered.scallop, lowered.program.inputs
    )
    p = model(x=points([0, 2, 1], rng), y=points([1, 1, 0], rng), bonus=[False, True, True])
    assert [model.rows[at] for at in p.argmax(dim=1)] == [(1,), (4,), (2,)]
    p[:, 0].sum().backward()
    assert all(parameter.grad.any() for parameter in model.parameters())


def test_scallopy_agrees_on_decimals_text_and_absent_inputs(tmp_path):
    pytest.importorskip("scallopy")
    text = """input x[..2]: ["1", "3"]
        input level: real(0, 10)
        rules { rel out(s, 1.0 / s as f32) = x(0, s), not x(1, _), level(l), l > 2.2 }
        output out"""
    spec, lowered = compile_text(tmp_path, text)
    goal = goal_of(spec, lowered)
    model = ScallopModel(lowered.signature, goal, {}, lowered.scallop, lowered.program.inputs)
    inputs = {"x": [["3"], ["1"], ["1", "3"], ["1"]], "level": [2.3, 9, 9, 2.2]}
    assert model(**inputs).tolist() == [[0, 1], [1, 0], [0, 0], [0, 0]]
    assert RulesLayer(lowered.signature, goal)(**inputs).tolist() == model(**inputs).tolist()
