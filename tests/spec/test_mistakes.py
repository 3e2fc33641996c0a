"""What `hxc check` prints for each spec in `mistakes/`. UPDATE_GOLDEN=1 rewrites the files."""

import os
import random
import re
from pathlib import Path

import pytest

from hxdsl.errors import HxError, Source, SourceError
from hxdsl.spec.loader import check_source, load_spec
from hxdsl.spec.lowering import lower

FOLDER = Path(__file__).parent / "mistakes"
SPECS = Path(__file__).parents[2] / "specs"


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.glob("*.hx")))
def test_every_mistake_is_reported_once(name, monkeypatch):
    monkeypatch.chdir(FOLDER)
    with pytest.raises(SourceError) as raised:
        lower(load_spec(Path(name)))
    golden = Path(name).with_suffix(".stderr")
    if os.environ.get("UPDATE_GOLDEN"):
        golden.write_text(f"{raised.value}\n", encoding="utf-8")
    assert f"{raised.value}\n" == golden.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["syntax", "assumptions"])
def test_the_command_prints_them_and_exits_2(hxc, name):
    run = hxc("check", f"{name}.hx", cwd=FOLDER)
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr == (FOLDER / f"{name}.stderr").read_text(encoding="utf-8")


def test_check_runs_no_python_and_imports_nothing_heavy(hxc, tmp_path):
    (tmp_path / "pacman.hx").write_text((SPECS / "pacman.hx").read_text())
    (tmp_path / "pacman.py").write_text("open('ran', 'w')")
    run = hxc("check", "pacman.hx", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (run.returncode, run.stdout) == (0, "pacman.hx: no errors\n")
    assert not (tmp_path / "ran").exists()
    imported = set(re.findall(r"\| +(\w+)", run.stderr))
    assert "typer" in imported
    assert not imported & {"lark", "numba", "torch", "onnx", "pandas", "scipy"}


def test_deep_nesting_is_refused():
    with pytest.raises(SourceError, match="levels of nesting"):
        check_source(Source("deep.hx", "input x: " + "[" * 5000 + "]" * 5000))


@pytest.mark.parametrize("name", ["pacman.hx", "triage.hx", "driving.hx", "income.hx"])
def test_a_damaged_spec_is_accepted_or_refused_at_a_real_place(name):
    rng = random.Random(name)
    words = re.findall(r"\s+|\w+|\S", (SPECS / name).read_text())
    refused = 0
    for _ in range(150):
        damaged = list(words)
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(len(words))] = rng.choice(["", "0", "-1", "é", *words])
        try:
            check_source(Source(str(SPECS / name), "".join(damaged)))
        except HxError as error:
            refused += 1
            for span in (found.span for found in error.diagnostics):
                assert 1 <= span.column <= len(span.source.line(span.line)) + 1
    assert refused > 50


def test_endless_mistakes_are_cut_short():
    with pytest.raises(SourceError) as raised:
        check_source(Source("many.hx", "input x: [" + "word,\n" * 500 + "] output x"))
    assert [found.span.line for found in raised.value.diagnostics] == list(range(1, 101))
