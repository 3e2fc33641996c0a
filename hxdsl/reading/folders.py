"""The files of a user's folder, as both training and staleness see them."""

import os
from collections.abc import Iterator
from pathlib import Path

_STRAYS = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")


def is_hidden(name: str) -> bool:
    """Or left behind by a system."""
    return name.startswith(".") or name in _STRAYS


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """By name, without what is hidden."""
    with os.scandir(folder) as found:
        kept = [entry for entry in found if not is_hidden(entry.name)]
    return sorted(kept, key=lambda entry: entry.name)


def files_below(folder: str | Path, above: tuple[str, ...] = ()) -> Iterator[str]:
    """Relative paths, a folder's own files first. Links are followed, but not in a circle."""
    if (real := os.path.realpath(folder)) in above:
        return
    found = entries(folder)
    yield from (entry.name for entry in found if not entry.is_dir())
    for inner in filter(os.DirEntry.is_dir, found):
        yield from (inner.name + os.sep + name for name in files_below(inner.path, (*above, real)))
