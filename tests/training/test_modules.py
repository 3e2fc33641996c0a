"""The rules as torch modules: our own, and scallopy's."""

import sys
from itertools import product

import numpy as np
import pytest
import torch

import hxdsl
from hxdsl.errors import HxError
from hxdsl.training.modules.rules_layer import RulesLayer
from hxdsl.training.modules.scallop import ScallopModel
from hxdsl.values import same_answer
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


@pytest.mark.parametrize("rows", ["out(a + b)", "out(a), out(2 * b)"])
def test_answers_are_matched_within_the_tolerance(tmp_path, rows):
    rules = " ".join(f"rel {row} = x(0, a), x(1, b)" for row in rows.split(", "))
    text = f"input x[2]: n rules {{ {rules} }} output out {{ tolerance = 1 }}"
    layer = layer_of(tmp_path, network("n", [0, 1, 2]) + text, logits=True)
    x = torch.tensor(np.random.default_rng(0).normal(size=(3, 2, 3)), requires_grad=True)
    answers, p = [((1,),), ((0,), (3,)), ((2,), (3,))], x.softmax(dim=2)
    expected = torch.zeros(3, dtype=x.dtype)
    for (task, answer), a, b in product(enumerate(answers), range(3), range(3)):
        decision = ((a,), (2 * b,)) if "," in rows else ((a + b,),)
        expected[task] += p[task, 0, a] * p[task, 1, b] * same_answer(decision, answer, 1)
    torch.testing.assert_close(layer.log_probability(answers, x=x).exp(), expected)
    assert torch.autograd.gradcheck(lambda x: layer.loss(answers, x=x), x)


def test_a_diverged_network_shows_in_the_loss(tmp_path):
    layer, x = layer_of(tmp_path, SUM), torch.tensor([[0.2, 0.5, 0.3], [torch.nan] * 3])
    assert layer.loss([1, 1], x=x, y=x, bonus=[0, 0]).isnan()
    assert layer(x=x, y=x, bonus=[0, 0]).isnan().all(dim=1).tolist() == [False, True]
    with pytest.raises(HxError, match="an answer for each task"):
        layer.loss(1, x=x, y=x, bonus=[0, 0])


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
        ({"x": [torch.ones(3)] * 2}, "x: expected one tensor, not list"),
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
    (tmp_path / "plain.hx").write_text("input a: 0..1 rules { rel out(n) = a(n) } output out")
    with pytest.raises(HxError, match=r"^scallopy is not installed"):
        hxdsl.build(tmp_path / "plain.hx", tmp_path / "bundle").to_scallopy()


def test_training_through_scallopy_and_back_to_it(tmp_path):
    pytest.importorskip("scallopy")
    save_points(tmp_path / "n.npz", [0, 1, 2])
    more = "rules { rel low() = not x(2) or not y(2) }\nassume low\n"
    (tmp_path / "sum.hx").write_text(SUM + more + "train { engine = scallopy, epochs = 1 }")
    built = hxdsl.build(tmp_path / "sum.hx", tmp_path / "bundle")
    assert built.accuracy == share_right(built.bundle.networks["n"], 3) == 1

    model, rng = hxdsl.load(tmp_path / "bundle").to_scallopy(), np.random.default_rng(1)
    x, y, bonus = points([0, 2, 1], rng), points([1, 1, 0], rng), [False, True, True]
    p = model(x=x, y=y, bonus=bonus)
    assert [model.rows[at] for at in p.argmax(dim=1)] == [(1,), (4,), (2,)]
    logits = [model.networks["n"](torch.tensor(own).float()) for own in (x, y)]
    ours = built.rules(logits=True)(x=logits[0], y=logits[1], bonus=bonus)
    torch.testing.assert_close(p, ours, atol=0.05, rtol=0)  # ours is joint with `low`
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
