"""Small helpers for reading and writing ONNX graphs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper
from onnx.numpy_helper import from_array

_RESHAPES = {"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Dropout"}


def attributes(node: NodeProto) -> dict[str, Any]:
    values = {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}
    return {k: v.decode(errors="replace") if isinstance(v, bytes) else v for k, v in values.items()}


def subgraphs(node: NodeProto) -> list[GraphProto]:
    return [entry.g for entry in node.attribute if entry.HasField("g")]


def reads(node: NodeProto) -> list[str]:
    """A node's inputs, with the names that its subgraphs use."""
    graphs = subgraphs(node)
    inner = [name for graph in graphs for part in graph.node for name in reads(part)]
    inner += [output.name for graph in graphs for output in graph.output]
    return [name for name in (*node.input, *inner) if name]


def reshaped(node: NodeProto) -> str | None:
    """The tensor whose values the node hands on in the same order, if that is all it does."""
    if node.op_type in _RESHAPES and node.input:
        return str(node.input[0])
    if node.op_type == "If":  # torch squeezes an axis of unknown size like this
        parts = [part for graph in subgraphs(node) for part in graph.node]
        sources = {reshaped(part) for part in parts if part.op_type != "Constant"}
        return sources.pop() if len(sources) == 1 else None
    return None


def keep_only(graph: GraphProto, outputs: Sequence[str]) -> None:
    """Make `outputs` the graph's outputs, and drop all that they do not need."""
    needed = set(outputs)
    for position in reversed(range(len(graph.node))):
        if needed.intersection(graph.node[position].output):
            needed.update(reads(graph.node[position]))
        else:
            del graph.node[position]
    for position in reversed(range(len(graph.initializer))):  # in place, as weights are large
        if graph.initializer[position].name not in needed:
            del graph.initializer[position]
    replace(graph.output, [ValueInfoProto(name=name) for name in outputs])


def replace(repeated: Any, entries: Iterable[Any]) -> None:
    kept = list(entries)
    del repeated[:]
    repeated.extend(kept)


def rows_of(name: str, batch: int | None, width: int) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [batch or "batch", width])


class Writer:
    """Appends nodes to a graph. An operand that is no name becomes a constant."""

    def __init__(self, graph: GraphProto) -> None:
        self.graph = graph
        self._taken = {name for node in graph.node for name in node.output}
        self._taken |= {x.name for x in graph.initializer} | {x.name for x in graph.input}

    def name(self, stem: str) -> str:
        name, number = stem, len(self._taken)
        while name in self._taken:
            name, number = f"{stem}_{number}", number + 1
        self._taken.add(name)
        return name

    def add(self, operator: str, *operands: Any, output: str = "", **settings: Any) -> str:
        names = [x if isinstance(x, str) else self._constant(x) for x in operands]
        output = output or self.name(operator.lower())
        self.graph.node.append(helper.make_node(operator, names, [output], **settings))
        return output

    def _constant(self, values: Any) -> str:
        array = np.asarray(values)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.graph.initializer.append(from_array(array, name := self.name("constant")))
        return name
