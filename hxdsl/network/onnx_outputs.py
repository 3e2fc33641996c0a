"""Gives a user's graph our output: each head's logits, with softmax and the like cut away."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper
from onnx.numpy_helper import to_array

from hxdsl.arrays import Floats
from hxdsl.bundle.signature import Head, Reader
from hxdsl.errors import HxError
from hxdsl.network.labels import head_slices
from hxdsl.network.onnx_graph import Writer, attributes, keep_only, replace, reshaped, rows_of
from hxdsl.network.onnx_runtime import Session
from hxdsl.reading.labels import find_label

# These keep the order of the scores, so the label can be read before them.
_ORDER_KEEPING = {"Cast", "ZipMap", "Softmax", "LogSoftmax", "Sigmoid", "Log", "Exp", "ArgMax"}
_SQUASHING = {"Softmax", "Sigmoid", "HardSigmoid", "Reciprocal"}
_VOTING = {"TreeEnsembleClassifier", "TreeEnsemble", "TopK"}
_CLASS_LISTS = ("classlabels_strings", "classlabels_ints", "classlabels_int64s")


@dataclass(frozen=True, slots=True)
class _Scores:
    tensor: str
    output: str  # the graph's output that they lead to
    sigmoid: bool  # each score gave a probability of its own
    squashed: bool = False  # a probability still, such as one column of a softmax


def attach_output(
    model: ModelProto, reader: Reader, threshold: float, probes: Floats, place: object
) -> None:
    graph = model.graph
    classes = _classes(graph)
    scores = _Tail(graph, len(reader.heads)).scores()
    keep_only(graph, [found.tensor for found in scores])
    values = _probe(model, probes, place)
    chosen = _choose(scores, [part.shape[1] for part in values], reader, place)
    writer = Writer(graph)
    votes = any(node.op_type in _VOTING for node in graph.node)
    parts = [_as_logits(writer, scores[i], values[i], votes) for i in chosen]
    widths = [values[i].shape[1] for i in chosen]
    sigmoids = np.repeat([scores[i].sigmoid for i in chosen], widths)
    mix, offset = _mix(_columns(widths, reader) or [], sigmoids, reader, classes, threshold)
    logits = writer.add("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]
    logits = writer.add("MatMul", logits, mix)
    logits = writer.add("Add", logits, offset, output=writer.name("logits"))
    keep_only(graph, [logits])
    batch = graph.input[0].type.tensor_type.shape.dim[0].dim_value
    replace(graph.output, [rows_of(logits, batch, len(offset))])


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


class _Tail:
    """Walks back from a graph's outputs to the scores that decide the label."""

    def __init__(self, graph: GraphProto, heads: int) -> None:
        self._graph, self._heads = graph, heads
        self._makers = {name: node for node in graph.node for name in node.output}
        self._exposed: dict[str, _Scores] = {}

    def scores(self) -> list[_Scores]:
        found: dict[str, _Scores] = {}
        for output in [entry.name for entry in self._graph.output]:
            for scores in self._walk(output, output, sigmoid=False):
                known = found.setdefault(scores.tensor, scores)
                if scores.sigmoid and not known.sigmoid:
                    found[scores.tensor] = scores
        return list(found.values())

    def _walk(self, tensor: str, output: str, sigmoid: bool) -> list[_Scores]:
        while (node := self._makers.get(tensor)) and (source := self._source(node)):
            sigmoid = node.op_type == "Sigmoid" or (sigmoid and "Softmax" not in node.op_type)
            tensor = source
        if node and node.op_type == "Concat" and len(node.input) == self._heads > 1:
            return [found for part in node.input for found in self._walk(part, output, sigmoid)]
        if node and node.op_type.endswith("Classifier"):
            if (label := node.output[0]) not in self._exposed:
                self._exposed[label] = _expose_scores(node, output, self._graph)
            return [self._exposed[label]]
        while node and (node.op_type in ("Gather", "Slice") or reshaped(node)):
            node = self._makers.get(reshaped(node) or node.input[0])
        return [_Scores(tensor, output, sigmoid, bool(node and node.op_type in _SQUASHING))]

    def _source(self, node: NodeProto) -> str | None:
        """The input that gives the same label as the node's output."""
        operator, inputs = node.op_type, list(node.input)
        if operator in _ORDER_KEEPING or (
            operator == "Normalizer" and attributes(node).get("norm") in ("L1", "L2")
        ):
            return str(inputs[0])
        if operator == "ArrayFeatureExtractor" and self._made_by(inputs[1], "ArgMax"):
            return str(inputs[1])
        if operator == "Concat" and len(inputs) == 2:  # scikit-learn's (1 - p, p)
            rest = self._made_by(inputs[0], "Sub")
            if rest and rest.input[1] == inputs[1] and self._made_by(inputs[1], "Sigmoid"):
                return str(inputs[1])
        return reshaped(node)

    def _made_by(self, tensor: str, *operators: str) -> NodeProto | None:
        node = self._makers.get(tensor)
        return node if node and node.op_type in operators else None


