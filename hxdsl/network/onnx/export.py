"""A classifier as ONNX, in the few operators that Marabou reads correctly."""

from math import prod

import numpy as np
from onnx import GraphProto, helper

from hxdsl.arrays import Floats
from hxdsl.bundle.signature import Reader
from hxdsl.network.layers import (
    AvgPool,
    Classifier,
    Conv,
    Dense,
    Layer,
    MaxPool,
    Network,
    Relu,
    Scale,
    Shape,
    Window,
)
from hxdsl.network.onnx.graph import Writer, rows_of
from hxdsl.network.opaque import OpaqueNetwork


def to_onnx(classifier: Classifier, reader: Reader) -> bytes:
    """`input` is (batch, values), by row, then column, then channel. `logits` comes out."""
    if isinstance(classifier, OpaqueNetwork):
        return classifier.model
    assert isinstance(classifier, Network)
    graph = GraphProto(name=reader.name, input=[rows_of("input", None, classifier.inputs)])
    exporter = _Exporter(Writer(graph))
    for layer in classifier.layers:
        exporter.add(layer)
    exporter.flatten()
    if not graph.node:
        exporter.apply("Identity")
    graph.node[-1].output[0] = "logits"
    graph.output.append(rows_of("logits", None, classifier.outputs))
    # Pinned, since onnxruntime refuses the newest versions, which are onnx's defaults.
    opsets = [helper.make_opsetid("", 13)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8, producer_name="hxdsl")
    return bytes(model.SerializeToString())


class _Exporter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._tensor = "input"
        self._picture: Shape | None = None  # set while the tensor is NCHW and not flat

    def add(self, layer: Layer) -> None:
        match layer:
            case Relu():
                self.apply("Relu")
            case Dense(weight, bias):
                self.flatten()
                self.apply("Gemm", weight, bias, transB=1)
            case Scale(factor, shift):  # Marabou multiplies by scalars only
                self.flatten()
                mean, variance = np.zeros_like(shift), np.ones_like(shift)
                self.apply("BatchNormalization", factor, shift, mean, variance, epsilon=0.0)
            case Conv(window, weight, bias):
                self._convolve(window, weight, bias)
            case AvgPool(window):  # which Marabou does not know
                cells, channels = prod(window.kernel), window.source[2]
                weight = np.eye(channels)[:, :, None, None] * np.full(window.kernel, 1 / cells)
                self._convolve(window, weight, np.zeros(channels))
                factor = np.repeat(cells / layer.divisors, channels)
                if (factor != 1).any():
                    self.add(Scale(factor, np.zeros_like(factor)))
            case MaxPool(window):
                self._pool(window)

    def apply(self, operator: str, *operands: object, **settings: object) -> None:
        self._tensor = self._writer.add(operator, self._tensor, *operands, output="", **settings)

    def flatten(self) -> None:
        if self._picture is not None:
            self.apply("Transpose", perm=[0, 2, 3, 1])
            self.apply("Flatten", axis=1)
            self._picture = None

    def _unflatten(self, shape: Shape) -> None:
        if self._picture != shape:
            self.flatten()
            self.apply("Reshape", [-1, *shape])
            self.apply("Transpose", perm=[0, 3, 1, 2])

    def _convolve(self, window: Window, weight: Floats, bias: Floats) -> None:
        """Marabou ignores `dilations`, so the kernel is spread out with zeros."""
        (down, across), (height, width) = window.dilation, window.kernel
        spread = np.zeros((*weight.shape[:2], (height - 1) * down + 1, (width - 1) * across + 1))
        spread[:, :, ::down, ::across] = weight
        self._unflatten(window.source)
        self.apply("Conv", spread, bias, strides=window.stride, pads=window.pads)
        self._picture = (*window.grid, len(bias))

    def _pool(self, window: Window) -> None:
        self._unflatten(window.source)
        if any(window.pads) or window.dilation != (1, 1):
            # Marabou would silently ignore these settings of MaxPool. Pad makes it refuse.
            top, left, bottom, right = window.pads
            self.apply("Pad", [0, 0, top, left, 0, 0, bottom, right], np.finfo(np.float32).min)
        self.apply(
            "MaxPool", kernel_shape=window.kernel, strides=window.stride, dilations=window.dilation
        )
        self._picture = (*window.grid, window.source[2])
