"""Labelled examples for one network: a function for each kind of source."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hxdsl.bundle.signature import Reader, Space
from hxdsl.errors import HxError
from hxdsl.reading.archives import CHUNK_BYTES, reading
from hxdsl.reading.folders import files_below
from hxdsl.reading.pictures import SUFFIXES
from hxdsl.reading.samples import stacked
from hxdsl.spec.model import DataSource
from hxdsl.training.dataset import Pool
from hxdsl.training.sources import stored
from hxdsl.training.sources.collector import Collector
from hxdsl.training.sources.python import called, items


def load_examples(source: DataSource, reader: Reader) -> Pool:
    """In the source's own order, which may be sorted by class."""
    examples = Collector(reader)
    READERS[source.kind](source, examples)
    return examples.finish(str(source.paths[0]) if source.paths else f"{source.kind}()")


def _folders(source: DataSource, examples: Collector) -> None:
    (root,) = source.paths
    if len(examples.reader.heads) > 1:
        raise HxError(f"{root}: a folder's name is one label, but the network has several heads")
    with reading(root, "a folder"):
        names = sorted(Path(name).parts for name in files_below(root))
    labels = examples.reader.heads[0].labels
    spelled = {label.casefold(): label for label in labels if isinstance(label, str)}
    endings = (".npy", *SUFFIXES)
    for folder, *below in names:
        if below and below[-1].lower().endswith(endings):
            label = folder if folder in labels else spelled.get(folder.casefold(), folder)
            path = root.joinpath(folder, *below)
            examples.add(path, label, str(path))


def _python(source: DataSource, examples: Collector) -> None:
    name = f"{source.paths[0]}: `{source.function}`"
    with called(source.paths[0], source.function or "") as returned:
        if isinstance(returned, tuple) and len(returned) == 2:
            if _are_plain_arrays(*returned, examples.reader.space):
                inputs, labels = returned
                chunks = np.array_split(inputs, 1 + inputs.nbytes // CHUNK_BYTES)
                return examples.add_stored(filter(len, chunks), labels, name)
            returned = _paired(*returned, name)
        for number, pair in enumerate(items(returned, name)):
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise HxError(f"{name} must give (input, label) pairs, or a tuple (inputs, labels)")
            examples.add(pair[0], pair[1], f"{name}, example {number}", source.paths[0].parent)


def _are_plain_arrays(inputs: Any, labels: Any, space: Space) -> bool:
    """Whether they can be taken whole, as those of an `.npz` file are."""
    return (
        type(inputs) is type(labels) is np.ndarray
        and inputs.shape[:1] == labels.shape[:1]
        and min(inputs.size, labels.size) > 0
        and inputs.ndim > 1
        and inputs[0].size == space.size
        and stacked(inputs[0], space, channels_first=False) is not None
        and inputs.dtype.kind in "biuf"
        and labels.dtype.kind in "biufU"
    )


def _paired(inputs: Any, labels: Any, name: str) -> list[tuple[object, object]]:
    if hasattr(inputs, "columns"):
        inputs = inputs.to_numpy()
    try:
        if isinstance(labels, Mapping):  # a list for each head
            rows = zip(*labels.values(), strict=True)
            labels = [dict(zip(labels, row, strict=True)) for row in rows]
        return list(zip(items(inputs, name), items(labels, name), strict=True))
    except (TypeError, ValueError):
        raise HxError(f"{name} must give as many labels as inputs") from None


READERS: dict[str, Callable[[DataSource, Collector], None]] = {
    "mnist": stored.read_mnist,
    "idx": stored.read_idx,
    "npz": stored.read_npz,
    "folders": _folders,
    "python": _python,
}
