"""Branches that meet again, as one sequence of layers that computes them side by side.

Where all keep a picture's size, that is done by convolutions with the channels of all branches.
Else the values count as the channels of a single pixel, which gives dense layers.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.network.layers import Conv, Dense, Layer, MaxPool, Network, Relu, Scale, Shape, Window
from hxdsl.network.matrices import Linear, sparse
from hxdsl.network.onnx.folding import Unboundable, by_channel, product, require_room, simplify

Grid = tuple[int, int]
Run = tuple[list[Linear], int]  # layers between ReLUs, and how many values the first reads


def picture_of(network: Network) -> Shape:
    """The shape of its outputs."""
    last = next((x for x in reversed(network.layers) if not isinstance(x, Relu | Scale)), None)
    if last is None or isinstance(last, Dense):
        return 1, 1, network.outputs
    height, width = last.window.grid
    return height, width, network.outputs // (height * width)


def pointwise(grid: Grid, weight: Floats, bias: Floats | None = None) -> Conv:
    """The same matrix on the channels of each pixel."""
    window = Window((*grid, weight.shape[1]), (1, 1), (1, 1))
    return Conv(window, weight[:, :, None, None], np.zeros(len(weight)) if bias is None else bias)


def plainest(conv: Conv) -> Conv | Dense:
    if conv.window.source[:2] != (1, 1) or conv.window.kernel != (1, 1):
        return conv
    return Dense(np.ascontiguousarray(conv.weight[:, :, 0, 0]), conv.bias)


def side_by_side(trunk: Network, branches: Sequence[Network]) -> tuple[list[Layer], list[Ints]]:
    """The layers to follow the trunk, and where each branch's outputs lie among theirs."""
    runs, grid = [_runs(branch) for branch in branches], picture_of(trunk)[:2]
    try:
        stages = [[_convolution(run, grid) for run in branch] for branch in runs]
    except Unboundable:
        stages, grid = [[_matrix(run) for run in branch] for branch in runs], (1, 1)
    signed = not (trunk.layers and isinstance(trunk.layers[-1], Relu))
    depth = max(map(len, stages))
    layers: list[Layer] = []
    for level in zip(*(_deepened(branch, depth, signed) for branch in stages), strict=True):
        layers += [plainest(_stacked(level, same_input=not layers)), Relu()]
    ends = list(accumulate((len(branch[-1].bias) for branch in stages), initial=0))
    places = np.arange(grid[0] * grid[1] * ends[-1]).reshape(-1, ends[-1])
    return layers[:-1], [places[:, start:end].ravel() for start, end in pairwise(ends)]


def _runs(branch: Network) -> list[Run]:
    runs: list[Run] = [([], branch.inputs)]
    for layer, width in zip(branch.layers, branch.widths, strict=False):
        if isinstance(layer, MaxPool):
            raise Unboundable
        if isinstance(layer, Relu):
            runs.append(([], width))
        else:
            runs[-1][0].append(layer)
    return runs


def _convolution(run: Run, grid: Grid) -> Conv:
    layers, width = run
    channels = width // (grid[0] * grid[1])
    match simplify(layers or [Scale(np.ones(width), np.zeros(width))]):
        case [Scale() as whole] if scale := by_channel(whole, channels):
            require_room(channels, channels)
            return pointwise(grid, np.diag(scale.factor), scale.shift)
        case [Conv(window) as conv] if window.source[:2] == window.grid == grid:
            if window.stride == window.dilation == (1, 1):
                return conv
    raise Unboundable


def _matrix(run: Run) -> Conv:
    layers, width = run
    total = None
    for layer in layers or [Scale(np.ones(width), np.zeros(width))]:
        if not isinstance(layer, Dense):
            matrix = sparse(layer)
            require_room(len(matrix.bias), max(matrix.inputs, width))
            layer = matrix.dense()
        total = (
            Dense(product(layer.weight, total.weight), layer.apply(total.bias)) if total else layer
        )
    assert total is not None
    return pointwise((1, 1), total.weight, total.bias)


def _deepened(stages: list[Conv], depth: int, signed: bool) -> list[Conv]:
    """Carry the last stage's input through more ReLUs: x = relu(x) - relu(-x)."""
    if len(stages) == depth:
        return stages
    *earlier, last = stages
    grid, channels = last.window.grid, last.weight.shape[1]
    require_room(2 * channels, 2 * channels)
    carry = np.eye(channels)
    if signed and not earlier:
        carry = np.concatenate([carry, -carry])
        window = Window((*grid, len(carry)), last.window.kernel, (1, 1), last.window.pads)
        last = Conv(window, np.concatenate([last.weight, -last.weight], axis=1), last.bias)
    more = [pointwise(grid, np.eye(len(carry)))] * (depth - len(stages) - 1)
    return [*earlier, pointwise(grid, carry), *more, last]


def _stacked(level: Sequence[Conv], same_input: bool) -> Conv:
    top, left, bottom, right = np.max([conv.window.pads for conv in level], axis=0).tolist()
    kernel, reads = (top + 1 + bottom, left + 1 + right), [conv.weight.shape[1] for conv in level]
    bias, channels = (
        np.concatenate([conv.bias for conv in level]),
        sum(reads[:1] if same_input else reads),
    )
    require_room(len(bias) * kernel[0] * kernel[1], channels)
    weight, row, column = np.zeros((len(bias), channels, *kernel)), 0, 0
    for conv in level:
        corner = (row, column, top - conv.window.pads[0], left - conv.window.pads[1])
        block = tuple(slice(a, a + n) for a, n in zip(corner, conv.weight.shape, strict=True))
        weight[block] = conv.weight
        row, column = block[0].stop, 0 if same_input else block[1].stop
    source = (*level[0].window.grid, channels)
    return Conv(Window(source, kernel, (1, 1), (top, left, bottom, right)), weight, bias)
