"""What each ONNX operator that we can bound does to a traced tensor."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from onnx import TensorProto

from hxdsl.arrays import Floats
from hxdsl.network.layers import AvgPool, Conv, Layer, MaxPool, Window
from hxdsl.network.onnx.folding import Unboundable, require_room
from hxdsl.network.onnx.traced import Traced, then


@dataclass(frozen=True, slots=True)
class Call:
    operands: list[Any]  # traced, an array, or None where one is left out
    settings: dict[str, Any]
    shape: tuple[int, ...]  # of the result

    @property
    def x(self) -> Traced:
        """The first operand, when no other is traced."""
        first, *others = self.operands
        if not isinstance(first, Traced) or any(isinstance(other, Traced) for other in others):
            raise Unboundable
        return first

    def constant(self, position: int, default: Any = None) -> Any:
        operand = self.operands[position] if position < len(self.operands) else None
        if isinstance(operand, Traced):
            raise Unboundable
        return default if operand is None else operand.astype(np.float64)

    def swapped(self) -> "Call":
        """With the traced operand first, for an operator whose operands commute."""
        operands = sorted(self.operands, key=lambda operand: not isinstance(operand, Traced))
        return Call(operands, self.settings, self.shape)


def _sum(call: Call) -> Traced:
    total, *others = call.swapped().operands
    for other in others:
        total = total.plus(other) if isinstance(other, Traced) else total.scaled(1.0, other)
    assert isinstance(total, Traced)
    return total


def _subtract(call: Call) -> Traced:
    left, right = call.operands
    negated = right.scaled(-1.0) if isinstance(right, Traced) else -right
    return _sum(Call([left, negated], {}, call.shape))


def _multiply(call: Call) -> Traced:
    call = call.swapped()
    return call.x.scaled(call.constant(1))


def _cast(call: Call) -> Traced:
    if call.settings.get("to") not in (TensorProto.FLOAT, TensorProto.DOUBLE):
        raise Unboundable
    return call.x


def _batch_norm(call: Call) -> Traced:
    if call.settings.get("training_mode"):
        raise Unboundable
    by_channel = (-1,) + (1,) * (len(call.shape) - 2)
    scale, bias, mean, variance = (call.constant(i).reshape(by_channel) for i in range(1, 5))
    factor = scale / np.sqrt(variance + call.settings.get("epsilon", 1e-5))
    return call.x.scaled(factor, bias - mean * factor)


def _scaler(call: Call) -> Traced:
    offset, scale = call.settings.get("offset", 0.0), call.settings.get("scale", 1.0)
    return call.x.scaled(1.0, np.negative(offset)).scaled(scale)


def _imputer(call: Call) -> Traced:
    if not np.isnan(call.settings.get("replaced_value_float", 0.0)):
        raise Unboundable
    return call.x  # it replaces only NaN, which no input holds


def _times(x: Traced, weight: Floats) -> Traced:
    """`x @ weight`, along the last axis of x."""
    rows, columns = prod(x.shape[:-1]), weight.reshape(len(weight), -1)
    if weight.ndim > 2:
        raise Unboundable
    require_room(rows * rows, weight.size)
    return x.linear(np.kron(np.eye(rows), columns.T), x.shape[:-1] + weight.shape[1:])


def _matmul(call: Call) -> Traced:
    left, right = call.operands
    if isinstance(left, Traced):
        return _times(left, call.constant(1))
    turned = right.moved(lambda cells: cells.swapaxes(-1, -min(2, cells.ndim)))
    product = _times(turned, call.constant(0).T)
    return product.moved(lambda cells: cells.swapaxes(-1, -min(2, cells.ndim)))


def _gemm(call: Call) -> Traced:
    operands = call.operands[:2]
    for position, setting in enumerate(("transA", "transB")):
        if call.settings.get(setting):
            operand = operands[position]
            operands[position] = (
                operand.moved(np.transpose) if isinstance(operand, Traced) else operand.T
            )
    product = _matmul(Call(operands, {}, call.shape))
    bias = call.settings.get("beta", 1.0) * call.constant(2, 0.0)
    return product.scaled(call.settings.get("alpha", 1.0), bias)


def _linear_model(call: Call) -> Traced:
    if call.settings.get("post_transform", "NONE") != "NONE":
        raise Unboundable
    weight = np.reshape(call.settings["coefficients"], (-1, call.x.shape[-1]))
    scores = _times(call.x, weight.T).scaled(1.0, call.settings.get("intercepts", 0.0))
    return scores.scaled([-1.0, 1.0]) if len(weight) < call.shape[-1] else scores


def _leaky(x: Traced, slope: Any) -> Traced:
    return x.relu().plus(x.scaled(-1.0).relu().scaled(np.negative(slope)))


def _clamp(x: Traced, low: Any, high: Any) -> Traced:
    def excess(sign: float, bound: Any) -> Traced:
        return x.scaled(sign, -sign * bound).relu()

    has_low, has_high = np.all(np.abs(low) < 1e38), np.all(np.abs(high) < 1e38)
    if not has_low:
        return excess(-1.0, high).scaled(-1.0, high) if has_high else x
    above_low = excess(1.0, low).scaled(1.0, low)
    return above_low.plus(excess(1.0, high).scaled(-1.0)) if has_high else above_low


def _clip(call: Call) -> Traced:
    low = call.constant(1, call.settings.get("min", -np.inf))
    return _clamp(call.x, low, call.constant(2, call.settings.get("max", np.inf)))


def _gathered(call: Call) -> Traced:
    """A reduction's operand as (1, results, cells of each result)."""
    x = call.x
    axes = call.constant(1, call.settings.get("axes", range(2, len(x.shape))))
    reduced = sorted(int(axis) % len(x.shape) for axis in axes)
    kept = [axis for axis in range(len(x.shape)) if axis not in reduced]
    if prod(x.shape[axis] for axis in kept) != prod(call.shape):
        raise Unboundable
    return x.transposed([*kept, *reduced]).reshaped([1, prod(call.shape), -1])


