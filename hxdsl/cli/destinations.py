"""Refuses, before any work, an output that cannot be written or would replace what is read."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile

from hxdsl.batch.job import Item, Outputs
from hxdsl.batch.records import named_files
from hxdsl.bundle import store
from hxdsl.bundle.examples import examples_folder
from hxdsl.bundle.freshness import Stamp
from hxdsl.errors import HxError, refuse_overwriting, writing
from hxdsl.model import Model


def check_destinations(
    model: Model,
    items: list[Item],
    read: Iterable[Path | None],
    outputs: Outputs,
    *whole: Path | None,
) -> None:
    """`whole` are the files that are written once, for all the instances."""
    for path in filter(None, (outputs.png, outputs.save, *whole)):
        if path.is_dir():
            raise HxError(f"{path}: is a folder; name a file in it")
    written = [*filter(None, whole), *outputs.files(model, len(items))]
    pictures = (path for item in items for path in named_files(item, model.plan.signature))
    sources = list(_sources(model))
    folders = [path for path in sources if path.is_dir()]
    refuse_overwriting([*read, *pictures, *sources], written, folders)
    for path in filter(None, whole):
        _require_writable(path)


def _sources(model: Model) -> Iterator[Path]:
    """The bundle's own files, and all that it was built from."""
    yield from (model.folder / name for name in (store.PLAN, *store.needed_files(model.plan)))
    yield examples_folder(model.folder)
    if stamp := Stamp.read(model.folder):
        yield from map(Path, (stamp.spec, *stamp.named))
        yield from stamp.opened_paths(Path(stamp.spec))


def _require_writable(path: Path) -> None:
    with writing(path):
        if path.is_file():
            path.open("ab").close()
        elif not path.exists():  # a pipe is left alone
            path.parent.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=path.parent).close()
