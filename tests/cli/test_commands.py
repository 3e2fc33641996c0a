import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

SPECS = Path(__file__).parents[2] / "specs"


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "hxdsl", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["check", str(SPECS / "lex6.hx")]])
def test_help_and_check_import_nothing_heavy(arguments):
    loaded = imported_by(*arguments)
    assert "typer" in loaded
    assert not loaded & {"torch", "numba", "onnx", "onnxruntime", "pandas", "shap", "sklearn"}


def test_a_formal_explanation_imports_no_compiler(game):
    loaded = imported_by("explain", "build/game")
    assert "numba" in loaded
    assert not loaded & {"torch", "lark", "shap", "onnx", "pandas"}


def test_build_and_predict_print_only_json(game, hxc):
    built = json.loads(hxc("build", "game.hx", "--out", "there", "--json").stdout)
    assert Path(built["bundle"]).samefile("there")
    assert built["accuracy"] == 1
    assert built["seconds"].keys() == {"train", "total"}
    assert json.loads(hxc("predict", "there", "card=2.png,0.png", "turn=0", "--json").stdout) == {
        "format": 1,
        "decision": [["=1+1"]],
        "inputs": [
            {"name": "card[0]", "label": "=1+1"},
            {"name": "card[1]", "label": "<b>one"},
            {"name": "turn", "label": 0},
        ],
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build/game", "card=0.png,gone.png", "turn=0"], "gone.png"),
        (["build/game", "card=0.png,game.hx", "turn=0"], "game.hx"),
        (["build/game", "card=0.png,1.png,2.png", "turn=0"], "3"),
        (["build/game", "--example", "99999"], "there is no example 99999"),
        (["build/game", "--example", "1", "turn=0"], "only one of"),
        (["build/game", "--epsilon", "nan"], "epsilon"),
        (["build/game", "--png", "game.hx/a.png"], "cannot be written"),
        (["build"], "is not a bundle"),
        (["gone.hx"], "gone.hx"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(game, hxc, arguments, message):
    done = hxc("explain", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = [line for line in done.stderr.splitlines() if not line.startswith("compiling")]
    assert message in line


def test_a_failed_build_leaves_the_previous_bundle(game, hxc):
    Path("bars.npz").write_text("no archive")
    assert hxc("build", "game.hx").returncode == 2
    assert hxc("predict", "build/game").returncode == 0


def test_lex6_learns_from_answers_and_explains_the_papers_example(tmp_path, hxc):
    import numpy as np

    import hxdsl

    model = hxdsl.build(SPECS / "lex6.hx", tmp_path / "lex6")
    assert model.accuracy >= 0.99
    for example in list(model.examples)[:5]:
        for values, read in zip(example.values, model.predict(example).inputs, strict=True):
            np.save(tmp_path / f"{read.labels[0]}.npy", values.reshape(28, 28))
    digits = ",".join(f"{bit}.npy" for bit in "000101")
    found = json.loads(hxc("explain", "lex6", f"digit={digits}", "--json").stdout)
    assert found["decision"] == [[False]]
    assert [each["name"] for each in found["inputs"] if each["selected"]] == [
        "digit[0]",
        "digit[3]",
    ]
    assert all(found["guarantee"][flag] for flag in ("sufficient", "minimal", "smallest"))


@pytest.mark.parametrize(
    ("option", "name"), [("--png", "1.png"), ("--html", "game.hx"), ("--save", "bars.onnx")]
)
def test_a_report_never_overwrites_what_it_is_made_from(game, hxc, option, name):
    before = Path(name).read_bytes()
    done = hxc("explain", "game.hx", "card=0.png,1.png", "turn=1", option, f"./{name}")
    assert done.returncode == 2
    assert "would be overwritten" in done.stderr
    assert Path(name).read_bytes() == before


def test_a_closed_pipe_ends_a_batch_quietly(game):
    command = [sys.executable, "-m", "hxdsl", "predict", "build/game", "--examples", "5"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert run.stderr.read() == b""
        assert run.wait() == 141


def test_outputs_may_go_to_a_new_folder_and_verify_names_the_bundle(game, hxc):
    assert hxc("explain", "game.hx", "--save", "out/why.json").returncode == 0
    done = hxc("verify", "game.hx", "out/why.json")
    assert (done.returncode, "build/game" in done.stderr) == (2, True)


def test_results_are_not_written_under_the_name_of_another_format(game, hxc):
    done = hxc("predict", "build/game", "--examples", "2", "--results", "out.xlsx")
    assert (done.returncode, Path("out.xlsx").exists()) == (2, False)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["--vnnlib", "."], "bars.onnx"),
        (["--save", "build/game/plan.json"], "build/game/plan.json"),
        (["--html", "build/game.examples/stamp.json"], "build/game.examples/stamp.json"),
        (["--instances", "cards.jsonl", "--png", "card.png"], "card-1.png"),
        (["--instances", "cards.jsonl", "--html", "link.png"], "card-1.png"),
    ],
)
def test_nor_does_a_numbered_file_a_folder_of_files_or_a_link(game, hxc, arguments, name):
    Path("1.png").rename("card-1.png")
    Path("link.png").hardlink_to("card-1.png")
    Path("cards.jsonl").write_text('{"card": ["0.png", "card-1.png"], "turn": 1}\n' * 2)
    assert hxc("predict", "game.hx").returncode == 0  # the project was moved since its build
    before = Path(name).read_bytes()
    done = hxc("explain", "build/game", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert "would be overwritten" in done.stderr
    assert Path(name).read_bytes() == before


def test_a_report_may_lie_in_the_bundle_and_be_replaced(game, hxc):
    Path("build/game/why.png").write_bytes(b"old")
    assert hxc("predict", "build/game", "--png", "build/game/why.png").returncode == 0
    assert Path("build/game/why.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("option", "name", "cause"),
    [("--html", "0.png/page.html", "cannot be written"), ("--png", "build", "is a folder")],
)
def test_a_batch_with_nowhere_to_write_does_not_start(game, hxc, option, name, cause):
    done = hxc("predict", "build/game", "--examples", "3", option, name)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_output_is_utf8_whatever_the_locale(game, hxc):
    assert "└──" in hxc("explain", "build/game", env={"PYTHONIOENCODING": "cp1252"}).stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_standard_output_is_one_line(game):
    command = [sys.executable, "-m", "hxdsl", "check", "game.hx"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (2, "error: [Errno 28] No space left on device\n")


def test_version(hxc):
    assert hxc("--version").stdout == f"hxdsl {version('hxdsl')}\n"
