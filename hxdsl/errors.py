"""Mistakes in what the user gave us. Any other exception is a bug of ours."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path


class HxError(Exception):
    """The user's input is wrong. The message names the place and the cause."""


@dataclass(frozen=True, slots=True)
class Source:
    name: str  # the path as the user wrote it
    text: str = field(repr=False)

    @classmethod
    def read(cls, path: Path) -> "Source":
        return cls(str(path), read_text(path))

    def line(self, number: int) -> str:
        lines = self.text.split("\n")
        return lines[number - 1] if 0 < number <= len(lines) else ""


@dataclass(frozen=True, slots=True)
class Span:
    source: Source
    line: int  # line and column count from 1, as editors do
    column: int
    width: int = 1

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


@dataclass(frozen=True, slots=True)
class Diagnostic:
    span: Span
    message: str
    hint: str | None = None
    severity: str = "error"

    def __str__(self) -> str:
        text = self.span.source.line(self.span.line)
        column = self.span.column - 1
        start = max(0, column - 100)  # a generated file may be one endless line
        shown = text[start : column + 100]
        indent = "".join(c if c == "\t" else " " for c in text[start:column])
        carets = "^" * max(1, min(self.span.width, len(shown) - len(indent)))
        lines = [f"{self.span}: {self.severity}: {self.message}", shown, indent + carets]
        if self.hint:
            lines.append(f"hint: {self.hint}")
        return "\n  ".join(lines)


class SourceError(HxError):
    """Every mistake that one stage found in a spec or a rules file."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(
            sorted(
                dict.fromkeys(diagnostics),
                key=lambda d: (d.span.source.name, d.span.line, d.span.column),
            )
        )
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    near = get_close_matches(name, sorted(known), n=1)
    return f"did you mean `{near[0]}`?" if near else None


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise HxError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise HxError(f"{path}: is not UTF-8 text; save it as UTF-8") from None


def refuse_overwriting(
    read: Iterable[Path | None], written: Iterable[Path | None], folders: Iterable[Path] = ()
) -> None:
    """Each file now in one of the `folders` counts as read."""
    taken, holders = set(map(_identity, filter(None, read))), set(map(_identity, folders))
    for path in filter(None, written):
        around = path.resolve().parents if path.is_file() else ()
        if _identity(path) in taken or not holders.isdisjoint(map(_identity, around)):
            raise HxError(f"{path}: is in use by this command, and would be overwritten")
        taken.add(_identity(path))


def _identity(path: Path) -> object:
    """The same for every name of a file: a link, or another case where case does not count."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return os.path.normpath(path.absolute())
    return status.st_dev, status.st_ino


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HxError(f"{path}: cannot be written: {error.strerror or error}") from None
