import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from hxdsl.errors import HxError
from hxdsl.network.layers import Dense, Network
from hxdsl.spec.loader import load_spec
from hxdsl.spec.lowering import lower
from hxdsl.training.modules import given
from hxdsl.training.pipeline import fit
from hxdsl.training.probability import likelihood
from hxdsl.training.trainer import compact, starts
from hxdsl.training.trainer.objective import Objective
from tests.training.support import (
    SIZE,
    compile_text,
    fit_text,
    network,
    points,
    save_points,
    save_tasks,
    share_right,
)

SPECS = Path(__file__).parents[2] / "specs"
DRAWN, GIVEN = 'data { n = npz("n.npz") }\n', 'data { tasks = jsonl("t.jsonl") }\n'
SUM = network("n", [0, 1, 2]) + (
    "input x[2]: n\nrules { rel out(a + b) = x(0, a), x(1, b) }\noutput out\n"
)
DIFFER = network("n", ["cat", "dog"]) + (
    "input x[2]: n\nrules { rel out(a != b) = x(0, a), x(1, b) }\noutput out\n"
)


def save_pairs(path, labels, answer, count=400):
    rng = np.random.default_rng(0)
    pairs = rng.integers(labels, size=(count, 2))
    save_tasks(path, [{"x": points(pair, rng), "answer": answer(*pair)} for pair in pairs])


def test_lex6_is_learned_from_answers_alone():
    spec = load_spec(SPECS / "lex6.hx")
    fitted = fit(spec, lower(spec), {})
    assert fitted.accuracy >= 0.99 and fitted.label_accuracy["bit"][0] >= 0.99
    assert not fitted.warnings
    assert [value.shape for value in fitted.examples[0].values] == [(784,)] * 6


def test_a_sum_of_sixteen_in_one_rule_is_learned(tmp_path):
    save_points(tmp_path / "n.npz", list(range(10)))
    total, atoms = (
        " + ".join(f"d{i}" for i in range(16)),
        ", ".join(f"x({i}, d{i})" for i in range(16)),
    )
    text = f"input x[16]: n\nrules {{ rel out({total}) = {atoms} }}\noutput out\n"
    fitted = fit_text(tmp_path, network("n", list(range(10))) + text + DRAWN)
    assert fitted.accuracy > 0.95


def test_a_seed_repeats_and_the_callers_state_is_kept(tmp_path):
    def state():
        numbers = np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
        return random.getstate(), numbers, torch.get_num_threads(), np.float64(5e-324) * 2

    def weights(seed):
        fitted = fit_text(tmp_path, SUM + DRAWN + f"train {{ epochs = 1, seed = {seed} }}")
        return fitted.networks["n"].layers[0].weight

    save_points(tmp_path / "n.npz", [0, 1, 2])
    before = state()
    with torch.no_grad():
        first = weights(1)
    assert (first == weights(1)).all() and (first != weights(2)).any()
    assert state() == before


def test_progress_goes_to_standard_error(tmp_path, capfd):
    save_points(tmp_path / "n.npz", [0, 1, 2])
    fit_text(tmp_path, SUM + DRAWN + "train { epochs = 1 }")
    shown = capfd.readouterr()
    assert shown.out == "" and "64 steps" in shown.err


def test_trained_and_imported_networks_and_plain_inputs_together(tmp_path):
    save_points(tmp_path / "n.npz", [0, 1, 2])
    save_points(tmp_path / "f.npz", [0, 1])
    frozen = Network(SIZE, (Dense(0.01 * np.eye(2, SIZE), np.zeros(2)),))
    text = network("n", [0, 1, 2]) + network("f", [0, 1]) + """
        input x: n
        input y: f
        input level: real(0, 10)
        input z: 0..2
        rules { rel out((a + b + c) % 3) = x(a), y(b), z(c), level(l), l > 5.0 }
        output out
        data { n = npz("n.npz"), f = npz("f.npz") }"""  # fmt: skip
    fitted = fit_text(tmp_path, text, {"f": frozen})
    assert fitted.networks["f"] is frozen
    assert fitted.accuracy == share_right(fitted.networks["n"], 3) == 1
    assert fitted.label_accuracy == {"n": (1,), "f": (1,)}


