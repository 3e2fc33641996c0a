"""The wheel, installed outside the checkout and used as the tutorials say."""

import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = ("hxdsl", "grammar", "pyproject.toml", "README.md", "LICENSE")
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir")
OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation")
# A fenced block, with the file's name if a line such as "`pack.hx`:" stands above it.
BLOCK = re.compile(
    r"(?:^`(?P<name>[\w.]+)`:\n\n)?^```(?P<kind>\w*)\n(?P<text>.*?)^```", re.M | re.S
)


def run(*command, cwd, env=None):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}"
    return done.stdout


def copy_sources(folder):
    for name in SOURCES:
        if (ROOT / name).is_dir():
            ignored = shutil.ignore_patterns("__pycache__", ".*")
            shutil.copytree(ROOT / name, folder / name, ignore=ignored)
        else:
            shutil.copy(ROOT / name, folder)
    return folder


def install(requirement, site):
    """The environment in which `hxc` and `hxdsl` are the installed ones."""
    run(*PIP, "install", *OFFLINE, "--target", site, requirement, cwd=site)
    folders = (site / "bin", Path(sys.executable).parent, os.environ["PATH"])
    path = os.pathsep.join(map(str, folders))
    env = os.environ | {"PYTHONPATH": str(site), "PATH": path, "COLUMNS": "88"}
    where = (
        "import hxdsl, importlib.resources as r;"
        "print(hxdsl.__file__, r.files('hxdsl.grammar') / 'hx.lark', sep='\\n')"
    )
    found = run(sys.executable, "-P", "-c", where, cwd=site, env=env).splitlines()
    assert found == [str(site / "hxdsl/__init__.py"), str(site / "hxdsl/grammar/hx.lark")]
    assert shutil.which("hxc", path=path) == str(site / "bin/hxc")
    return env


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    return copy_sources(tmp_path_factory.mktemp("sources"))


@pytest.fixture(scope="session")
def wheel(sources, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, sources, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("site"))


@pytest.fixture
def follow(installed, tmp_path):
    """Write a tutorial's files and run its commands, in order. "…" stands for any output."""

    def follow(name):
        page = (ROOT / "docs/tutorials" / name).read_text(encoding="utf-8")
        for block in BLOCK.finditer(page):
            if block["name"]:
                (tmp_path / block["name"]).write_text(block["text"], encoding="utf-8")
                continue
            assert block["kind"] == "console", f"neither a file nor commands: {block[0]}"
            for step in re.split(r"^\$ ", block["text"], flags=re.M)[1:]:
                command, _, shown = step.partition("\n")
                printed = run(*shlex.split(command), cwd=tmp_path, env=installed)
                pattern = ".*".join(re.escape(" ".join(p.split())) for p in shown.split("…"))
                assert re.search(pattern, " ".join(printed.split())), f"{command}\n{printed}"
        return tmp_path

    return follow


def column(path, name):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def sendable(path):
    """A page's text, which must name no folder of this machine."""
    text = path.read_text(encoding="utf-8")
    assert str(path.parent) not in text
    return text


def test_the_wheel_holds_every_module_grammar_and_asset(sources, wheel):
    expected = {
        f"{inside}/{path.relative_to(sources / folder).as_posix()}"
        for folder, inside in (("hxdsl", "hxdsl"), ("grammar", "hxdsl/grammar"))
        for path in (sources / folder).rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_pictures_tutorial(follow):
    folder = follow("pictures.md")
    assert "was resized from 64x64 to 16x16" in sendable(folder / "why.html")
    assert column(folder / "reasons.csv", "decision") == ["false", "true", "true"]
    page = sendable(folder / "packs.html")
    assert "Wrong decisions: 1 of the 3" in page
    assert re.findall(r"<span>(A\d)</span>", page) == ["A2", "A1", "A3"]


def test_the_existing_model_tutorial(follow):
    folder = follow("existing-model.md")
    assert "Proved: greater is true" in sendable(folder / "why.html")
    for path in (folder / "build/compare").iterdir():
        assert str(folder).encode() not in path.read_bytes()


def test_the_spreadsheet_tutorial(follow):
    folder = follow("spreadsheet.md")
    assert "Proved: refused is true" in sendable(folder / "new.html")
    assert column(folder / "reasons.csv", "id") == ["N1", "N2", "N3"]
    assert column(folder / "reasons.csv", "decision") == ["true", "false", "true"]
    assert column(folder / "reasons.csv", "reason")[2] == "client.Late payments is above 1 (now 3)"


def test_an_install_from_a_git_url_explains(tmp_path_factory, tmp_path):
    repository = copy_sources(tmp_path_factory.mktemp("repository"))
    author = ("-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), (*author, "commit", "-m", "Everything")):
        run("git", *arguments, cwd=repository)
    env = install(f"git+{repository.as_uri()}", tmp_path_factory.mktemp("site"))
    run("hxc", "init", "--template", "rules", cwd=tmp_path, env=env)
    values = ("age=30", "income=1200", "missed=true,true,false")
    printed = run("hxc", "explain", "model.hx", *values, cwd=tmp_path, env=env)
    assert "approved = false\n\nForced by 2 of the 5 inputs" in printed
