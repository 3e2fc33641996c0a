"""Gathers the items of a program from the files that it imports."""

from pathlib import Path

from hxdsl import limits
from hxdsl.errors import Diagnostic, HxError, Source, SourceError, Span
from hxdsl.syntax.scallop import tree
from hxdsl.syntax.scallop.parser import parse_scallop


def read_source(path: Path) -> Source:
    if path.is_file():
        limits.SOURCE_BYTES.check(path.stat().st_size, path)
    return Source.read(path)


def beside(span: Span, name: str) -> Path:
    return Path(span.source.name).parent / name


def resolve_imports(program: tree.Program) -> tuple[list[tree.Item], list[Path]]:
    """Imported items come before those of the importing file, and each file counts once."""
    files: list[Path] = []
    seen = {Path(name).resolve() for name in {item.span.source.name for item in program.items}}
    mistakes: list[Diagnostic] = []

    def expand(items: tuple[tree.Item, ...]) -> list[tree.Item]:
        gathered: list[tree.Item] = []
        for item in items:
            if isinstance(item, tree.Import):
                gathered += imported(item)
        return gathered + [item for item in items if not isinstance(item, tree.Import)]

    def imported(item: tree.Import) -> list[tree.Item]:
        path = beside(item.span, item.path)
        try:
            if "\0" in item.path or not path.is_file():
                raise HxError(f"there is no file {str(path)!r}")
            if path.resolve() in seen:
                return []
            seen.add(path.resolve())
            files.append(path.resolve())
            return expand(parse_scallop(read_source(path)).items)
        except SourceError as error:
            mistakes.extend(error.diagnostics)
        except (HxError, OSError) as error:
            mistakes.append(Diagnostic(item.span, str(error)))
        return []

    items = expand(program.items)
    if mistakes:
        raise SourceError(mistakes)
    return items, files