def test_vector_entries_of_very_different_ranges(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform([1000, 0], [5000, 0.001], (1500, 2))
    np.savez(tmp_path / "n.npz", x=x, y=((x[:, 0] > 3000) ^ (x[:, 1] > 0.0005)).astype(int))
    text = """network n { input = vector(2, low = [1000, 0], high = [5000, 0.001])
                          layers = [dense(16), relu, dense(2)] labels = [0, 1] }
        input x[2]: n
        rules { rel out(a + b) = x(0, a), x(1, b) }
        output out\n"""
    assert fit_text(tmp_path, text + DRAWN).label_accuracy["n"][0] > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_swapped_labels_are_put_right(tmp_path, seed):
    save_points(tmp_path / "n.npz", ["cat", "dog"])
    fitted = fit_text(tmp_path, DIFFER + DRAWN + f"train {{ seed = {seed}, epochs = 2 }}")
    assert share_right(fitted.networks["n"], 2) == 1 and not fitted.warnings


def test_labels_that_nothing_can_name_are_reported(tmp_path):
    save_pairs(tmp_path / "t.jsonl", 2, lambda a, b: bool(a != b))
    fitted = fit_text(tmp_path, DIFFER + GIVEN)
    assert fitted.accuracy == 1 and fitted.label_accuracy == {"n": (None,)}
    (warning,) = fitted.warnings
    assert 'cannot tell the labels "cat" and "dog" of `n` apart' in warning


def test_labelled_examples_beside_tasks_are_not_trained_on(tmp_path):
    save_pairs(tmp_path / "t.jsonl", 3, lambda a, b: a + b)
    save_points(tmp_path / "n.npz", [1, 0, 2])
    fitted = fit_text(tmp_path, SUM + 'data { tasks = jsonl("t.jsonl"), n = npz("n.npz") }')
    assert fitted.accuracy == share_right(fitted.networks["n"], 3) == 1
    assert fitted.label_accuracy["n"][0] == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_test_block_that_repeats_the_data_is_pointed_out(tmp_path, seed):
    save_points(tmp_path / "n.npz", [0, 1, 2])
    save_points(tmp_path / "other.npz", [0, 1, 2], seed=seed)
    fitted = fit_text(tmp_path, SUM + DRAWN + 'test { n = npz("other.npz") } train { epochs = 1 }')
    assert [note[:19] for note in fitted.notes] == ([] if seed else ["90% of the examples"])


def test_a_module_that_torch_cannot_export_is_refused(tmp_path):
    class Spectrum(torch.nn.Module):
        def forward(self, x):
            return torch.fft.fft(x).real[:, :3]

    spec, _ = compile_text(tmp_path, SUM)
    with pytest.raises(HxError, match=r"cannot export network `n`.*fft"):
        given.export(spec, {"n": Spectrum()}, tmp_path)


@pytest.mark.parametrize("supervise", [0, 1])
def test_a_shortcut_is_reported_and_supervision_mends_it(tmp_path, supervise):
    rng = np.random.default_rng(0)
    tasks = [
        {"x": points(2 * red + person, rng), "answer": bool(red or person)}
        | ({"labels": {"x": {"red": red, "person": person}}} if number % 3 == 0 else {})
        for number, (red, person) in enumerate(rng.integers(2, size=(900, 2)))
    ]
    save_tasks(tmp_path / "t.jsonl", tasks)
    text = f"""network n {{ input = vector({SIZE}) heads = {{ red = [0, 1], person = [0, 1] }} }}
        input x: n
        rules {{ rel stop() = x_red(1) or x_person(1) }}
        output stop
        train {{ supervise = {supervise} }}\n"""
    fitted = fit_text(tmp_path, text + GIVEN)
    assert fitted.accuracy == 1
    if supervise:
        assert fitted.label_accuracy["n"] == (1, 1) and not fitted.warnings
    else:
        assert min(fitted.label_accuracy["n"]) < 0.9
        assert "the answers are right (100.0%) but the labels are not" in fitted.warnings[0]


def test_answers_that_the_rules_cannot_derive_are_counted(tmp_path):
    numbers = iter(range(400))
    save_pairs(tmp_path / "t.jsonl", 3, lambda a, b: 77 if next(numbers) < 30 else a + b)
    fitted = fit_text(tmp_path, SUM + GIVEN)
    assert "the rules cannot derive 30 of the 400 answers, such as [[77]]" in fitted.notes[0]
    assert share_right(fitted.networks["n"], 3) == 1 > fitted.accuracy

    save_pairs(tmp_path / "t.jsonl", 3, lambda a, b: 77)
    with pytest.raises(HxError, match="cannot derive 400 of the 400 answers"):
        fit_text(tmp_path, SUM + GIVEN)


def test_a_collapsed_start_is_replaced(tmp_path, monkeypatch):
    made = []

    def first_one_dead(*arguments):
        made.append(network := real(*arguments))
        if len(made) == 1:
            network.stages[0].weights[1].data.fill_(-1e3)
        return network

    real = starts.Trainable
    monkeypatch.setattr(starts, "Trainable", first_one_dead)
    save_points(tmp_path / "n.npz", [0, 1, 2])
    fitted = fit_text(tmp_path, SUM + DRAWN)
    assert len(made) == 2 and fitted.accuracy == 1 and not fitted.warnings


def test_a_collapse_that_no_start_mends_is_reported(tmp_path):
    np.savez(
        tmp_path / "n.npz", x=points([0] * 3000, np.random.default_rng(0)), y=np.arange(3000) % 3
    )
    (warning,) = fit_text(tmp_path, SUM + DRAWN + "train { epochs = 1 }").warnings
    assert warning.startswith("training collapsed")


def test_training_past_the_budget_of_the_diagram(tmp_path, monkeypatch):
    monkeypatch.setattr(likelihood, "compile_wires", lambda *_: None)
    save_points(tmp_path / "n.npz", [0, 1, 2])
    text = network("n", [0, 1, 2]) + """input x[6]: n
        rules { rel one() = n := count(i: x(i, 2)), n == 1
                rel out(n) = x(i, 2), n := count(j: x(j, 1)), i < 4 }
        assume one
        output out\n"""  # fmt: skip
    fitted = fit_text(tmp_path, text + DRAWN)
    assert fitted.accuracy == 1 and "product gates" in fitted.notes[0]


def test_an_imported_network_is_measured_without_torch(tmp_path):
    save_points(tmp_path / "n.npz", [0, 1, 2])
    script = f"""if True:
        import sys, pathlib, numpy as np
        from hxdsl.network.layers import Dense, Network
        from tests.training.support import fit_text
        for weight in np.eye(3, {SIZE}), np.eye(3, {SIZE})[[1, 0, 2]]:
            network = Network({SIZE}, (Dense(weight, np.zeros(3)),))
            fitted = fit_text(pathlib.Path({str(tmp_path)!r}), {SUM + DRAWN!r}, dict(n=network))
            print(fitted.accuracy == 1, round(fitted.label_accuracy["n"][0], 2), *fitted.warnings)
        print("torch" in sys.modules)"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=SPECS.parent
    )
    assert done.returncode == 0, done.stderr
    right, wrong, torch_loaded = done.stdout.splitlines()
    assert (right, torch_loaded) == ("True 1.0", "False")
    assert wrong.startswith("False 0.33 the imported `n` is right on only") and "normalize" in wrong


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "tasks cannot be drawn without examples for `n`"),
        (DRAWN + 'train { device = "cuda:99" }', 'there is no device "cuda:99"'),
        (DRAWN + "train { rate = 1e30, epochs = 1 }", "lower `rate`"),
    ],
)
def test_refusals(tmp_path, text, message):
    save_points(tmp_path / "n.npz", [0, 1, 2])
    with pytest.raises(HxError, match=message):
        fit_text(tmp_path, SUM + text)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_training_on_a_gpu(tmp_path):
    save_points(tmp_path / "n.npz", [0, 1, 2])
    text = 'train { device = "cuda", compact = true, supervise = 0.1 }'
    assert fit_text(tmp_path, SUM + DRAWN + text).accuracy == 1


@pytest.mark.parametrize("each", [1, 2, 3])
def test_very_few_examples_build_and_stay_out_of_the_mean(tmp_path, each):
    save_points(tmp_path / "n.npz", [0, 1, 2], 3 * each)
    fitted = fit_text(tmp_path, SUM + DRAWN + "train { epochs = 1 }")
    assert (fitted.accuracy is None) == (each == 1)
    assert (fitted.means["n"] == 0.5).all() == (each < 3)


def test_parity_is_learned_though_an_even_start_has_no_gradient(tmp_path):
    kinds = np.arange(400) % 2
    x = np.random.default_rng(0).uniform(0, 0.4, (400, SIZE)) + 0.6 * kinds[:, None]
    np.savez(tmp_path / "n.npz", x=x, y=kinds)
    text = "input x[12]: n\nrules { rel out(n % 2) = n := count(i: x(i, 1)) }\noutput out\n"
    fitted = fit_text(tmp_path, network("n", [0, 1]) + text + DRAWN)
    assert fitted.accuracy == 1 and fitted.label_accuracy["n"] == (1,)


def test_a_parity_is_learned_whose_labels_are_not_the_clusters(tmp_path):
    kinds = np.arange(600) % SIZE
    np.savez(tmp_path / "n.npz", x=points(kinds, np.random.default_rng(0)), y=kinds % 2)
    text = "input x[16]: n\nrules { rel out(n % 2) = n := count(i: x(i, 1)) }\noutput out\n"
    fitted = fit_text(tmp_path, network("n", [0, 1]) + text + DRAWN)
    assert fitted.label_accuracy["n"] == (1,) and not fitted.warnings


@pytest.mark.parametrize(
    ("labels", "rules"),
    [
        (5, "rel out(s % 5) = s := sum[i](d: x(i, d))"),
        (8, "rel falls() = x(i, a), x(i + 1, b), a > b  rel out() = not falls()"),
    ],
    ids=["sum modulo five", "sorted"],
)
def test_labels_are_neither_merged_nor_out_of_order(tmp_path, labels, rules):
    save_points(tmp_path / "n.npz", list(range(labels)))
    text = f"input x[4]: n\nrules {{ {rules} }}\noutput out\n"
    fitted = fit_text(tmp_path, network("n", list(range(labels))) + text + DRAWN)
    assert share_right(fitted.networks["n"], labels) > 0.98 and not fitted.warnings


def test_held_out_examples_give_no_gradient(tmp_path, monkeypatch):
    def guide(name, logits):
        guided.append(len(logits))
        return logits.sum()

    def backward(self, networks, _=None):
        real(self, networks, guide)
        learned.append(len(self.data.learned_rows()["n"]))

    guided, learned, real = [], [], Objective.backward
    monkeypatch.setattr(Objective, "backward", backward)
    rng = np.random.default_rng(0)
    stock, pairs = points(np.arange(90) % 3, rng), rng.integers(90, size=(300, 2))
    save_tasks(tmp_path / "t.jsonl", [{"x": stock[p], "answer": sum(p % 3)} for p in pairs])
    fit_text(tmp_path, SUM + GIVEN + "train { epochs = 3, batch = 300 }")
    assert guided == learned and 0 < learned[0] < 0.7 * pairs.size


def test_supervised_examples_that_are_tested_too_are_pointed_out(tmp_path):
    save_pairs(tmp_path / "t.jsonl", 3, lambda a, b: a + b)
    save_points(tmp_path / "n.npz", [0, 1, 2], seed=5)
    text = 'data { tasks = jsonl("t.jsonl"), n = npz("n.npz") } test { n = npz("n.npz") }'
    fitted = fit_text(tmp_path, SUM + text + "train { epochs = 1, supervise = 1 }")
    assert fitted.notes[0].startswith("100% of the examples that `test` has")


def test_no_tensor_is_made_on_the_default_device(tmp_path, monkeypatch):
    """Such a tensor would be on the CPU while the networks are on a GPU."""
    kinds = np.arange(120) % 3
    x = np.random.default_rng(0).uniform(0, 0.3, (120, 24, 24)) + 0.3 * kinds[:, None, None]
    np.savez(tmp_path / "n.npz", x=x, y=kinds)
    text = SUM.replace(f"vector({SIZE})", "image(24, 24)").replace(
        "[dense", "[conv(2, 6, 6), dense"
    )
    more = "train { compact = true, supervise = 0.1, epochs = 1 }"
    monkeypatch.setattr(compact, "_PENALTIES", [1e-4])
    with torch.device("meta"), torch.inference_mode():
        assert fit_text(tmp_path, text + DRAWN + more).accuracy > 0.95


def test_compact_keeps_only_telling_pixels_and_no_shift_that_changes_the_label(tmp_path):
    rng, kinds = np.random.default_rng(0), np.arange(300) % 3
    x = rng.uniform(0, 0.3, (300, 24, 24))
    x[np.arange(300), :, 10 + kinds] += 0.7
    np.savez(tmp_path / "n.npz", x=x, y=kinds)
    text = SUM.replace(f"vector({SIZE})", "image(24, 24)") + DRAWN + "train { compact = true }"
    fitted = fit_text(tmp_path, text)
    assert fitted.accuracy == 1
    read = np.flatnonzero(fitted.networks["n"].layers[0].weight.any(axis=0))
    assert set(read % 24) <= {10, 11, 12}
    assert f"`n` reads {len(read)} of 576 features" in fitted.notes[0]
