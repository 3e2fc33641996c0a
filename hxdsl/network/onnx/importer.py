"""A user's ONNX classifier as one of ours."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hxdsl.bundle.signature import Reader
from hxdsl.errors import HxError
from hxdsl.network.layers import Network
from hxdsl.network.margin import probe_points
from hxdsl.network.onnx.file import read_model
from hxdsl.network.onnx.folding import Unboundable
from hxdsl.network.onnx.inputs import attach_input
from hxdsl.network.onnx.outputs import attach_output
from hxdsl.network.onnx.runtime import Session
from hxdsl.network.onnx.trace import trace
from hxdsl.network.opaque import OpaqueNetwork
from hxdsl.network.storage import check_network
from hxdsl.reading.archives import reading

_PROBES = 24
_AGREEMENT = 2e-4  # of the largest logit: far above float32's error, and below any misreading's


def import_onnx(
    path: Path,
    reader: Reader,
    mean: tuple[float, ...] = (0.0,),
    std: tuple[float, ...] = (1.0,),
    threshold: float = 0.5,
) -> Network | OpaqueNetwork:
    """Layers that agree with onnxruntime, or else the graph itself and why it has none."""
    model, probes = read_model(path), probe_points(reader.space, _PROBES)
    with reading(path, "an ONNX classifier"):
        attach_input(model, reader.space, mean, std, path)
        attach_output(model, reader, threshold, probes, path)
    content = model.SerializeToString()
    (expected,) = Session(content, path).run(probes)
    if not np.isfinite(expected).all():
        raise HxError(f"{path}: gives NaN or infinite logits for inputs within their range")
    try:
        network = trace(model, probes[0], path)
        check_network(network, path)
        rounding = float(np.abs(network.logits(probes) - expected).max())
        if rounding <= _AGREEMENT * np.abs(expected).max():
            return replace(network, rounding=rounding)
        operator = "arithmetic that differs from onnxruntime's"
    except Unboundable as error:
        operator = str(error)
    return OpaqueNetwork(content, operator, reader.space.size, expected.shape[1], str(path))
