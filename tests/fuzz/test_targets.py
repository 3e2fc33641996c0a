import pkgutil
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest

from hxdsl.errors import HxError

HERE = Path(__file__).parent
TARGETS = [module.name for module in pkgutil.iter_modules([str(HERE / "targets")])]


def target(name):
    return import_module(f"tests.fuzz.targets.{name}")


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_are_sound(name, tmp_path):
    seeds = list(target(name).seeds())
    assert seeds
    for seed in seeds:
        target(name).attempt(seed, tmp_path)


@pytest.mark.parametrize("found", sorted(HERE.glob("found/*/*")), ids=lambda path: path.name)
def test_what_once_failed_is_read_or_refused(found, tmp_path):
    with suppress(HxError):
        target(found.parent.name).attempt(found.read_bytes(), tmp_path)
