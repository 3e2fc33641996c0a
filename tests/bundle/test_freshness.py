import json
from pathlib import Path

import numpy as np
import pytest

from hxdsl.model import open_model
from tests.project import SPEC, write_instances, write_network


def rebuilds():
    return open_model("game.hx").report is not None


def edit(old, new):
    path = Path("game.hx")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_moved_or_touched_project_is_fresh(game):
    written = Path("build/game/plan.json").stat().st_mtime_ns
    assert not rebuilds()
    Path("bars.npz").touch()
    assert not rebuilds()
    assert Path("build/game/plan.json").stat().st_mtime_ns == written


def test_an_edit_to_the_policy_or_a_comment_applies_without_training(game):
    edit("epsilon = 1.0", "epsilon = 0.25")
    edit("network bars", "// A remark.\nnetwork bars")
    model = open_model("game.hx")
    assert model.report is None
    assert model.plan.policy.epsilon == 0.25
    assert "game.hx:12" in str(model.explain())


def change_data():
    data = dict(np.load("bars.npz"))
    np.savez("bars.npz", x=data["x"][:-3], y=data["y"][:-3])


@pytest.mark.parametrize(
    "change",
    [
        lambda: edit("turn(i), card(i, l)", "turn(i), card(1 - i, l)"),
        lambda: write_network("bars.onnx", seed=1),
        change_data,
        lambda: Path("build/game/rules.cnf").write_text(""),
    ],
)
def test_a_change_to_the_model_builds_again_once(game, change):
    assert not rebuilds()
    change()
    assert rebuilds()
    assert not rebuilds()


def test_a_picture_that_only_a_task_list_names_counts_as_data(game):
    write_instances(game / "tasks.jsonl", 30)
    Path("game.hx").write_text(
        SPEC.replace('bars = npz("bars.npz")', 'tasks = jsonl("tasks.jsonl")')
    )
    assert rebuilds()
    assert json.loads(Path("build/game.examples/stamp.json").read_text())["opened"] == [
        "0.png",
        "1.png",
        "2.png",
    ]
    assert not rebuilds()
    Path("0.png").write_bytes(Path("1.png").read_bytes())
    assert rebuilds()
