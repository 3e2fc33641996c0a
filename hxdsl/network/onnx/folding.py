"""Rewrites of a sequence of layers that keep its function."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.limits import PARAMETERS
from hxdsl.network.layers import Conv, Dense, Layer, Relu, Scale, Window


class Unboundable(Exception):
    """The computation has no form as our layers."""


def require_room(rows: int, columns: int) -> None:
    if rows * columns > PARAMETERS.value:
        raise Unboundable


def simplify(layers: Sequence[Layer]) -> tuple[Layer, ...]:
    """Merge neighbouring linear layers, so that a verifier has few to go through."""
    done: list[Layer] = []
    for layer in layers:
        while done and (merged := _merged(done[-1], layer)) is not None:
            layer = merged
            done.pop()
        done.append(layer)
    return tuple(done)


def _merged(first: Layer, second: Layer) -> Layer | None:
    match first, second:
        case Relu(), Relu():
            return first
        case Scale(factor, shift), Scale() as after:
            return Scale(factor * after.factor, after.apply(shift))
        case Scale(factor, shift), Dense(weight) as after:
            return Dense(weight * factor, after.apply(shift))
        case Dense(weight, bias), Scale(factor) as after:
            return Dense(weight * factor[:, None], after.apply(bias))
        case Dense(weight, bias), Dense() as after:
            if _is_worth(len(after.bias) * weight.shape[1], weight, after.weight):
                return Dense(product(after.weight, weight), after.apply(bias))
        case Conv() as before, Conv() as after if _is_pointwise(after.window):
            return _then_pointwise(before, after)
        case Conv() as before, Conv() as after if _is_pointwise(before.window):
            return _after_pointwise(before, after)
        case Conv(window, weight, bias), Scale() as after:
            if scale := by_channel(after, len(bias)):
                return Conv(window, weight * scale.factor[:, None, None, None], scale.apply(bias))
        case Scale() as before, Conv(window, weight, bias):
            scale = by_channel(before, window.source[2])
            if scale and not (any(window.pads) and scale.shift.any()):  # padding is not shifted
                shifted = bias + weight.sum(axis=(2, 3)) @ scale.shift
                return Conv(window, weight * scale.factor[:, None, None], shifted)
    return None


def _then_pointwise(first: Conv, second: Conv) -> Conv | None:
    size = len(second.bias) * first.weight[0].size
    if second.window.source[2] != len(first.bias) or not _is_worth(
        size, first.weight, second.weight
    ):
        return None
    mix = Dense(second.weight[:, :, 0, 0], second.bias)
    return Conv(first.window, np.tensordot(mix.weight, first.weight, 1), mix.apply(first.bias))


def _after_pointwise(first: Conv, second: Conv) -> Conv | None:
    size = second.weight[:, 0].size * first.weight.shape[1]
    if (
        second.window.source != (*first.window.grid, len(first.bias))
        or (any(second.window.pads) and first.bias.any())  # padding has no bias
        or not _is_worth(size, first.weight, second.weight)
    ):
        return None
    weight = np.einsum("omhw,mi->oihw", second.weight, first.weight[:, :, 0, 0], order="C")
    bias = second.bias + second.weight.sum(axis=(2, 3)) @ first.bias
    return Conv(replace(second.window, source=first.window.source), weight, bias)


def by_channel(scale: Scale, channels: int) -> Scale | None:
    factor, shift = scale.factor.reshape(-1, channels), scale.shift.reshape(-1, channels)
    alike = (factor == factor[0]).all() and (shift == shift[0]).all()
    return Scale(factor[0], shift[0]) if alike else None


def _is_pointwise(window: Window) -> bool:
    return window.kernel == window.stride == (1, 1) and not any(window.pads)


def _is_worth(size: int, first: Floats, second: Floats) -> bool:
    return size <= 2 * (first.size + second.size)


def product(left: Floats, right: Floats) -> Floats:
    """Layers that only copy and add values are nearly all zeros."""
    if left.size * right.shape[1] > 1e9:
        from scipy.sparse import csr_array

        if 50 * np.count_nonzero(left) < left.size:
            return np.asarray(csr_array(left) @ right)
        if 50 * np.count_nonzero(right) < right.size:
            return np.ascontiguousarray(left @ csr_array(right))
    return left @ right
