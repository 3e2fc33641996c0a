"""Turns a graph from flat rows to logits into layers.

onnxruntime runs the graph once and shows every tensor. That gives all shapes, and the value of
all that does not depend on the input, so there is no shape arithmetic to interpret here.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper
from onnx.numpy_helper import from_array, to_array

from hxdsl.arrays import Floats
from hxdsl.network.layers import Network
from hxdsl.network.onnx.call import Call
from hxdsl.network.onnx.folding import Unboundable, simplify
from hxdsl.network.onnx.graph import attributes, reads, replace, reshaped
from hxdsl.network.onnx.operators import MOVES, OPERATORS
from hxdsl.network.onnx.runtime import Session
from hxdsl.network.onnx.traced import Traced, concatenated

_EXACT_IN_FLOAT32 = 1 << 24


def trace(model: ModelProto, point: Floats, place: object) -> Network:
    """Raises Unboundable with the name of the first operator that has no form as our layers.

    The model is left with every tensor as an output.
    """
    result = model.graph.output[0].name
    tracer = _Tracer(model, point, place)
    for node in model.graph.node:
        try:
            tracer.visit(node)
        except (Unboundable, ValueError, LookupError):  # or a form of it that we do not know
            raise Unboundable(node.op_type) from None
    logits = tracer.traced.get(result)
    if logits is None:
        raise Unboundable("Constant")
    network = logits.moved(lambda cells: cells[0]).network()
    return Network(network.inputs, simplify(network.layers))


class _Tracer:
    def __init__(self, model: ModelProto, point: Floats, place: object) -> None:
        self._model, self._place = model, place
        source = model.graph.input[0]
        # A batch of fixed size holds the same input in every row.
        self._batch = source.type.tensor_type.shape.dim[0].dim_value or 1
        rows = np.tile(point.astype(np.float32), (self._batch, 1))
        self._seen = self._every_tensor({source.name: rows})
        index = np.tile(np.arange(len(point)), (self._batch, 1))
        self._varying: set[str] = set()  # outputs of nodes that read the input, traced or not
        self.traced = {source.name: Traced.of(Network(len(point), ()), index)}

    def visit(self, node: NodeProto) -> None:
        operator = node.op_type
        read = set(node.input[:1] if operator == "CastLike" else reads(node))
        if operator in ("Shape", "Size"):
            return
        if read & self._varying - self.traced.keys():  # such as the indices of a MaxPool
            raise Unboundable
        if not read & self.traced.keys():
            return
        self._varying.update(node.output)
        if (source := reshaped(node)) in self.traced:
            shape = self._seen[node.output[0]].shape
            self.traced[node.output[0]] = self.traced[source or ""].reshaped(shape)
        elif operator in MOVES:
            self.traced.update(zip(node.output, self._move(node), strict=True))
        elif operator in OPERATORS:
            result = node.output[-1 if operator == "LinearClassifier" else 0]
            self.traced[result] = self._compute(node, self._seen[result].shape)
        else:
            raise Unboundable

    def _every_tensor(self, feeds: dict[str, Any]) -> dict[str, Any]:
        model = self._model
        names = [name for node in model.graph.node for name in node.output if name]
        replace(model.graph.output, [ValueInfoProto(name=name) for name in names])
        values = Session(model.SerializeToString(), self._place).evaluate(feeds)
        constants = {tensor.name: to_array(tensor) for tensor in model.graph.initializer}
        return constants | feeds | dict(zip(names, values, strict=True))

    def _compute(self, node: NodeProto, shape: tuple[int, ...]) -> Traced:
        operands = [
            self.traced.get(name, self._seen[name]) if name else None for name in node.input
        ]
        batched = shape[:1] == (self._batch,) and all(
            x.shape[:1] == shape[:1] and (x.index == x.index[0]).all()
            for x in operands
            if isinstance(x, Traced)
        )
        if batched:
            operands = [x.moved(lambda c: c[:1]) if isinstance(x, Traced) else x for x in operands]
        call = Call(operands, attributes(node), (1, *shape[1:]) if batched else shape)
        with np.errstate(all="ignore"):  # what is not finite is refused later, by name
            result = OPERATORS[node.op_type](call)
        return result.moved(lambda cells: np.broadcast_to(cells, shape))

    def _move(self, node: NodeProto) -> list[Traced]:
        """Run the node on numbered cells, and see where each lands. Zero stands for padding."""
        names = list(dict.fromkeys(node.input[: MOVES[node.op_type]]))
        operands = {name: self._seen[name] for name in node.input if name}
        fill = self._seen.get(node.input[2]) if node.op_type == "Pad" and node.input[2:] else 0
        if (self.traced.keys() & operands.keys()) - set(names) or np.any(fill):
            raise Unboundable
        cells = concatenated([np.zeros(1), *(self.traced.get(n, operands[n]) for n in names)])
        if cells.index.size > _EXACT_IN_FLOAT32 or attributes(node).get("value"):
            raise Unboundable
        first = 1
        for name in names:
            like = operands[name]
            operands[name] = (first + np.arange(like.size)).reshape(like.shape).astype(like.dtype)
            first += like.size
        places = [landed.astype(np.int64) for landed in self._run_alone(node, operands)]
        return [cells.moved(lambda flat, place=place: flat[place]) for place in places]  # type: ignore[misc]

    def _run_alone(self, node: NodeProto, operands: dict[str, NDArray[Any]]) -> list[Any]:
        graph = GraphProto(
            name="move",
            node=[node],
            initializer=[from_array(value, name) for name, value in operands.items()],
            output=[ValueInfoProto(name=name) for name in node.output],
        )
        opsets, version = self._model.opset_import, self._model.ir_version
        model = helper.make_model(graph, opset_imports=opsets, ir_version=version)
        return Session(model.SerializeToString(), self._place).evaluate({})
