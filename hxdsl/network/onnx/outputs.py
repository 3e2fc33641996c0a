"""Gives a user's graph our output: each head's logits, with softmax and the like cut away."""

from collections.abc import Sequence
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto

from hxdsl.arrays import Bools, Floats
from hxdsl.bundle.signature import Head, Reader
from hxdsl.errors import HxError
from hxdsl.network.labels import head_slices
from hxdsl.network.onnx.graph import (
    Writer,
    attributes,
    keep_only,
    replace,
    rows_of,
)
from hxdsl.network.onnx.runtime import Session
from hxdsl.network.onnx.tail import Scores, Tail, class_names
from hxdsl.reading.labels import find_label, spell_labels

_VOTING = {"TreeEnsembleClassifier", "TreeEnsemble", "TopK"}


def attach_output(
    model: ModelProto, reader: Reader, threshold: float, probes: Floats, place: object
) -> None:
    graph = model.graph
    classes, interleaved = class_names(graph), _interleaved(model, reader, probes, place)
    scores = Tail(graph, len(reader.heads)).scores()
    keep_only(graph, [found.tensor for found in scores])
    values = _probe(model, probes, place)
    chosen = _choose(scores, [part.shape[1] for part in values], reader, place)
    writer = Writer(graph)
    votes = any(node.op_type in _VOTING for node in graph.node)
    widths = [values[i].shape[1] for i in chosen]
    columns = _columns(widths, reader) or []
    lone = np.split(np.repeat(np.equal(columns, 1), columns), np.cumsum(widths)[:-1])
    parts = [
        _as_logits(writer, scores[i], values[i], own, votes)
        for i, own in zip(chosen, lone, strict=True)
    ]
    sigmoids = np.repeat([scores[i].sigmoid for i in chosen], widths)
    orders = [_order(head, classes, place) for head in reader.heads]
    mix, offset = _mix(columns, sigmoids, orders, threshold)
    if interleaved and len(chosen) == 1:
        mix = mix.reshape(len(columns), -1, len(offset)).swapaxes(0, 1).reshape(mix.shape)
    logits = writer.add("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]
    logits = writer.add("MatMul", logits, mix)
    logits = writer.add("Add", logits, offset, output=writer.name("logits"))
    keep_only(graph, [logits])
    batch = graph.input[0].type.tensor_type.shape.dim[0].dim_value
    replace(graph.output, [rows_of(logits, batch, len(offset))])


def _interleaved(model: ModelProto, reader: Reader, probes: Floats, place: object) -> bool:
    """Whether the output is (batch, labels, heads), as torch's cross-entropy takes it."""
    graph, heads, sizes = model.graph, len(reader.heads), set(reader.head_sizes)
    if heads == 1 or len(graph.output) > 1:
        return False
    if Session(model.SerializeToString(), place).shapes(probes[0]) != [(*sizes, heads)]:
        return False
    last = (node for node in graph.node if graph.output[0].name in node.output)
    return sizes != {heads} or any(
        "Softmax" in node.op_type and attributes(node).get("axis") in (1, -2) for node in last
    )


def _probe(model: ModelProto, probes: Floats, place: object) -> list[NDArray[Any]]:
    """The outputs on a few inputs. Some graphs promise any batch size and run only at 1."""
    batch = model.graph.input[0].type.tensor_type.shape.dim[0]
    session = Session(model.SerializeToString(), place)
    if not batch.dim_value:
        alone = session.run(probes[:1])
        try:
            together = session.run(probes)
            if [part.shape[1] for part in together] == [part.shape[1] for part in alone]:
                return together
        except HxError:
            pass
        batch.dim_value = 1
        session = Session(model.SerializeToString(), place)
    return session.run(probes)


def _choose(scores: list[Scores], widths: list[int], reader: Reader, place: object) -> list[int]:
    """The scores that belong to the heads, in the heads' order."""
    outputs, names = [found.output for found in scores], [head.name for head in reader.heads]
    choices = [list(range(len(scores))), *([i] for i in range(len(scores)))]
    if all(outputs.count(name or "") == 1 for name in names):
        choices.insert(0, [outputs.index(name or "") for name in names])
    if len(names) == 1:
        choices.append(choices.pop(0))  # the first output that fits, such as logits before features
    for chosen in choices:
        if _columns([widths[i] for i in chosen], reader) is not None:
            return chosen
    gives = f"{place}: gives {' + '.join(map(str, widths))} outputs"
    if len(names) == 1:
        raise HxError(f"{gives}, but `{reader.name}` has {reader.head_sizes[0]} labels")
    sizes = f"{' + '.join(map(str, reader.head_sizes))} = {sum(reader.head_sizes)}"
    raise HxError(f"{gives}, but the heads of `{reader.name}` add up to {sizes} labels")


def _columns(widths: list[int], reader: Reader) -> Sequence[int] | None:
    """How many scores each head has. Two labels may share a single logit."""
    full = reader.head_sizes
    short = [1 if size == 2 else size for size in full]
    if len(widths) == len(full):
        fits = all(width in sizes for width, *sizes in zip(widths, full, short, strict=True))
        return widths if fits else None
    # Among heads of other sizes, a score too few is likelier a mistake in `heads`.
    layouts = (full, short) if set(full) == {2} else (full,)
    return next((sizes for sizes in layouts if sum(sizes) == sum(widths)), None)


def _as_logits(
    writer: Writer, scores: Scores, values: NDArray[Any], lone: Bools, votes: bool
) -> str:
    """`lone` marks the scores that stand for two labels.

    With `votes`, the scores may be counts or probabilities that have no logits behind them.
    """
    rows = writer.add("Reshape", scores.tensor, [-1, values.shape[1]])
    rows = writer.add("Cast", rows, to=TensorProto.FLOAT)
    if values.shape[1] == 1 and values.dtype.kind in "bi":  # the graph has already cut it
        return writer.add("Sub", rows, 0.5)
    if votes and values.min() > -1e-6 and values.shape[1] > 1:
        return _log(writer, rows)
    if scores.squashed and lone.all() and values.min() < 0 and values.max() <= 0:  # logarithms
        rows, values = writer.add("Exp", rows), np.exp(values)
    if not (scores.squashed and values.min() > -1e-3 and values.max() < 1 + 1e-3):
        return rows
    rest = writer.add("Sub", 1.0, writer.add("Mul", rows, lone.astype(float)))
    return writer.add("Sub", _log(writer, rows), _log(writer, rest))


def _log(writer: Writer, tensor: str) -> str:
    return writer.add("Log", writer.add("Add", writer.add("Relu", tensor), 1e-30))


def _mix(
    columns: Sequence[int], sigmoids: Bools, orders: list[list[int]], threshold: float
) -> tuple[Floats, Floats]:
    """`scores @ mix + offset` is the logits, with the threshold folded in."""
    sizes = list(map(len, orders))
    mix = np.zeros((sum(columns), sum(sizes)))
    offset = np.zeros(mix.shape[1])
    for order, scores, logits in zip(orders, head_slices(columns), head_slices(sizes), strict=True):
        block = np.eye(len(order))[-(scores.stop - scores.start) :]
        if len(order) == 2 and threshold != 0.5:
            offset[logits.start + 1] = -log(threshold / (1 - threshold))
            if sigmoids[scores.start]:
                block[:, 0] = 0  # the second probability does not depend on the first score
        mix[scores, logits] = block[:, order]
    return mix, offset


def _order(head: Head, classes: list[int | str], place: object) -> list[int]:
    """The score of each label: by name where the graph names the same classes, else in order."""
    order = [find_label(classes, label) for label in head.labels]
    found = [position for position in order if position is not None]
    if len(set(found)) == len(order) == len(classes):
        return found
    words = [name.casefold() if isinstance(name, str) else None for name in classes]
    for position, label in enumerate(head.labels if len(order) == len(classes) else ()):
        if isinstance(label, str) and label.casefold() in set(words) - {words[position]}:
            raise HxError(
                f"{place}: its classes are {spell_labels(classes)}, which has {label!r} in another "
                "place than `labels`; spell every label as the file does, or keep its order"
            )
    return list(range(len(order)))
