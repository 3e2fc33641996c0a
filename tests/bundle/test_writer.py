import errno
import subprocess
import sys
from pathlib import Path

import pytest

import hxdsl
from hxdsl.bundle import swap, writer
from hxdsl.errors import HxError
from tests.project import write_network

BUNDLE = Path("build/game")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_building_again_gives_the_same_bytes(game):
    before = contents(BUNDLE)
    hxdsl.build("game.hx")
    assert contents(BUNDLE) == before


@pytest.mark.parametrize("name", ["notes.txt", "plan.json"])
def test_a_folder_that_is_no_bundle_is_left_alone(game, name):
    Path("mine").mkdir()
    Path("mine", name).write_text('{"format": 1}')
    with pytest.raises(HxError, match="is not a bundle"):
        hxdsl.build("game.hx", "mine")
    assert contents("mine") == {name: b'{"format": 1}'}


def test_the_users_files_in_a_bundle_outlive_a_build(game):
    (BUNDLE / "saved.json").write_text("mine")
    write_network(game / "bars.onnx", seed=1)
    hxdsl.build("game.hx")
    assert (BUNDLE / "saved.json").read_text() == "mine"


def test_a_full_disk_leaves_the_old_bundle_and_its_examples(game, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(BUNDLE)
    write_network(game / "bars.onnx", seed=1)
    monkeypatch.setattr(writer, "flush", full)
    with pytest.raises(HxError, match="No space left"):
        hxdsl.build("game.hx")
    assert contents(BUNDLE) == before
    assert hxdsl.load(BUNDLE).examples


KILLED_BUILD = """
import os, sys, hxdsl
from hxdsl.bundle import writer
step, when = getattr(writer, sys.argv[1]), sys.argv[2]
def die(*arguments):
    if when == "after":
        step(*arguments)
    os._exit(9)
setattr(writer, sys.argv[1], die)
hxdsl.build("game.hx")
"""


@pytest.mark.parametrize(
    ("step", "when", "replaced"),
    [("flush", "before", False), ("swap_folders", "after", True)],
)
def test_a_killed_build_leaves_one_whole_bundle(game, step, when, replaced):
    before = hxdsl.load(BUNDLE).bundle.digest
    write_network(game / "bars.onnx", seed=1)
    assert subprocess.run([sys.executable, "-c", KILLED_BUILD, step, when]).returncode == 9
    survivor = hxdsl.load(BUNDLE)
    assert (survivor.bundle.digest != before) == replaced
    assert survivor.examples
    assert hxdsl.build("game.hx").bundle.digest != before


def test_two_builds_at_once_both_succeed(game):
    command = [sys.executable, "-m", "hxdsl", "build", "game.hx", "--out", "both"]
    builds = [subprocess.Popen(command) for _ in range(2)]
    assert [build.wait() for build in builds] == [0, 0]
    assert contents("both") == contents(BUNDLE)


@pytest.mark.parametrize("exchanges", [True, False])
def test_folders_are_swapped(tmp_path, monkeypatch, exchanges):
    if not exchanges:
        monkeypatch.setattr(swap, "_exchange", lambda *_: False)
    for name in "ab":
        (tmp_path / name / f"was-{name}").mkdir(parents=True)
    swap.swap_folders(tmp_path / "a", tmp_path / "b")
    assert sorted(str(p.relative_to(tmp_path)) for p in tmp_path.glob("*/*")) == [
        "a/was-b",
        "b/was-a",
    ]
