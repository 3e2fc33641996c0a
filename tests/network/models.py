"""Networks and readers for the tests of this package."""

import numpy as np

from hxdsl.bundle.signature import Head, Reader, Space
from hxdsl.network.layers import AvgPool, Conv, Dense, MaxPool, Network, Relu, Scale, Window


def image(height, width, channels=1):
    return Space("image", (height, width, channels))


def vector(size, low=0.0, high=1.0):
    return Space("vector", (size,), (low,), (high,))


def reader(space, *sizes):
    names = [None] if len(sizes) == 1 else [f"head{i}" for i in range(len(sizes))]
    heads = (Head(name, tuple(range(size))) for name, size in zip(names, sizes, strict=True))
    return Reader("net", space, tuple(heads))


def points(space, count=40):
    shares = np.random.default_rng(1).random((count, space.size))
    return (space.low + shares * np.subtract(space.high, space.low)).astype(np.float32)


def random_network(seed, plain_pools=False):
    """Every kind of layer, with uneven kernels, strides, padding and dilation."""
    rng = np.random.default_rng(seed)

    def weights(*shape):
        return rng.normal(size=shape).astype(np.float32).astype(float)

    def window(source, plain=False):
        kernel, stride = (tuple(rng.integers(1, 3, 2).tolist()) for _ in range(2))
        pads = tuple(int(rng.integers(kernel[axis % 2])) for axis in range(4))
        return Window(source, kernel, stride) if plain else Window(source, kernel, stride, pads)

    space = image(9, 8, 2)
    first = Window(space.shape, (2, 3), (1, 1), (1, 0, 2, 1), (2, 1))
    mean = AvgPool(window((*first.grid, 3)), count_pads=bool(seed % 2))
    most = MaxPool(window((*mean.window.grid, 3), plain_pools))
    width = int(np.prod(most.window.grid)) * 3
    layers = (
        Scale(weights(space.size), weights(space.size)),
        Conv(first, weights(3, 2, 2, 3), weights(3)),
        Relu(),
        mean,
        most,
        Dense(weights(4, width), weights(4)),
    )
    return Network(space.size, layers), space
