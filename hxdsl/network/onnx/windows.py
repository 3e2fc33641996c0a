"""The operators that slide a window over a picture."""

from math import prod
from typing import Any

import numpy as np

from hxdsl.network.layers import AvgPool, Conv, Layer, MaxPool, Window
from hxdsl.network.onnx.call import Call
from hxdsl.network.onnx.folding import Unboundable, require_room
from hxdsl.network.onnx.traced import Traced, then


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


def conv(call: Call) -> Traced:
    weight, groups = call.constant(1), call.settings.get("group", 1)
    x, window = _without_zero_border(*_window(call, weight.shape[2:]))
    require_room(groups, weight.size)
    blocks = weight.reshape(groups, -1, 1, weight.shape[1], *window.kernel)
    full = blocks * np.eye(groups).reshape(groups, 1, groups, 1, 1, 1)
    bias = call.constant(2, np.zeros(len(weight)))
    return _slide(x, Conv(window, full.reshape(len(weight), -1, *window.kernel), bias), call.shape)


def max_pool(call: Call) -> Traced:
    x, window = _window(call, call.settings["kernel_shape"])
    return _slide(x, MaxPool(window), call.shape)


def average_pool(call: Call) -> Traced:
    x, window = _window(call, call.settings["kernel_shape"])
    padded = any(call.settings.get("pads", ())) or "SAME" in call.settings.get("auto_pad", "")
    counts_pads = padded and call.settings.get("count_include_pad")
    if any(window.pads) and not counts_pads:
        return _slide(x, AvgPool(window), call.shape)
    pads = call.settings.get("pads", [0, 0])
    declared = [0, *pads[len(pads) // 2 :]][-2:]
    if call.settings.get("ceil_mode") and np.greater(window.pads[2:], declared).any():
        raise Unboundable  # the last window has a divisor of its own
    x, window = _without_zero_border(x, window)
    return _slide(x, AvgPool(window, count_pads=True), call.shape)
