import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest

from hxdsl.model import open_model
from hxdsl.spec.lowering import lower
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


def test_rules_are_never_put_beside_labels_that_they_were_not_grounded_for(game, monkeypatch):
    def with_other_labels(spec):
        lowered = lower(spec)
        *cards, turn = lowered.signature.variables
        variables = (*cards, replace(turn, labels=turn.labels[::-1]))
        return replace(lowered, signature=replace(lowered.signature, variables=variables))

    monkeypatch.setattr("hxdsl.compiler.lower", with_other_labels)
    edit("network bars", "// A remark.\nnetwork bars")
    assert rebuilds()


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


def test_weights_in_a_side_file_count(game):
    def save(seed):
        write_network("whole.onnx", seed)
        Path("bars.onnx.data").unlink(missing_ok=True)
        side = {"location": "bars.onnx.data", "size_threshold": 0}
        onnx.save(onnx.load("whole.onnx"), "bars.onnx", save_as_external_data=True, **side)
        return Path("bars.onnx").read_bytes()

    graph = save(0)
    assert rebuilds() and not rebuilds()
    assert save(1) == graph
    assert rebuilds() and not rebuilds()


def with_python(body):
    for label in range(3):
        Path(f"pictures/{label}").mkdir(parents=True)
        for copy in range(10):
            shutil.copy(f"{label}.png", f"pictures/{label}/{copy}.png")
    header = "from pathlib import Path\nimport numpy as np\nHERE = Path(__file__).parent\n"
    Path("make.py").write_text(f"{header}def data():\n    {body}\n")
    edit('npz("bars.npz")', 'python("make.py", "data")')
    assert rebuilds() and not rebuilds()


@pytest.mark.parametrize("pattern", ["pictures/*/*.png", "**/[0-2]/*.png"])
def test_a_listed_folder_counts_with_the_kind_of_file_that_was_read(game, pattern):
    with_python(f"return [(p, p.parent.name) for p in sorted(HERE.glob('{pattern}'))]")
    for unrelated in ("why.html", "pictures/0/notes.txt"):
        Path(unrelated).write_text("")
    assert not rebuilds()
    shutil.copy("0.png", "pictures/0/new.png")
    assert rebuilds() and not rebuilds()
    shutil.copytree("pictures/0", "pictures/7")
    assert rebuilds() and not rebuilds()


def test_listed_pictures_count_even_if_python_never_opens_them(game):
    with_python("return [(np.zeros((6, 6)), p.parent.name) for p in HERE.glob('pictures/*/*')]")
    shutil.copy("1.png", "pictures/0/0.png")
    assert rebuilds()


def test_a_walk_over_the_project_leaves_out_hidden_folders(game):
    Path(".git/objects/aa").mkdir(parents=True)
    with_python("return [(p, p.parent.name) for p in HERE.glob('**/[0-2]/*.png')]")
    Path(".git/objects/bb").mkdir()
    Path(".git/objects/aa/commit").write_text("")
    assert not rebuilds()


def test_time_zones_are_no_data(game):
    zones = "__import__('zoneinfo').ZoneInfo.no_cache('UTC')"
    with_python(f"{zones}; return [(np.zeros((6, 6)), n % 3) for n in range(30)]")
    assert not open_model("game.hx").bundle.origin.indirect


@pytest.mark.parametrize("together", [False, True])
def test_data_outside_a_moved_project_is_found(game, tmp_path_factory, monkeypatch, together):
    old, new = tmp_path_factory.mktemp("old"), tmp_path_factory.mktemp("new") / "deeper"
    shutil.copytree(game, old / "project")
    (old / "data").mkdir()
    shutil.copy("0.png", old / "data")
    monkeypatch.chdir(old / "project")
    folder = "HERE.parent" if together else f"Path({str(old)!r})"
    with_python(f"return [(p, n % 3) for p in ({folder}/'data').glob('*.png') for n in range(30)]")
    new.mkdir()
    for name in ("project", "data")[: 1 + together]:
        (old / name).rename(new / name)
    monkeypatch.chdir(new / "project")
    assert not rebuilds() and not rebuilds()
    shutil.copy("1.png", (new if together else old) / "data/0.png")
    assert rebuilds()


def test_a_link_that_is_pointed_elsewhere_counts(game):
    Path("chosen").symlink_to("0.png")
    with_python("return [(HERE / 'chosen', n % 3) for n in range(30)]")
    Path("chosen").unlink()
    Path("chosen").symlink_to("1.png")
    assert rebuilds()


def test_a_lost_stamp_builds_again_only_if_it_named_data(game):
    shutil.rmtree("build/game.examples")
    assert not rebuilds()
    with_python("return [(HERE / f'{n % 3}.png', n % 3) for n in range(30)]")
    shutil.rmtree("build/game.examples")
    assert rebuilds() and not rebuilds()


@pytest.mark.parametrize(
    "change",
    [
        lambda: edit("turn(i), card(i, l)", "turn(i), card(1 - i, l)"),
        lambda: write_network("bars.onnx", seed=1),
        lambda: shutil.copy("1.png", "0.png"),
    ],
)
def test_a_change_during_a_build_is_not_missed(game, monkeypatch, change):
    write_instances(game / "tasks.jsonl", 30)
    edit('bars = npz("bars.npz")', 'tasks = jsonl("tasks.jsonl")')
    with monkeypatch.context() as patch:
        patch.setattr("hxdsl.network.margin.measure_margin", lambda *_: (change(), 1e-4)[1])
        assert rebuilds()
    assert rebuilds() and not rebuilds()