def _expose_scores(node: NodeProto, output: str, graph: GraphProto) -> _Scores:
    """Change one of scikit-learn's operators, which give a label and then scores, in place."""
    settings = attributes(node)
    label, scores = node.output
    if node.op_type == "SVMClassifier":  # it votes by pairs, so only its label can be read
        count = max(len(settings.get(name, ())) for name in _CLASS_LISTS)
        _set(node, dict.fromkeys(_CLASS_LISTS) | {"classlabels_ints": list(range(count))})
        return _Scores(Writer(graph).add("Gather", np.eye(count), label), output, sigmoid=False)
    if node.op_type == "LinearClassifier":
        _set(node, {"post_transform": "NONE"})
        return _Scores(scores, output, settings.get("post_transform") == "LOGISTIC")
    return _Scores(scores, output, sigmoid=False)


def _set(node: NodeProto, settings: dict[str, Any]) -> None:
    """None removes a setting."""
    kept = [entry for entry in node.attribute if entry.name not in settings]
    new = [helper.make_attribute(*pair) for pair in settings.items() if pair[1] is not None]
    replace(node.attribute, kept + new)


def _classes(graph: GraphProto) -> list[int | str]:
    """The names that scikit-learn's export gives its scores."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in reversed(graph.node):
        if node.op_type == "ArrayFeatureExtractor" and node.input[0] in constants:
            return list(to_array(constants[node.input[0]]).reshape(-1).tolist())
        for name, values in attributes(node).items():
            if name in _CLASS_LISTS:
                return [v.decode(errors="replace") if isinstance(v, bytes) else v for v in values]
    return []


def _choose(scores: list[_Scores], widths: list[int], reader: Reader, place: object) -> list[int]:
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


def _as_logits(writer: Writer, scores: _Scores, values: NDArray[Any], votes: bool) -> str:
    """With `votes`, the scores may be counts or probabilities that have no logits behind them."""
    rows = writer.add("Reshape", scores.tensor, [-1, values.shape[1]])
    rows = writer.add("Cast", rows, to=TensorProto.FLOAT)
    if values.shape[1] == 1 and values.dtype.kind in "bi":  # the graph has already cut it
        return writer.add("Sub", rows, 0.5)
    if votes and values.min() > -1e-6 and values.shape[1] > 1:
        return _log(writer, rows)
    if scores.squashed and values.shape[1] == 1:
        return writer.add("Sub", _log(writer, rows), _log(writer, writer.add("Sub", 1.0, rows)))
    return rows


def _log(writer: Writer, tensor: str) -> str:
    return writer.add("Log", writer.add("Add", writer.add("Relu", tensor), 1e-30))


def _mix(
    columns: Sequence[int],
    sigmoids: NDArray[Any],
    reader: Reader,
    classes: list[int | str],
    threshold: float,
) -> tuple[Floats, Floats]:
    """`scores @ mix + offset` is the logits, with the threshold folded in."""
    mix = np.zeros((sum(columns), sum(reader.head_sizes)))
    offset = np.zeros(mix.shape[1])
    places = zip(reader.heads, head_slices(columns), head_slices(reader.head_sizes), strict=True)
    for head, scores, logits in places:
        block = np.eye(len(head.labels))[-(scores.stop - scores.start) :]
        if len(head.labels) == 2 and threshold != 0.5:
            offset[logits.start + 1] = -log(threshold / (1 - threshold))
            if sigmoids[scores.start]:
                block[:, 0] = 0  # the second probability does not depend on the first score
        mix[scores, logits] = block[:, _order(head, classes)]
    return mix, offset


def _order(head: Head, classes: list[int | str]) -> list[int]:
    """The score of each label: by name where the graph names the same classes, else in order."""
    order = [find_label(classes, label) for label in head.labels]
    found = [position for position in order if position is not None]
    return found if len(set(found)) == len(order) == len(classes) else list(range(len(order)))
