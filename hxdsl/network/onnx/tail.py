"""The end of a user's graph: where its scores are, and what it calls them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, helper
from onnx.numpy_helper import to_array

from hxdsl.network.onnx.graph import Writer, attributes, reads, replace, reshaped

# These keep the order of the scores, so the label can be read before them.
_ORDER_KEEPING = {"Cast", "ZipMap", "Softmax", "LogSoftmax", "Sigmoid", "Log", "Exp", "ArgMax"}
_SQUASHING = {"Softmax", "Sigmoid", "HardSigmoid", "Reciprocal", "LogSoftmax"}
_NO_LONGER_SQUASHED = {"Gemm", "MatMul", "Conv", "Einsum", "Shape"}
_CLASS_LISTS = ("classlabels_strings", "classlabels_ints", "classlabels_int64s")


@dataclass(frozen=True, slots=True)
class Scores:
    tensor: str
    output: str  # the graph's output that they lead to
    sigmoid: bool  # each score gave a probability of its own
    squashed: bool = False  # may be probabilities still, such as the mean of an ensemble's


class Tail:
    """Walks back from a graph's outputs to the scores that decide the label."""

    def __init__(self, graph: GraphProto, heads: int) -> None:
        self._graph, self._heads = graph, heads
        self._makers = {name: node for node in graph.node for name in node.output}
        self._exposed: dict[str, Scores] = {}

    def scores(self) -> list[Scores]:
        found: dict[str, Scores] = {}
        for output in [entry.name for entry in self._graph.output]:
            for scores in self._walk(output, output, sigmoid=False):
                known = found.setdefault(scores.tensor, scores)
                if scores.sigmoid and not known.sigmoid:
                    found[scores.tensor] = scores
        return list(found.values())

    def _walk(self, tensor: str, output: str, sigmoid: bool) -> list[Scores]:
        while (node := self._makers.get(tensor)) and (source := self._source(node)):
            sigmoid = node.op_type == "Sigmoid" or (sigmoid and "Softmax" not in node.op_type)
            tensor = source
        if node and node.op_type == "Concat" and len(node.input) == self._heads > 1:
            return [found for part in node.input for found in self._walk(part, output, sigmoid)]
        if node and node.op_type.endswith("Classifier"):
            if (label := node.output[0]) not in self._exposed:
                self._exposed[label] = _expose_scores(node, output, self._graph)
            return [self._exposed[label]]
        return [Scores(tensor, output, sigmoid, self._squashed(tensor))]

    def _squashed(self, tensor: str) -> bool:
        """Whether a softmax or sigmoid leads to the tensor, with no layer of weights between."""
        waiting, seen = {tensor}, set()
        while waiting:
            seen.add(name := waiting.pop())
            node = self._makers.get(name)
            if node and node.op_type in _SQUASHING:
                return True
            if node and node.op_type not in _NO_LONGER_SQUASHED:
                waiting |= set(reads(node)) - seen
        return False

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


def _expose_scores(node: NodeProto, output: str, graph: GraphProto) -> Scores:
    """Change one of scikit-learn's operators, which give a label and then scores, in place."""
    settings = attributes(node)
    label, scores = node.output
    if node.op_type == "SVMClassifier":  # it votes by pairs, so only its label can be read
        count = max(len(settings.get(name, ())) for name in _CLASS_LISTS)
        _set(node, dict.fromkeys(_CLASS_LISTS) | {"classlabels_ints": list(range(count))})
        return Scores(Writer(graph).add("Gather", np.eye(count), label), output, sigmoid=False)
    if node.op_type == "LinearClassifier":
        _set(node, {"post_transform": "NONE"})
        return Scores(scores, output, settings.get("post_transform") == "LOGISTIC")
    return Scores(scores, output, sigmoid=False)


def _set(node: NodeProto, settings: dict[str, Any]) -> None:
    """None removes a setting."""
    kept = [entry for entry in node.attribute if entry.name not in settings]
    new = [helper.make_attribute(*pair) for pair in settings.items() if pair[1] is not None]
    replace(node.attribute, kept + new)


def class_names(graph: GraphProto) -> list[int | str]:
    """The names that scikit-learn's export gives its scores."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in reversed(graph.node):
        if node.op_type == "ArrayFeatureExtractor" and node.input[0] in constants:
            return list(to_array(constants[node.input[0]]).reshape(-1).tolist())
        for name, values in attributes(node).items():
            if name in _CLASS_LISTS:
                return [v.decode(errors="replace") if isinstance(v, bytes) else v for v in values]
    return []
