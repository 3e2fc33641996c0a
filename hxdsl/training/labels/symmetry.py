"""Labels that answers cannot tell apart, so that a network may have learned them swapped."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.bundle.signature import Reader
from hxdsl.training.labels.orders import head_swaps, label_swaps, rearranged, turns
from hxdsl.training.tasks.batch import Batch, Logits

Orders = dict[str, Ints]


def ambiguous_labels(
    batch: Batch, logits: Logits, witnessed: Mapping[str, Bools], rng: np.random.Generator
) -> dict[str, list[int]]:
    """The logits of each network that can trade places with no decision changed.

    `witnessed` marks, for each trained network, the logits that labelled examples pin down.
    Each exchange is tried on the labels as they are read and on random ones.
    """
    noise = {name: rng.random(own.shape) for name, own in logits.items()}
    before = [(trial, _outcome(batch, trial)) for trial in (logits, noise)]
    readers = {name: batch.layout.signature.readers[name] for name in witnessed}
    found: dict[str, set[int]] = {}
    for orders in _exchanges(readers):
        moved = {name: np.flatnonzero(o != np.arange(len(o))) for name, o in orders.items()}
        if any(witnessed[name][places].any() for name, places in moved.items()):
            continue
        if all(_outcome(batch, rearranged(trial, orders)) == same for trial, same in before):
            for name, places in moved.items():
                found.setdefault(name, set()).update(places.tolist())
    return {name: sorted(places) for name, places in found.items() if places}


def _outcome(batch: Batch, logits: Logits) -> tuple[object, ...]:
    labels = batch.labels(logits)
    allowed = batch.goal.allows(labels)
    return allowed.tolist(), batch.goal.decide(labels[allowed])


def _exchanges(readers: Mapping[str, Reader]) -> Iterator[Orders]:
    """Two labels, two heads, and all labels reversed or rotated: in one network, or in two."""
    for name, reader in readers.items():
        for order in (*label_swaps(reader), *head_swaps(reader), *turns(reader)):
            yield {name: order}
    for (first, a), (second, b) in combinations(readers.items(), 2):
        yield from ({first: x, second: y} for x in turns(a, 1) for y in turns(b, 1))
