"""Whether the files behind a bundle have changed since it was built."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path

import msgspec

from hxdsl.bundle.examples import examples_folder
from hxdsl.bundle.manifest import Origin
from hxdsl.bundle.store import hash_file
from hxdsl.errors import HxError

_STRAY = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True, slots=True)
class Stamp:
    """Lets a later run skip parsing and hashing. It names files, so it lies beside the bundle."""

    origin: Origin
    spec: str
    named: tuple[str, ...]  # the files and folders that the spec names
    opened: tuple[str, ...]  # others that loading its data opened, relative to its folder
    opened_content: str
    times: str

    @classmethod
    def of(cls, origin: Origin, spec: Path, named: Iterable[Path], opened: list[Path]) -> "Stamp":
        named = tuple(named)
        relative = tuple(os.path.relpath(path, spec.parent) for path in opened)
        times = _times([spec, *named, *opened])
        return cls(origin, str(spec), tuple(map(str, named)), relative, content(opened), times)

    @classmethod
    def read(cls, bundle: Path) -> "Stamp | None":
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(_stamp_file(bundle).read_bytes(), type=cls)
        return None

    def write(self, bundle: Path) -> None:
        with suppress(OSError, UnicodeEncodeError):  # without it, the next run only takes longer
            _stamp_file(bundle).write_bytes(msgspec.json.encode(self))

    def opened_paths(self, spec: Path) -> list[Path]:
        return [Path(os.path.normpath(spec.parent / name)) for name in self.opened]

    def untouched(self, spec: Path) -> bool:
        paths = [spec, *map(Path, self.named), *self.opened_paths(spec)]
        return str(spec) == self.spec and _times(paths) == self.times


def content(paths: Iterable[Path], salt: str = "") -> str:
    """Stays the same when the project is moved, or a file is saved again unchanged."""
    digest = hashlib.sha256(salt.encode())
    for root in paths:
        for path in _files_in(root):
            try:
                digest.update(os.fsencode(path.relative_to(root)) + hash_file(path).encode())
            except OSError as error:
                raise HxError(f"{path}: cannot be read: {error.strerror}") from None
    return digest.hexdigest()


@contextmanager
def noting_opened_files() -> Iterator[set[str]]:
    """Finds the data that a spec reaches indirectly: through a task list, or its own Python."""
    _install_hook()
    opened: set[str] = set()
    _listeners.append(opened)
    try:
        yield opened
    finally:
        _listeners[:] = [other for other in _listeners if other is not opened]


def users_files(opened: Iterable[str], named: Iterable[Path]) -> list[Path]:
    """Those opened files that belong neither to the system nor to what the spec names."""
    system = map(Path, (sys.prefix, sys.base_prefix, "/proc", "/sys", "/etc"))
    others = {path.resolve() for path in (*system, Path(__file__).parents[1], *named)}
    paths = {Path(_source_of(name)).resolve() for name in opened}
    return sorted(
        path
        for path in paths
        if others.isdisjoint((path, *path.parents))
        and path.suffix not in (".nbi", ".nbc")  # Numba's cache
        and path.is_file()
    )


_listeners: list[set[str]] = []


@cache
def _install_hook() -> None:
    def note(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and _listeners:
            path, _, flags = arguments
            writes = isinstance(flags, int) and flags & (os.O_WRONLY | os.O_RDWR)
            if isinstance(path, str | os.PathLike) and not writes:
                _listeners[-1].add(str(Path(path).absolute()))

    sys.addaudithook(note)


def _source_of(name: str) -> str:
    with suppress(ValueError):
        return source_from_cache(name)
    return name


def _stamp_file(bundle: Path) -> Path:
    return examples_folder(bundle) / "stamp.json"


def _files_in(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = _without_strays(folders)
        yield from (Path(folder, name) for name in _without_strays(names))


def _without_strays(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith(".") and name not in _STRAY)


def _times(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for root in paths:
        for path in _files_in(root):
            with suppress(OSError):
                status = path.stat()
                marks = (str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                digest.update(ascii(marks).encode())
    return digest.hexdigest()
