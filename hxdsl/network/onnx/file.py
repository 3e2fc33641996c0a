"""Reads an ONNX file that may come from a stranger."""

from collections.abc import Iterable, Iterator
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message
from onnx import ModelProto, NodeProto, TensorProto
from onnx.checker import ValidationError
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data
from onnx.inliner import inline_local_functions
from onnx.numpy_helper import to_array

from hxdsl.errors import HxError
from hxdsl.limits import PARAMETERS
from hxdsl.network.onnx.graph import subgraphs
from hxdsl.reading.archives import reading

_KIND = "an ONNX model"
_REMARKS = ("doc_string", "metadata_props")  # torch stores its author's paths in these


def read_model(path: Path) -> ModelProto:
    """The model with its side files read in and its functions inlined."""
    with reading(path, _KIND):
        PARAMETERS.check(path.stat().st_size // 8, path)
        try:
            model = onnx.load_model_from_string(path.read_bytes())
        except DecodeError:
            raise HxError(f"{path}: is damaged, or is not {_KIND}") from None
        if not model.graph.node:
            raise HxError(f"{path}: is empty, or is not {_KIND}")
        tensors = list(_tensors(model))
        PARAMETERS.check(sum(abs(prod(tensor.dims)) for tensor in tensors), path)
        for tensor in tensors:
            if uses_external_data(tensor):
                _read_side_file(tensor, path)
            _check_numbers(tensor, path)
        return _inlined(model, path) if model.functions else model


def _inlined(model: ModelProto, path: Path) -> ModelProto:
    """Functions that call each other twice over would fill the memory."""
    functions = {(f.domain, f.name, f.overload): f for f in model.functions}

    @cache
    def size(domain: str, name: str, overload: str) -> int:
        function = functions.get((domain, name, overload))
        return 1 if function is None else function.ByteSize() + unfolded(function.node)

    def unfolded(nodes: Iterable[NodeProto]) -> int:
        nodes = list(nodes)
        inner = (graph.node for node in nodes for graph in subgraphs(node))
        return sum(size(n.domain, n.op_type, n.overload) for n in nodes) + sum(map(unfolded, inner))

    try:
        PARAMETERS.check(unfolded(model.graph.node), f"{path}: its functions unfold")
        return inline_local_functions(model)
    except (RecursionError, ValidationError):
        raise HxError(f"{path}: its functions unfold without end, or are damaged") from None


def _tensors(message: Any) -> Iterator[TensorProto]:
    """Every tensor, wherever the format lets one stand. Remarks are dropped on the way."""
    if isinstance(message, TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.name in _REMARKS:
            message.ClearField(field.name)
        elif field.message_type is not None:
            for part in [value] if isinstance(value, Message) else value:
                yield from _tensors(part)
        elif isinstance(value, bytes) and field.type == field.TYPE_STRING:
            raise ValueError("a name is not UTF-8")


def _read_side_file(tensor: TensorProto, path: Path) -> None:
    folder = path.parent.resolve()
    location = {entry.key: entry.value for entry in tensor.external_data}.get("location", "")
    side = (folder / location).resolve()
    if not side.is_relative_to(folder):
        raise HxError(f"{path}: keeps weights in {location}, outside its own folder")
    if not side.is_file():
        raise HxError(f"{path}: keeps its weights in {location}, which is not beside it")
    PARAMETERS.check(side.stat().st_size // 8, side)
    side.open("rb").close()  # onnx opens it in C++, where a build's `Watch` would not see it
    try:
        load_external_data_for_tensor(tensor, str(folder))
    except (ValidationError, ValueError) as error:
        raise HxError(f"{path}: its weights in {location} cannot be read: {error}") from None
    tensor.data_location = TensorProto.DEFAULT  # older onnx would look again, in the current folder
    del tensor.external_data[:]


def _check_numbers(tensor: TensorProto, path: Path) -> None:
    try:
        values = to_array(tensor)
    except (TypeError, ValueError, KeyError):
        raise HxError(f"{path}: is damaged: the tensor `{tensor.name}` cannot be read") from None
    # A lone infinity may be the bound of a Clip; if it is a weight, the outputs will show it.
    if values.dtype.kind == "f" and values.size > 1 and not np.isfinite(values).all():
        raise HxError(f"{path}: has NaN or infinite weights, in `{tensor.name}`")
