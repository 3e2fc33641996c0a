"""Orders of a network's logits, which exchange labels or heads."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from hxdsl.arrays import Ints
from hxdsl.bundle.signature import Reader
from hxdsl.network.labels import head_slices
from hxdsl.network.layers import Dense, Network
from hxdsl.training.tasks.batch import Logits

_MOST_SWAPS = 500  # a head with more pairs of labels than this is tried with neighbours only


def reordered(network: Network, order: Ints) -> Network:
    """A network whose logit i is this one's logit `order[i]`."""
    if (order == np.arange(len(order))).all():
        return network
    *front, last = network.layers
    if not isinstance(last, Dense):
        front, last = [*front, last], Dense(np.eye(len(order)), np.zeros(len(order)))
    return replace(network, layers=(*front, Dense(last.weight[order], last.bias[order])))


def label_swaps(reader: Reader) -> Iterator[Ints]:
    """Orders of the logits that exchange two labels of a head."""
    for head in head_slices(reader.head_sizes):
        pairs = list(combinations(range(head.start, head.stop), 2))
        for a, b in pairs:
            if len(pairs) <= _MOST_SWAPS or b == a + 1:
                order = np.arange(sum(reader.head_sizes))
                order[[a, b]] = b, a
                yield order


def head_swaps(reader: Reader) -> Iterator[Ints]:
    for a, b in combinations(head_slices(reader.head_sizes), 2):
        if a.stop - a.start == b.stop - b.start:
            order = np.arange(sum(reader.head_sizes))
            order[a], order[b] = order[b].copy(), order[a].copy()
            yield order


def turns(reader: Reader, places: int = 16) -> Iterator[Ints]:
    """All labels reversed, or rotated either way by up to some places."""
    heads = [np.arange(head.start, head.stop) for head in head_slices(reader.head_sizes)]
    yield np.concatenate([head[::-1] for head in heads])
    size = max(reader.head_sizes)
    for shift in range(1, size):
        if min(shift, size - shift) <= places:
            yield np.concatenate([np.roll(head, shift) for head in heads])


def moves_beside(logits: int, moved: int, other: int) -> Iterator[Ints]:
    """No change, and then one logit just before and just after another. The rest close ranks."""
    yield (order := np.arange(logits))
    place = other - (moved < other)
    for at in (place, place + 1):
        yield np.insert(np.delete(order, moved), at, moved)


def rearranged(logits: Logits, orders: Mapping[str, Ints]) -> Logits:
    return {name: own[:, orders[name]] if name in orders else own for name, own in logits.items()}
