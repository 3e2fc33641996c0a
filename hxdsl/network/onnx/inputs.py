"""Gives a user's graph our input: flat rows, which it normalises and lays out for itself."""

from math import prod

import numpy as np
from onnx import GraphProto, ModelProto, TensorProto, ValueInfoProto
from onnx.numpy_helper import to_array

from hxdsl.bundle.signature import Space
from hxdsl.errors import HxError
from hxdsl.limits import PARAMETERS
from hxdsl.network.onnx.graph import Writer, attributes, replace, rows_of

Dims = tuple[int | None, ...]  # None where the graph leaves the size open

_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16)


def attach_input(
    model: ModelProto, space: Space, mean: tuple[float, ...], std: tuple[float, ...], place: object
) -> None:
    graph = model.graph
    constants = {tensor.name for tensor in graph.initializer}
    sources = [source for source in graph.input if source.name not in constants]
    layouts = _layouts(model, sources, space, place)
    batch = layouts[0][0]
    PARAMETERS.check((batch or 1) * space.size, place)
    writer, body = Writer(graph), list(graph.node)
    del graph.node[:]
    rows = flat = writer.name("input")
    if set(mean) != {0.0} or set(std) != {1.0}:
        rows = writer.add("Sub", rows, np.resize(np.array(mean, float), space.size))
        rows = writer.add("Div", rows, np.resize(np.array(std, float), space.size))
    for source, (_, shape, order) in zip(sources, layouts, strict=True):
        values = rows
        if not np.array_equal(order, np.arange(space.size)):
            values = writer.add("Gather", rows, order, axis=1)
        values = writer.add("Reshape", values, shape)
        writer.add("Cast", values, output=source.name, to=source.type.tensor_type.elem_type)
    graph.node.extend(body)
    replace(graph.input, [rows_of(flat, batch, space.size)])
    del graph.value_info[:]
    model.ir_version = max(model.ir_version, 4)  # before 4, each constant had to be an input


def _layouts(
    model: ModelProto, sources: list[ValueInfoProto], space: Space, place: object
) -> list[tuple[int | None, list[int], list[int]]]:
    """For each input of the graph: its fixed batch, its shape, and which of our values fill it."""
    for source in sources:
        kind = source.type.tensor_type.elem_type
        if kind not in _FLOATS and (space.kind == "image" or kind == TensorProto.STRING):
            name = TensorProto.DataType.Name(kind).lower()
            raise HxError(f"{place}: its input `{source.name}` takes {name}; export it for floats")
    shapes = [_dims(source) for source in sources]
    if len(sources) == 1 and (layout := _layout(model, sources[0].name, shapes[0], space)):
        return [layout]
    if len(sources) > 1 and space.kind == "vector" and all(shapes):  # a data frame's columns
        ends = np.cumsum([0, *(prod(size or 1 for size in shape[1:]) for shape in shapes)])
        if ends[-1] == space.size:
            return [
                (shape[0], [-1, *(size or 1 for size in shape[1:])], list(range(start, end)))
                for shape, start, end in zip(shapes, ends, ends[1:], strict=False)
            ]
    taken = " and ".join(f"({', '.join(str(size or 'N') for size in shape)})" for shape in shapes)
    declared = f"{space.kind}({', '.join(map(str, space.shape))})"
    raise HxError(f"{place}: takes {taken or 'no input'}, which does not fit `input = {declared}`")


def _dims(source: ValueInfoProto) -> Dims:
    axes = source.type.tensor_type.shape.dim
    return tuple(axis.dim_value if axis.dim_value > 0 else None for axis in axes)


def _layout(
    model: ModelProto, name: str, dims: Dims, space: Space
) -> tuple[int | None, list[int], list[int]] | None:
    values = np.arange(space.size).reshape(space.shape)
    views = [values, values.reshape(-1)]
    if space.kind == "image":
        planes = values.transpose(2, 0, 1)
        keras = model.producer_name in ("tf2onnx", "keras2onnx")  # decides only for cubes
        views.insert(1 if keras else 0, planes)
        if _reshapes_to(model.graph, name, planes.shape):
            views[-1] = planes.reshape(-1)
    for batched in (True, False):
        for view in views:
            if shape := _fitted(dims[batched:], view.shape, loosely=space.kind == "vector"):
                order = view.reshape(-1).tolist()
                return (dims[0], [-1, *shape], order) if batched else (1, shape, order)
    return None


def _fitted(dims: Dims, shape: tuple[int, ...], loosely: bool) -> list[int] | None:
    """The graph's sizes with the open ones filled in, if they are `shape` but for axes of 1."""
    if None in dims:
        alike = len(dims) == len(shape)
        alike = alike and all(size in (None, n) for size, n in zip(dims, shape, strict=True))
        return list(shape) if alike else None
    sizes = [size or 1 for size in dims]
    if loosely or not sizes:
        return (sizes or None) if prod(sizes) == prod(shape) else None
    return sizes if [n for n in sizes if n > 1] == [n for n in shape if n > 1] else None


def _reshapes_to(graph: GraphProto, name: str, shape: tuple[int, ...]) -> bool:
    """Whether the graph begins by reshaping its flat input to `shape`."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and "value" in (settings := attributes(node)):
            constants[node.output[0]] = settings["value"]
        elif node.op_type == "Concat":  # the batch size, then the other sizes
            parts = [to_array(constants[part]) for part in node.input if part in constants]
            if parts and np.concatenate(parts, axis=None).tolist()[-3:] == list(shape):
                return True
        elif node.op_type == "Reshape" and node.input[0] == name and node.input[1] in constants:
            return tuple(to_array(constants[node.input[1]])[-3:]) == shape
    return False
