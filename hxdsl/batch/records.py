"""What a batch wants to know of an instance's line without reading the instance."""

from contextlib import suppress
from pathlib import Path

from hxdsl.bundle.signature import Signature
from hxdsl.errors import HxError
from hxdsl.reading.instances import Record
from hxdsl.reading.labels import flatten, split_text
from hxdsl.reading.table_cells import cell_text


def id_of(item: object, signature: Signature) -> str:
    """What the user calls the instance, in a key or column named `id`."""
    fields = _fields(item, signature)
    return next((cell_text(fields[name]) for name in fields if name.lower() == "id"), "")


def named_files(item: object, signature: Signature) -> list[Path]:
    """All that the line may mean as files for a network; they need not exist."""
    if not (isinstance(item, Record) and signature.readers):
        return []
    read = {group.name for group in signature.groups if group.kind == "network"}
    read |= {source.name for source in signature.inputs if source.network}
    values = flatten([value for name, value in _fields(item, signature).items() if name in read])
    return [item.base / name for text in values if isinstance(text, str) for name in _names(text)]


def file_marks(item: object, signature: Signature) -> list[tuple[int, int]]:
    """The size and time of each file that the line names."""
    marks = []
    for path in named_files(item, signature):
        with suppress(OSError, ValueError):
            status = path.stat()
            marks.append((status.st_size, status.st_mtime_ns))
    return marks


def _names(text: str) -> list[str]:
    """A cell may be one file's name, or a list of them."""
    parts: list[object] = []
    with suppress(HxError):
        parts = split_text(text, "")
    return sorted({text, *(part for part in parts if isinstance(part, str))} - {""})


def _fields(item: object, signature: Signature) -> dict[str, object]:
    with suppress(HxError):  # a bad line fails when it is read
        if isinstance(item, Record):
            return item.fields(signature)
    return {}
