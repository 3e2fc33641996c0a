"""Moves that gradients cannot make: exchanging labels, and bringing back one that fell silent."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.network.labels import head_slices, read_labels
from hxdsl.training.labels.orders import label_swaps, moves_beside, rearranged, turns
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
                if (lower := _loss(objective, logits, name, order)) < _GAIN * loss:
                    logits[name], network.order = logits[name][:, order], network.order[order]
                    loss = lower
    return loss < first


def turn(objective: Objective, networks: Trainables) -> None:
    """Rotate or reverse one network's labels in the least bad way, even if that fits worse.

    In a sum modulo k, a network can settle on a blend of two rotations that nearly cancel.
    """
    logits = objective.logits(objective.probe, networks)
    readers = objective.data.layout.signature.readers
    options = [(name, order) for name in networks for order in turns(readers[name])]
    name, order = min(options, key=lambda option: _loss(objective, logits, *option))
    networks[name].order = networks[name].order[order]


def revive(objective: Objective, networks: Trainables, priors: Mapping[str, Floats]) -> bool:
    """Make each silent label a twin of the one that is read most beyond its share.

    That one most likely stands for two kinds of input, which training can then tell apart. The
    twin goes where it fits the answers best: next to the other, if the rules compare labels.
    """
    readers, revived = objective.data.layout.signature.readers, False
    for name, network in networks.items():
        if network.has_a_unit_for_each_label:
            for head in head_slices(readers[name].head_sizes):
                expected = np.exp(priors[name][head])
                for _ in expected:
                    if not _twin(objective, networks, name, head, expected):
                        break
                    revived = True
    return revived


def _twin(
    objective: Objective, networks: Trainables, name: str, head: slice, expected: Floats
) -> bool:
    network, logits = networks[name], objective.logits(objective.probe, networks)
    use = _shares(logits[name][:, head]) / expected
    if not use.min() < _SILENT < use.max():
        return False
    silent, crowded = head.start + int(use.argmin()), head.start + int(use.argmax())
    network.copy_label(crowded, silent, objective.rng)
    loss = partial(_loss, objective, objective.logits(objective.probe, networks), name)
    network.order = network.order[min(moves_beside(len(network.order), silent, crowded), key=loss)]
    return True


def _shares(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray((odds / odds.sum(axis=1, keepdims=True)).sum(axis=0) / max(1, len(odds)))


def _loss(objective: Objective, logits: Logits, name: str, order: Ints) -> float:
    return objective.loss(objective.probe, rearranged(logits, {name: order}))