def _reduce_sum(call: Call) -> Traced:
    x = _gathered(call)
    require_room(x.shape[1], x.index.size)
    return x.linear(np.kron(np.eye(x.shape[1]), np.ones(x.shape[2])), call.shape)


def _reduce_mean(call: Call) -> Traced:
    return _reduce_sum(call).scaled(prod(call.shape) / call.x.index.size)


def _reduce_max(call: Call) -> Traced:
    x = _gathered(call)
    pooled = _max_pool(Call([x], {"kernel_shape": x.shape[2:]}, (*x.shape[:2], 1)))
    return pooled.reshaped(call.shape)


def _window(call: Call, kernel: Any) -> tuple[Traced, Window]:
    """The operand as (height, width, channels), and the window over it. A line is one row."""
    x, settings, axes = call.x, call.settings, len(call.shape) - 2
    if x.shape[0] != 1 or axes > 2:
        raise Unboundable

    def pair(values: Any, fill: int = 1) -> Any:
        return np.array([fill, *values][-2:])

    size, grid, kernel = pair(x.shape[2:]), pair(call.shape[2:]), pair(kernel)
    stride, dilation = (pair(settings.get(name, [1] * axes)) for name in ("strides", "dilations"))
    needed = np.maximum(0, (grid - 1) * stride + (kernel - 1) * dilation + 1 - size)
    before = {"SAME_UPPER": needed // 2, "SAME_LOWER": needed - needed // 2}.get(
        settings.get("auto_pad", ""), pair(settings.get("pads", [0] * axes)[:axes], 0)
    )
    after = np.maximum(0, needed - before)  # from the result's size, which covers `ceil_mode`
    parts = ([*size, x.shape[1]], kernel, stride, [*before, *after], dilation)
    window = Window(*(tuple(map(int, part)) for part in parts))  # type: ignore[arg-type]
    return x.reshaped([-1, *size]).transposed([1, 2, 0]), window


