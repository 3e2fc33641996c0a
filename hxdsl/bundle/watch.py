"""Finds the data that a spec reaches without naming it: by a task list, a side file or Python."""

# For 100,000 files, paths as text are several times faster.
# ruff: noqa: PTH100, PTH116, PTH119, PTH120, PTH122

import os
import site
import sys
import sysconfig
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any
from zoneinfo import TZPATH

from hxdsl.bundle.examples import examples_folder
from hxdsl.bundle.freshness import Stamp
from hxdsl.bundle.manifest import Origin
from hxdsl.reading.folders import entries, is_hidden
from hxdsl.reading.pictures import SUFFIXES

_NUMBA_CACHE = (".nbi", ".nbc")
_watching: list["Watch"] = []


class Watch:
    """Make it before the spec is read, so that an edit during the build is not missed."""

    def __init__(self, spec: Path, bundle: Path) -> None:
        self._began = time.time_ns()
        self._spec, self._bundle = spec.resolve(), bundle.resolve()
        self._ignored = _prefixes(
            [*_system(self._spec), self._bundle, examples_folder(self._bundle)]
        )
        self._opened: dict[str, int | None] = {}  # with the time of its last change, when opened
        self._listed: set[str] = set()
        self._earlier: Stamp | None = None

    def ignore(self, folder: Path) -> None:
        self._ignored += _prefixes([folder])

    @contextmanager
    def noting(self) -> Iterator[None]:
        _install_hook()
        _watching.append(self)
        try:
            yield
        finally:
            _watching.remove(self)

    def same_data(self, stored: Origin) -> bool:
        """Whether the unnamed data is what the bundle was built from. If so, `stamp` keeps it."""
        stamp = Stamp.read(self._bundle)
        if stamp is None or stamp.origin.recipe != stored.recipe:
            return not stored.indirect
        stamp = stamp.moved(self._spec)
        same = stamp.opened_content == stamp.content_now(self._spec)
        self._earlier = replace(stamp, origin=stored) if same else None
        return same

    def stamp(self, origin: Origin, named: Iterable[Path]) -> Stamp:
        """Its `origin` is the one for the bundle."""
        named = tuple(named)
        stamp = self._earlier or self._found(origin, self._ignored + _prefixes(named))
        origin = replace(origin, indirect=stamp.origin.indirect)
        stamp = replace(stamp, origin=origin, spec=str(self._spec), named=tuple(map(str, named)))
        times, latest = stamp.times_now(self._spec)
        return replace(stamp, times=times if latest < self._began and stamp.opened_content else "")

    def _found(self, origin: Origin, ignored: tuple[str, ...]) -> Stamp:
        opened, folders = (
            {path for path in paths if not (path + os.sep).startswith(ignored)}
            for paths in (self._opened, self._listed)
        )
        opened = set(filter(os.path.isfile, opened))
        listed = self._endings(_without_hidden(set(filter(os.path.isdir, folders))), opened)
        for folder in (folder for folder, endings in listed.items() if "" in endings):
            # Python opened nothing here, so a library such as OpenCV read these.
            opened |= {e.path for e in entries(folder) if Path(e.name).suffix.lower() in SUFFIXES}
        home = self._spec.parent
        stamp = Stamp(
            replace(origin, indirect=bool(opened or listed)),
            str(self._spec),
            named=(),
            opened=tuple(sorted(os.path.relpath(path, home) for path in opened)),
            listed={os.path.relpath(folder, home): listed[folder] for folder in sorted(listed)},
        )
        content = stamp.content_now(self._spec)
        edited = any(self._opened.get(path) not in (None, _changed(path)) for path in opened)
        return stamp if edited else replace(stamp, opened_content=content)

    def _endings(self, folders: set[str], opened: set[str]) -> dict[str, tuple[str, ...]]:
        """A new name counts if it ends like one that was opened, or in a folder of data alone."""
        endings: dict[str, set[str]] = defaultdict(set)
        for path in opened:
            if not path.endswith(".py"):
                endings[os.path.dirname(path)].add(os.path.splitext(path)[1])
        for folder in folders:
            ours = self._spec.is_relative_to(folder) or self._bundle.is_relative_to(folder)
            if not (endings[folder] or ours):
                endings[folder].add("")
        for parent in {os.path.dirname(folder) for folder in folders} - {str(self._bundle.parent)}:
            endings[parent].add("/")
        return {folder: tuple(sorted(endings[folder])) for folder in folders}

    def note_file(self, path: str, writes: bool) -> None:
        if path.endswith(".pyc"):
            with suppress(ValueError):
                path = source_from_cache(path)
        if path.startswith(self._ignored) or path.endswith(_NUMBA_CACHE):
            return
        if not writes and path not in self._opened:
            self._opened[path] = _changed(path)
        elif writes and path in self._opened:
            self._opened[path] = None  # the build's own change

    def note_folder(self, path: str, caller: FrameType | None) -> None:
        """Only if the user's code asked: an import, too, lists folders."""
        while caller and "importlib" not in (file := caller.f_code.co_filename):
            if file in self._opened:
                self._listed.add(path)
                return
            caller = caller.f_back


@cache
def _install_hook() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if not _watching or event not in ("open", "os.listdir", "os.scandir"):
            return
        if isinstance(arguments[0], int):
            return
        name = os.fsdecode(arguments[0] or ".")
        path = os.path.realpath(name) if ".." in name else os.path.abspath(name)
        if event == "open":
            _watching[-1].note_file(path, bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        else:
            _watching[-1].note_folder(path, sys._getframe(1))

    sys.addaudithook(note)


def _without_hidden(folders: set[str]) -> set[str]:
    """A walk over the project also passes through `.git` and `__pycache__`."""
    hidden = (
        f for f in folders if is_hidden(os.path.basename(f)) and os.path.dirname(f) in folders
    )
    skipped = tuple(folder + os.sep for folder in hidden)
    return {folder for folder in folders if not (folder + os.sep).startswith(skipped)}


def _system(spec: Path) -> list[Path]:
    """Folders that hold no user's data. A project may itself lie below `/usr`."""
    libraries = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    wider = map(Path, (sys.prefix, sys.base_prefix, "/proc", "/sys", "/etc", *TZPATH))
    others = (path for path in wider if not spec.is_relative_to(path.resolve()))
    return [Path(__file__).parents[1], *map(Path, libraries), *others]


def _prefixes(paths: Iterable[Path]) -> tuple[str, ...]:
    ways = (os.path.abspath, os.path.realpath)
    return tuple({way(path) + os.sep for path in paths for way in ways})


def _changed(path: str) -> int | None:
    with suppress(OSError, ValueError):
        return os.stat(path).st_ctime_ns
    return None
