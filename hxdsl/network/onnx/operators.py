"""What each ONNX operator that we can bound does to a traced tensor."""

from collections.abc import Callable
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from onnx import TensorProto

from hxdsl.arrays import Floats
from hxdsl.network.onnx import windows
from hxdsl.network.onnx.call import Call
from hxdsl.network.onnx.folding import Unboundable, require_room
from hxdsl.network.onnx.traced import Traced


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
    matrix = np.kron(np.eye(rows), columns.T) if rows > 1 else columns.T
    return x.linear(matrix, x.shape[:-1] + weight.shape[1:])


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

    low = np.minimum(low, high)  # where they cross, ONNX gives `high`
    has_low, has_high = _is_set(low, -1.0), _is_set(high, 1.0)
    if not has_low:
        return excess(-1.0, high).scaled(-1.0, high) if has_high else x
    above_low = excess(1.0, low).scaled(1.0, low)
    return above_low.plus(excess(1.0, high).scaled(-1.0)) if has_high else above_low


def _is_set(bound: Any, sign: float) -> bool:
    """Exporters write the largest float for "no bound"."""
    unset = sign * bound > 1e38
    if np.any(unset) != np.all(unset):
        raise Unboundable
    return not np.all(unset)


def _bound(call: Call, choose: np.ufunc, none: float) -> Any:
    """Max and Min take any number of operands."""
    constants = map(call.swapped().constant, range(1, len(call.operands)))
    return reduce(choose, constants, none)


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
    pooled = windows.max_pool(Call([x], {"kernel_shape": x.shape[2:]}, (*x.shape[:2], 1)))
    return pooled.reshaped(call.shape)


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
    "Max": lambda call: _clamp(call.swapped().x, _bound(call, np.maximum, -np.inf), np.inf),
    "Min": lambda call: _clamp(call.swapped().x, -np.inf, _bound(call, np.minimum, np.inf)),
    "ReduceSum": _reduce_sum,
    "ReduceMean": _reduce_mean,
    "GlobalAveragePool": _reduce_mean,
    "ReduceMax": _reduce_max,
    "GlobalMaxPool": _reduce_max,
    "Conv": windows.conv,
    "MaxPool": windows.max_pool,
    "AveragePool": windows.average_pool,
}

# These only move cells. Each maps to how many of its first operands hold cells; None is all.
MOVES: dict[str, int | None] = {
    "Concat": None,
    "FeatureVectorizer": None,
    **dict.fromkeys(("Transpose", "Slice", "Gather", "Split", "Expand", "Tile", "Pad"), 1),
    **dict.fromkeys(("ArrayFeatureExtractor", "SpaceToDepth", "DepthToSpace"), 1),
}
