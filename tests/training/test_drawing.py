from collections import Counter

import numpy as np
import pytest

from hxdsl.errors import HxError
from hxdsl.training.layout import Layout
from hxdsl.training.tasks.partition import partition
from tests.training.support import (
    SIZE,
    compile_text,
    goal_of,
    network,
    points,
    save_points,
    save_tasks,
)


def partition_of(folder, text):
    spec, lowered = compile_text(folder, text)
    return partition(spec, Layout(lowered.signature), goal_of(spec, lowered), list(spec.networks))


def labels_of(tasks):
    return np.where(tasks.picks < 0, -1, tasks.pools["n"].labels[tasks.picks, 0])


def pictures(tasks, name="n"):
    return {row.tobytes() for row in tasks.pools[name].take(np.unique(tasks.picks))}


def spec_text(labels, shape, rules, more="", data='n = npz("n.npz")'):
    return (
        network("n", labels)
        + f"input x[{shape}]: n\nrules {{ {rules} }}\noutput out\ndata {{ {data} }}\n{more}"
    )


SUM = "rel out(a + b) = x(0, a), x(1, b)"


def test_test_tasks_hold_no_example_or_copy_of_one_that_training_saw(tmp_path):
    kinds = np.arange(90) % 3
    x = points(kinds, np.random.default_rng(0))
    np.savez(tmp_path / "n.npz", x=np.tile(x, (3, 1)), y=np.tile(kinds, 3))
    data = partition_of(tmp_path, spec_text([0, 1, 2], 2, SUM))
    shown = data.drawer.refill(data.train.picks, np.random.default_rng(0), most=8)
    assert set(shown.flat) <= set(data.train.picks.flat)
    train, validation, test = map(pictures, (data.train, data.validation, data.test))
    assert (len(train), len(validation), len(test)) == (63, 9, 18)
    assert len(train | validation | test) == 90
    for tasks in (data.train, data.test):
        assert list(tasks.answers) == [((total,),) for total in labels_of(tasks).sum(axis=1)]


def test_a_test_block_takes_the_place_of_the_held_out_share(tmp_path):
    save_points(tmp_path / "n.npz", [0, 1], 100)
    save_points(tmp_path / "own.npz", [0, 1], 10, seed=1)
    data = partition_of(tmp_path, spec_text([0, 1], 2, SUM, 'test { n = npz("own.npz") }'))
    assert len(pictures(data.train) | pictures(data.validation)) == 100
    assert len(pictures(data.test) - pictures(data.train)) == 10


@pytest.mark.parametrize("stock", [500, 100_000])
def test_the_examples_of_given_test_tasks_are_not_learned_from(tmp_path, stock):
    rng = np.random.default_rng(0)
    x = points(np.zeros(stock, int), rng)
    save_tasks(tmp_path / "t.jsonl", [{"x": rng.choice(x, 2), "answer": 0} for _ in range(1000)])
    data = partition_of(tmp_path, spec_text([0, 1], 2, SUM, data='tasks = jsonl("t.jsonl")'))
    learned = {row.tobytes() for row in data.train.pools["n"].take(data.learned_rows()["n"])}
    test, validation = pictures(data.test), pictures(data.validation)
    assert not test & learned and not test & validation and not validation & learned
    assert 0.19 < len(test) / len(test | validation | learned) < 0.22


def test_an_example_that_is_everywhere_is_not_held_out(tmp_path):
    sign, *x = points(np.zeros(101, int), np.random.default_rng(0))
    save_tasks(tmp_path / "t.jsonl", [{"x": [sign, other], "answer": 0} for other in x])
    data = partition_of(tmp_path, spec_text([0, 1], 2, SUM, data='tasks = jsonl("t.jsonl")'))
    assert data.held_out["n"].sum() == 30 and "cannot be held out" in data.notes[0]


def test_rare_assumptions_are_met_in_many_ways(tmp_path):
    save_points(tmp_path / "n.npz", [0, 1, 2])
    rules = """rel few() = n := count(i: x(i, 2)), n == 1
               rel out(i) = x(i, 2)"""
    labels = labels_of(partition_of(tmp_path, spec_text([0, 1, 2], 30, rules, "assume few")).test)
    assert ((labels == 2).sum(axis=1) == 1).all()
    assert len(set((labels == 2).argmax(axis=1))) > 20
    assert 0.3 < (labels == 1).mean() < 0.7