def _without_zero_border(x: Traced, window: Window) -> tuple[Traced, Window]:
    """Turn the zeros that an earlier Pad added into the window's own padding."""
    filled = (x.factor != 0) | (x.shift != 0)
    rows, columns = (np.flatnonzero(filled.any(axis=other)) for other in ((1, 2), (0, 2)))
    if not len(rows) or x.index.size == x.source.outputs:
        return x, window
    inner = x.moved(lambda cells: cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
    border = (rows[0], columns[0], x.shape[0] - 1 - rows[-1], x.shape[1] - 1 - columns[-1])
    top, left, bottom, right = np.add(window.pads, border).tolist()
    height, width, channels = inner.shape
    pads = (top, left, bottom, right)
    return inner, Window(
        (height, width, channels), window.kernel, window.stride, pads, window.dilation
    )


def _slide(x: Traced, layer: Layer, shape: tuple[int, ...]) -> Traced:
    index = np.arange(prod(shape)).reshape(-1, shape[1]).T
    return Traced.of(then(x.network(), layer), index.reshape(shape))


def _conv(call: Call) -> Traced:
    weight, groups = call.constant(1), call.settings.get("group", 1)
    x, window = _without_zero_border(*_window(call, weight.shape[2:]))
    require_room(groups, weight.size)
    blocks = weight.reshape(groups, -1, 1, weight.shape[1], *window.kernel)
    full = blocks * np.eye(groups).reshape(groups, 1, groups, 1, 1, 1)
    bias = call.constant(2, np.zeros(len(weight)))
    return _slide(x, Conv(window, full.reshape(len(weight), -1, *window.kernel), bias), call.shape)


def _max_pool(call: Call) -> Traced:
    x, window = _window(call, call.settings["kernel_shape"])
    return _slide(x, MaxPool(window), call.shape)


def _average_pool(call: Call) -> Traced:
    x, window = _window(call, call.settings["kernel_shape"])
    padded = any(call.settings.get("pads", ())) or "SAME" in call.settings.get("auto_pad", "")
    counts_pads = padded and call.settings.get("count_include_pad")
    if any(window.pads) and not counts_pads:
        return _slide(x, AvgPool(window), call.shape)
    if call.settings.get("ceil_mode") and np.greater(window.pads[2:], window.pads[:2]).any():
        raise Unboundable  # the last window has a divisor of its own
    x, window = _without_zero_border(x, window)
    return _slide(x, AvgPool(window, count_pads=True), call.shape)


OPERATORS: dict[str, Callable[[Call], Traced]] = {
    "Add": _sum,
    "Sum": _sum,
    "Sub": _subtract,
    "Mul": _multiply,
    "Div": lambda call: call.x.scaled(1 / call.constant(1)),
    "Neg": lambda call: call.x.scaled(-1.0),
    "Cast": _cast,
    "BatchNormalization": _batch_norm,
    "Scaler": _scaler,
    "Imputer": _imputer,
    "MatMul": _matmul,
    "Gemm": _gemm,
    "LinearClassifier": _linear_model,
    "LinearRegressor": _linear_model,
    "Relu": lambda call: call.x.relu(),
    "LeakyRelu": lambda call: _leaky(call.x, call.settings.get("alpha", 0.01)),
    "PRelu": lambda call: _leaky(call.x, call.constant(1)),
    "Abs": lambda call: _leaky(call.x, -1.0),
    "Clip": _clip,
    "Max": lambda call: _clamp(call.swapped().x, call.swapped().constant(1), np.inf),
    "Min": lambda call: _clamp(call.swapped().x, -np.inf, call.swapped().constant(1)),
    "ReduceSum": _reduce_sum,
    "ReduceMean": _reduce_mean,
    "GlobalAveragePool": _reduce_mean,
    "ReduceMax": _reduce_max,
    "GlobalMaxPool": _reduce_max,
    "Conv": _conv,
    "MaxPool": _max_pool,
    "AveragePool": _average_pool,
}

# These only move cells. Each maps to how many of its first operands hold cells; None is all.
MOVES: dict[str, int | None] = {
    "Concat": None,
    "FeatureVectorizer": None,
    **dict.fromkeys(("Transpose", "Slice", "Gather", "Split", "Expand", "Tile", "Pad"), 1),
    **dict.fromkeys(("ArrayFeatureExtractor", "SpaceToDepth", "DepthToSpace"), 1),
}
