"""Labels that came out swapped: put right where examples tell, and named where nothing can."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.bundle.signature import Reader
from hxdsl.network.labels import head_slices
from hxdsl.network.layers import Dense, Network
from hxdsl.training.exam import Exam, Logits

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


def best_order(reader: Reader, said: Ints, known: Ints) -> Ints:
    """The order of heads and labels that agrees most with known labels, both (examples, heads)."""
    sizes, slices = reader.head_sizes, head_slices(reader.head_sizes)
    agreement = np.full((len(sizes), len(sizes)), -np.inf)
    orders = {}
    for head, output in np.argwhere(np.equal.outer(sizes, sizes)):
        table, there = np.zeros((sizes[head], sizes[head])), known[:, head] >= 0
        np.add.at(table, (known[there, head], said[there, output]), 1)
        orders[head, output] = _assignment(table)
        agreement[head, output] = table[np.arange(sizes[head]), orders[head, output]].sum()
    outputs = _assignment(agreement)
    return np.concatenate([slices[o].start + orders[head, o] for head, o in enumerate(outputs)])


def _assignment(table: Floats) -> Ints:
    """The column of each row in the heaviest matching. Ties keep the diagonal."""
    table = table + np.eye(len(table)) / (len(table) + 1)
    if (table.argmax(axis=1) == np.arange(len(table))).all():
        return np.arange(len(table))
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(table, maximize=True)[1], np.int64)


def harmless_orders(exam: Exam, logits: Logits, wanted: Mapping[str, Ints]) -> dict[str, Ints]:
    """As much of the `wanted` orders as can be had without losing a right answer on balance.

    Networks may have to change together, as both sides of an exclusive or do; or only one cycle of
    a network's order may be free, while the rest would undo what was learned.
    """
    orders = {name: np.arange(len(order)) for name, order in wanted.items()}
    accuracy = exam.accuracy(logits)
    whole = [{name: np.arange(len(order)) for name, order in wanted.items()}]
    each = [{name: np.arange(len(order))} for name, order in wanted.items()]
    cycles = [{name: cycle} for name, order in wanted.items() for cycle in _cycles(order)]
    for change in whole + each + cycles:
        tried = {name: order.copy() for name, order in orders.items()}
        for name, places in change.items():
            tried[name][places] = wanted[name][places]
        if any((tried[name] != orders[name]).any() for name in orders):
            reached = exam.accuracy(rearranged(logits, tried))
            if reached >= accuracy:
                orders, accuracy = tried, reached
    return orders


def rearranged(logits: Logits, orders: Mapping[str, Ints]) -> Logits:
    return {name: own[:, orders[name]] if name in orders else own for name, own in logits.items()}


def _cycles(order: Ints) -> Iterator[Ints]:
    left = set(np.flatnonzero(order != np.arange(len(order))).tolist())
    while left:
        cycle = [min(left)]
        while (following := int(order[cycle[-1]])) != cycle[0]:
            cycle.append(following)
        left -= set(cycle)
        yield np.array(cycle)
