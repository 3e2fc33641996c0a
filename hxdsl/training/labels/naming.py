"""Labels that came out swapped: put right where examples tell, and named where nothing can."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.bundle.signature import Reader
from hxdsl.network.labels import head_slices
from hxdsl.network.layers import Classifier, Network
from hxdsl.training.labels import findings
from hxdsl.training.labels.orders import rearranged, reordered
from hxdsl.training.labels.symmetry import ambiguous_labels
from hxdsl.training.tasks.batch import Batch, Labelled, Logits, answers_of, reading, subset
from hxdsl.training.tasks.partition import Partition

_TASKS, _EXAMPLES = 512, 2000  # the most that are looked at


def named(
    data: Partition, trained: Mapping[str, Network], imported: Mapping[str, Classifier]
) -> dict[str, Network]:
    """Put swapped labels right, and warn of those that nothing can name."""
    assert data.train is not None
    tasks = subset(data.train, np.arange(min(len(data.train), _TASKS)))
    batch, readers = Batch(data.layout, data.goal, tasks), data.layout.signature.readers
    logits = batch.logits({name: reading(own) for name, own in {**imported, **trained}.items()})
    rng = np.random.default_rng(0)
    wanted, witnessed = {}, {}
    for name, network in trained.items():
        sizes = readers[name].head_sizes
        sets = [Labelled(s.pool, rng.permutation(s.rows)[:_EXAMPLES]) for s in data.known[name]]
        said, known = answers_of(reading(network), sets, sizes)
        wanted[name] = _best_order(readers[name], said, known)
        witnessed[name] = _witnessed(known, sizes)
    orders = _harmless_orders(batch, logits, wanted)
    for name, places in ambiguous_labels(batch, rearranged(logits, orders), witnessed, rng).items():
        data.warnings.append(findings.ambiguity(readers[name], places))
    return {name: reordered(network, orders[name]) for name, network in trained.items()}


def _witnessed(known: Ints, head_sizes: Sequence[int]) -> Bools:
    each = zip(head_sizes, known.T, strict=True)
    return np.concatenate([np.isin(np.arange(size), labels) for size, labels in each])


def _best_order(reader: Reader, said: Ints, known: Ints) -> Ints:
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
    if len(set(best := table.argmax(axis=1))) == len(table):  # spares a slow import
        return np.asarray(best)
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(table, maximize=True)[1], np.int64)


def _harmless_orders(batch: Batch, logits: Logits, wanted: Mapping[str, Ints]) -> dict[str, Ints]:
    """As much of the `wanted` orders as can be had without losing a right answer on balance.

    Networks may have to change together, as both sides of an exclusive or do; or only one cycle of
    a network's order may be free, while the rest would undo what was learned.
    """
    orders = {name: np.arange(len(order)) for name, order in wanted.items()}
    accuracy = batch.accuracy(logits)
    whole = [{name: np.arange(len(order)) for name, order in wanted.items()}]
    each = [{name: np.arange(len(order))} for name, order in wanted.items()]
    cycles = [{name: cycle} for name, order in wanted.items() for cycle in _cycles(order)]
    for change in whole + each + cycles:
        tried = {name: order.copy() for name, order in orders.items()}
        for name, places in change.items():
            tried[name][places] = wanted[name][places]
        if any((tried[name] != orders[name]).any() for name in orders):
            reached = batch.accuracy(rearranged(logits, tried))
            if reached >= accuracy:
                orders, accuracy = tried, reached
    return orders


def _cycles(order: Ints) -> Iterator[Ints]:
    left = set(np.flatnonzero(order != np.arange(len(order))).tolist())
    while left:
        cycle = [min(left)]
        while (following := int(order[cycle[-1]])) != cycle[0]:
            cycle.append(following)
        left -= set(cycle)
        yield np.array(cycle)