def test_a_rare_answer_gets_half_of_the_tasks_and_near_misses_come_too(tmp_path):
    save_points(tmp_path / "n.npz", list(range(10)))
    rules = """rel clash() = x(i, a), x(j, a), i < j
               rel out() = not clash()"""
    test = partition_of(tmp_path, spec_text(list(range(10)), 10, rules)).test
    distinct = np.array([len(set(row)) for row in labels_of(test)])
    assert [answer == ((),) for answer in test.answers] == list(distinct == 10)
    assert 0.45 < (distinct == 10).mean() < 0.55
    assert (distinct == 9).mean() > 0.15
    assert len({tuple(row) for row in labels_of(test)[distinct == 10]}) > 50


def test_no_answer_swamps_the_rest(tmp_path):
    save_points(tmp_path / "n.npz", [0, 1])
    data = partition_of(tmp_path, spec_text([0, 1], 4, "rel out() = not x(_, 0)"))
    assert max(Counter(data.train.answers).values()) < 0.55 * len(data.train)


def test_every_length_is_drawn_and_only_the_end_is_absent(tmp_path):
    save_points(tmp_path / "n.npz", [0, 1, 2, 3])
    rules = """rel out(n) = n := count(i: x(i, _))
               rel same() = not x(_, 1), not x(_, 2), not x(_, 3), x(3, _)"""
    for more, lengths in [("", {1, 2, 3, 4, 5}), ("assume same", {4, 5})]:
        test = partition_of(tmp_path, spec_text([0, 1, 2, 3], "..5", rules, more)).test
        assert {answer[0][0] for answer in test.answers} == lengths
        assert (np.diff((test.picks >= 0).astype(int)) <= 0).all()


def test_only_combinations_of_heads_that_have_an_example_are_drawn(tmp_path):
    y = np.arange(60) % 2
    np.savez(tmp_path / "n.npz", x=points(y, np.random.default_rng(0)), y=np.c_[y, 1 - y])
    text = f"""network n {{ input = vector({SIZE}) heads = {{ a = [0, 1], b = [0, 1] }} }}
        input x: n
        rules {{ rel out(a) = x_a(a)
                 rel both() = x_a(1), x_b(1) }}
        assume both
        output out
        data {{ n = npz("n.npz") }}"""
    with pytest.raises(HxError, match="no task that satisfies `both`"):
        partition_of(tmp_path, text)


def test_a_label_without_examples_is_refused(tmp_path):
    save_points(tmp_path / "n.npz", [0, 1])
    with pytest.raises(
        HxError, match=r"model.hx:\d+:\d+: error: no example has the label 2 of `n`"
    ):
        partition_of(tmp_path, spec_text([0, 1, 2], 2, SUM))


def test_supervision_leaves_out_the_examples_of_held_out_tasks(tmp_path):
    save_points(tmp_path / "n.npz", [0, 1])
    pairs = np.load(tmp_path / "n.npz")["x"].reshape(-1, 2, SIZE)
    save_tasks(tmp_path / "t.jsonl", [{"x": pair, "answer": 1} for pair in pairs])
    data = 'tasks = jsonl("t.jsonl"), n = npz("n.npz")'
    parts = partition_of(tmp_path, spec_text([0, 1], 2, SUM, "train { supervise = 1 }", data))
    known = {row.tobytes() for each in parts.known["n"] for row in each.pool.take(each.rows)}
    assert len(known) > 200 and not known & pictures(parts.test)


def test_an_imported_network_is_tested_on_the_test_block(tmp_path):
    save_points(tmp_path / "own.npz", [0, 1], 10)
    save_tasks(tmp_path / "t.jsonl", [{"x": np.zeros((2, SIZE)), "answer": 1}])
    text = spec_text([0, 1], 2, SUM, 'test { n = npz("own.npz") }', 'tasks = jsonl("t.jsonl")')
    spec, lowered = compile_text(tmp_path, text)
    data = partition(spec, Layout(lowered.signature), goal_of(spec, lowered), learners=[])
    assert len(pictures(data.test)) == 10


def test_supervision_passes_over_a_network_that_no_input_uses(tmp_path):
    save_points(tmp_path / "n.npz", [0, 1])
    save_tasks(tmp_path / "t.jsonl", [{"x": np.zeros((2, SIZE)), "answer": 1}])
    more = network("spare", [0, 1]) + "train { supervise = 1 }"
    data = 'tasks = jsonl("t.jsonl"), spare = npz("n.npz")'
    assert len(partition_of(tmp_path, spec_text([0, 1], 2, SUM, more, data)).train) == 1
