"""Whether the files behind a bundle have changed since it was built."""

# For 100,000 files, paths as text are several times faster.
# ruff: noqa: PTH112, PTH113, PTH116, PTH118

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from hxdsl.bundle.examples import examples_folder
from hxdsl.bundle.manifest import Origin
from hxdsl.bundle.store import hash_file
from hxdsl.errors import HxError
from hxdsl.reading.folders import entries, files_below


@dataclass(frozen=True, slots=True)
class Stamp:
    """Lets a later run skip parsing and hashing. It names files, so it lies beside the bundle."""

    origin: Origin
    spec: str
    named: tuple[str, ...]  # the files and folders that the spec names
    opened: tuple[str, ...]  # others that the build opened, relative to the spec's folder
    opened_content: str = ""
    times: str = ""
    # Folders that the spec's Python listed, with the endings of the names that count in each.
    listed: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def read(cls, bundle: Path) -> "Stamp | None":
        with suppress(OSError, ValueError):
            return msgspec.json.decode(_stamp_file(bundle).read_bytes(), type=cls)
        return None

    def write(self, bundle: Path) -> None:
        with suppress(OSError, UnicodeEncodeError):  # without it, the next run only takes longer
            _stamp_file(bundle).parent.mkdir(exist_ok=True)
            _stamp_file(bundle).write_bytes(msgspec.json.encode(self))

    def untouched(self, spec: Path) -> bool:
        return str(spec) == self.spec and self.times_now(spec)[0] == self.times

    def moved(self, spec: Path) -> "Stamp":
        """For the spec in its new place. Data outside its folder may have stayed behind."""

        def found(name: str) -> str:
            if not name.startswith(os.pardir + os.sep) or (spec.parent / name).exists():
                return name
            return os.path.relpath(Path(self.spec).parent / name, spec.parent)

        listed = {found(folder): endings for folder, endings in self.listed.items()}
        return replace(self, spec=str(spec), opened=tuple(map(found, self.opened)), listed=listed)

    def content_now(self, spec: Path) -> str:
        """Of what the spec does not name."""
        return content(self._opened(spec), salt=self._listings(spec))

    def times_now(self, spec: Path) -> tuple[str, int]:
        """A hash of all files' sizes and times, and when the last of them was changed."""
        digest, latest = hashlib.sha256(self._listings(spec).encode()), 0
        with suppress(OSError):  # the hash then differs, and the build names the file
            for _, path in _files([spec, *self.named, *self._opened(spec)]):
                status = os.stat(path)
                marks = (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                digest.update(ascii(marks).encode())
                latest = max(latest, status.st_ctime_ns)
        return digest.hexdigest(), latest

    def opened_paths(self, spec: Path) -> list[Path]:
        return list(map(Path, self._opened(spec)))

    def _opened(self, spec: Path) -> list[str]:
        folder = str(spec.parent)
        return [os.path.normpath(os.path.join(folder, name)) for name in self.opened]

    def _listings(self, spec: Path) -> str:
        listings = []
        for folder, endings in self.listed.items():
            with suppress(OSError):
                names = (
                    entry.name + "/" * entry.is_dir() for entry in entries(spec.parent / folder)
                )
                listings.append(ascii([name for name in names if name.endswith(endings)]))
        return "".join(listings)


def content(paths: Iterable[Path | str], salt: str = "") -> str:
    """Stays the same when the project is moved, or a file is saved again unchanged."""
    digest = hashlib.sha256(salt.encode())
    try:
        for name, path in _files(paths):
            digest.update(os.fsencode(name) + hash_file(path).encode())
    except OSError as error:
        raise HxError(f"{error.filename}: cannot be read: {error.strerror}") from None
    return digest.hexdigest()


def _files(roots: Iterable[Path | str]) -> Iterator[tuple[str, str]]:
    """Each file's name within its root, and its path."""
    for root in map(str, roots):
        if os.path.isfile(root):
            yield ".", root
        elif os.path.isdir(root):
            yield from ((name, root + os.sep + name) for name in files_below(root))


def _stamp_file(bundle: Path) -> Path:
    return examples_folder(bundle) / "stamp.json"
