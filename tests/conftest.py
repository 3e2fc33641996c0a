import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def hxc(tmp_path):
    """Run the command as a user would, by default in an empty folder."""

    def run(*arguments, cwd=tmp_path, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "hxdsl", *map(str, arguments)],
            cwd=cwd,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def built_game(tmp_path_factory):
    import hxdsl
    from tests.project import write_project

    folder = tmp_path_factory.mktemp("game")
    hxdsl.build(write_project(folder), folder / "build" / "game")
    return folder


@pytest.fixture
def game(built_game, tmp_path, monkeypatch):
    """The project of `tests.project`, built, in the current folder."""
    shutil.copytree(built_game, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
