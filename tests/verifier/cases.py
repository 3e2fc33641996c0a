"""Seeded small networks and regions, many of them awkward."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from hxdsl.network.layers import AvgPool, Conv, Dense, MaxPool, Network, Relu, Scale, Window
from hxdsl.verifier.query import Region

MARGIN = 1e-4


def dense_network(rng, widths):
    layers = []
    for before, after in pairwise(widths):
        weight = rng.normal(size=(after, before)) / np.sqrt(before) * 1.5
        layers += [Dense(weight, rng.normal(size=after) * 0.3), Relu()]
    return Network(widths[0], tuple(layers[:-1]))


def awkward(rng, network, decades):
    """With whole weights (so ties), and dead, duplicate and rescaled neurons."""
    layers = [layer for layer in network.layers if isinstance(layer, Dense)]
    if rng.random() < 0.3:
        for layer in layers:
            layer.weight[:], layer.bias[:] = layer.weight.round(), (2 * layer.bias).round() / 2
    for layer, after in pairwise(layers):
        first, second = rng.integers(len(layer.bias), size=2)
        if rng.random() < 0.4:
            sign = rng.choice([1.0, -1.0])
            layer.weight[first] = sign * layer.weight[second]
            layer.bias[first] = sign * layer.bias[second]
        if rng.random() < 0.3:
            layer.weight[second], layer.bias[second] = 0.0, rng.choice([0.0, -1.0])
        if rng.random() < 0.6:
            factors = 10.0 ** rng.uniform(-decades, decades, len(layer.bias))
            layer.weight[:] *= factors[:, None]
            layer.bias[:] *= factors
            after.weight[:] /= factors
    return network


def picture_network(rng, shape, outputs):
    """Sliding and plain layers in any order, as an imported file may have them."""
    layers, size = [], int(np.prod(shape))
    for kind in rng.choice(["conv", "max", "avg", "relu", "scale"], size=rng.integers(1, 5)):
        kernel = (min(2, shape[0]), min(int(rng.integers(1, 3)), shape[1]))
        pads = (kernel[0] - 1, 0, 0, 0) if rng.random() < 0.3 else (0, 0, 0, 0)
        window = Window(shape, kernel, tuple(rng.integers(1, 3, 2).tolist()), pads)
        if kind == "conv":
            weight = rng.normal(size=(2, shape[2], *kernel))
            layers.append(Conv(window, weight, rng.normal(size=2) * 0.3))
            shape = (*window.grid, 2)
        elif kind in ("max", "avg"):
            layers.append(MaxPool(window) if kind == "max" else AvgPool(window, rng.random() < 0.5))
            shape = (*window.grid, shape[2])
        else:
            factor, shift = rng.normal(size=(2, np.prod(shape)))
            layers.append(Relu() if kind == "relu" else Scale(factor, 0.3 * shift))
    tail = dense_network(rng, [int(np.prod(shape)), 3, outputs]).layers
    return Network(size, (*layers, *tail))


def random_case(seed, decades=6):
    """A region and, for each head, its allowed labels."""
    rng = np.random.default_rng(seed)
    heads = [(2,), (3,), (4,), (2, 3), (3, 1)][rng.integers(5)]
    if rng.random() < 0.25:
        shape = [(3, 2, 1), (2, 2, 2), (3, 3, 1)][rng.integers(3)]
        network = picture_network(rng, shape, sum(heads))
    else:
        shape = (1, int(rng.integers(1, 8)), int(rng.choice([1, 1, 2])))
        widths = [int(np.prod(shape)), *rng.integers(2, 7, rng.integers(0, 4)), sum(heads)]
        network = awkward(rng, dense_network(rng, widths), decades)
    point = rng.random(network.inputs)
    point = (2 * point).round() / 2 if rng.random() < 0.3 else point
    epsilon = rng.choice([0.1, 0.25, 0.5, 1.0, 1.0])
    region = Region.around(network, point, epsilon, (0.0, 1.0), shape, heads, MARGIN)
    allowed = [
        {label, *rng.integers(size, size=rng.choice([0, 0, 1, 2])).tolist()}
        for label, size in zip(region.labels(point), heads, strict=True)
    ]
    if len(heads) > 1 and rng.random() < 0.3:
        allowed[0] = None
    return region, allowed


def vector_region(layers, point, epsilon=1.0, limits=(0.0, 1.0)):
    network = Network(len(point), tuple(layers))
    shape = (1, len(point), 1)
    return Region.around(network, point, epsilon, limits, shape, [network.outputs], MARGIN)


def dense(weight, bias):
    return Dense(np.array(weight, dtype=float), np.array(bias, dtype=float))


def with_margin(region, margin):
    return replace(region, margin=float(margin))


def hard_region(seed=0):
    """Too many ReLUs of random weights for any proof near the boundary to finish."""
    rng = np.random.default_rng(seed)
    network = dense_network(rng, [200, 150, 150, 3])
    return vector_region(network.layers, rng.random(200), 0.3)
