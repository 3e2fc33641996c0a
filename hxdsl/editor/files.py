"""Formatting files in place. At every moment a file is whole, in its old form or its new."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from hxdsl.errors import HxError, Source
from hxdsl.syntax.formatter import format_source

_SUFFIXES = (".hx", ".scl")


def sources_in(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        yield from _below(path) if path.is_dir() else [path]


def _below(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        if "plan.json" not in names:  # a bundle's rules are not the user's to edit
            shown = (name for name in sorted(names) if not name.startswith("."))
            yield from (Path(folder, name) for name in shown if name.lower().endswith(_SUFFIXES))


def format_file(path: Path, *, write: bool) -> bool:
    """Whether the file was not yet formatted."""
    source = Source.read(path)
    text = format_source(source)
    if text != source.text and write:
        try:
            _replace(path.resolve(), text)
        except OSError as error:
            raise HxError(f"{path}: cannot be written: {error.strerror}") from None
    return text != source.text


def _replace(path: Path, text: str) -> None:
    with path.open("r+b") as old:  # fails for a read-only file, which renaming would not
        newline = "\r\n" if old.readline().endswith(b"\r\n") else "\n"
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder, path.name)
        with draft.open("w", encoding="utf-8", newline=newline) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        shutil.copymode(path, draft)
        draft.replace(path)
