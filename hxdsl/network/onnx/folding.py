"""Rewrites of a sequence of layers that keep its function."""

from collections.abc import Sequence

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.limits import PARAMETERS
from hxdsl.network.layers import Conv, Dense, Layer, MaxPool, Network, Relu, Scale
from hxdsl.network.matrices import Linear, sparse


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
            if len(after.bias) * weight.shape[1] <= 2 * (weight.size + after.weight.size):
                return Dense(after.weight @ weight, after.apply(bias))
        case Conv(window, weight, bias), Scale() as after:
            if scale := _by_channel(after, len(bias)):
                return Conv(window, weight * scale.factor[:, None, None, None], scale.apply(bias))
        case Scale() as before, Conv(window, weight, bias):
            scale = _by_channel(before, window.source[2])
            if scale and not (any(window.pads) and scale.shift.any()):  # padding is not shifted
                shifted = bias + weight.sum(axis=(2, 3)) @ scale.shift
                return Conv(window, weight * scale.factor[:, None, None], shifted)
    return None


def _by_channel(scale: Scale, channels: int) -> Scale | None:
    factor, shift = scale.factor.reshape(-1, channels), scale.shift.reshape(-1, channels)
    alike = (factor == factor[0]).all() and (shift == shift[0]).all()
    return Scale(factor[0], shift[0]) if alike else None


def side_by_side(branches: Sequence[Network], signed: bool) -> list[Layer]:
    """One sequence that gives the outputs of all branches, end to end, from their common input.

    `signed` says that this input may be negative.
    """
    stages = [_stages(branch) for branch in branches]
    depth = max(map(len, stages))
    levels = zip(*(_deepened(found, depth, signed) for found in stages), strict=True)
    layers: list[Layer] = []
    for level in levels:
        weights = [stage.weight for stage in level]
        weight = _diagonal(weights) if layers else np.concatenate(weights)
        layers += [Dense(weight, np.concatenate([stage.bias for stage in level])), Relu()]
    return layers[:-1]


def _stages(branch: Network) -> list[Dense]:
    """The linear maps before, between and after the branch's ReLUs."""
    runs: list[list[Linear]] = [[]]
    widths = [branch.inputs]
    for layer, width in zip(branch.layers, branch.widths, strict=False):
        if isinstance(layer, MaxPool):
            raise Unboundable
        if isinstance(layer, Relu):
            runs.append([])
            widths.append(width)
        else:
            runs[-1].append(layer)
    return [_product(run, width) for run, width in zip(runs, widths, strict=True)]


def _product(run: list[Linear], width: int) -> Dense:
    total = None
    for layer in run or [Scale(np.ones(width), np.zeros(width))]:
        matrix = sparse(layer)
        require_room(len(matrix.bias), max(matrix.inputs, width))
        dense = matrix.dense()
        total = Dense(dense.weight @ total.weight, dense.apply(total.bias)) if total else dense
    assert total is not None
    return total


def _deepened(stages: list[Dense], depth: int, signed: bool) -> list[Dense]:
    """Carry the last stage's input through more ReLUs: x = relu(x) - relu(-x)."""
    if len(stages) == depth:
        return stages
    *earlier, last = stages
    carry = np.eye(last.weight.shape[1])
    if signed and not earlier:
        carry = np.concatenate([carry, -carry])
    zeros = np.zeros(len(carry))
    more = [Dense(np.eye(len(carry)), zeros)] * (depth - len(stages) - 1)
    return [*earlier, Dense(carry, zeros), *more, Dense(last.weight @ carry.T, last.bias)]


def _diagonal(blocks: Sequence[Floats]) -> Floats:
    from scipy.linalg import block_diag

    require_room(*np.sum([block.shape for block in blocks], axis=0))
    return np.asarray(block_diag(*blocks))
