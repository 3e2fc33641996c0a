"""Moves that gradients cannot make: exchanging labels, and bringing back one that fell silent."""

from collections.abc import Iterable, Mapping

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.network.labels import head_slices, read_labels
from hxdsl.training.labels.orders import label_moves, label_swaps, turns
from hxdsl.training.tasks.batch import Logits
from hxdsl.training.trainer.objective import Objective, Trainables, certain

_FITTED = 0.99  # of the training answers: past this, no labels are out of order
_GAIN = 0.98  # of the loss, which another order must get under
_SILENT = 0.25  # of a label's expected share


def reorder(objective: Objective, networks: Trainables) -> bool:
    """Exchange, rotate or reverse labels while that fits the answers better.

    Networks hedge against a wrong order, which hides the right one; so only their labels count.
    """
    logits = dict(objective.logits(objective.probe, networks))
    if objective.probe.accuracy(logits) >= _FITTED:
        return False
    readers = objective.data.layout.signature.readers
    for name in networks:
        sizes = readers[name].head_sizes
        logits[name] = certain(read_labels(logits[name], sizes), sizes)
    first = loss = objective.loss(objective.probe, logits)
    last = np.inf
    while loss < last:
        last = loss
        for name, network in networks.items():
            for order in (*turns(readers[name]), *label_swaps(readers[name])):
                tried = logits | {name: logits[name][:, order]}
                if (lower := objective.loss(objective.probe, tried)) < _GAIN * loss:
                    logits, loss, network.order = tried, lower, network.order[order]
    return loss < first


def revive(objective: Objective, networks: Trainables, priors: Mapping[str, Floats]) -> bool:
    """Make each silent label a twin of the one that is read most beyond its share.

    That one most likely stands for two kinds of input, which training can then tell apart. The
    twin goes where it fits the answers best: next to the other, if the rules compare labels.
    """
    revived = False
    for name, network in networks.items():
        reader = objective.data.layout.signature.readers[name]
        for head in head_slices(reader.head_sizes) if network.has_a_unit_for_each_label else ():
            expected = np.exp(priors[name][head])
            for _ in expected:
                logits = objective.logits(objective.probe, networks)
                use = _shares(logits[name][:, head]) / expected
                if not use.min() < _SILENT:
                    break
                silent, crowded = head.start + use.argmin(), head.start + use.argmax()
                network.copy_label(int(crowded), int(silent), objective.rng)
                moves = label_moves(reader, head, int(silent))
                logits = objective.logits(objective.probe, networks)
                network.order = network.order[_best(objective, logits, name, moves)]
                revived = True
    return revived


def _shares(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray((odds / odds.sum(axis=1, keepdims=True)).sum(axis=0) / max(1, len(odds)))


def _best(objective: Objective, logits: Logits, name: str, orders: Iterable[Ints]) -> Ints:
    def loss(order: Ints) -> float:
        return objective.loss(objective.probe, {**logits, name: logits[name][:, order]})

    return min(orders, key=loss)
