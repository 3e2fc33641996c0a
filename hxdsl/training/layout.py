"""Where a task's inputs go among the variables and leaves of the circuit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hxdsl.arrays import Ints
from hxdsl.bundle.signature import Signature

CERTAIN, IMPOSSIBLE = -2, -1  # where `Layout.sources` points for a label that is given, or is not


@dataclass(frozen=True, slots=True, eq=False)
class NetworkInputs:
    """The inputs that one network reads."""

    inputs: Ints
    variables: Ints  # (inputs, heads)
    leaves: Ints  # (inputs, logits)


class Layout:
    def __init__(self, signature: Signature) -> None:
        self.signature = signature
        self.sizes = np.array([len(variable.labels) for variable in signature.variables], np.int64)
        self.first_leaves = np.cumsum(self.sizes) - self.sizes
        self.owners = np.array([variable.input for variable in signature.variables], np.int64)
        used = dict.fromkeys(source.network for source in signature.inputs)
        self.networks = {name: self._inputs_of(name) for name in used if name is not None}

    def _inputs_of(self, network: str) -> NetworkInputs:
        inputs = [i for i, source in enumerate(self.signature.inputs) if source.network == network]
        variables = np.array([self.signature.inputs[i].variables for i in inputs])
        leaves = [
            self.first_leaves[variables[:, head], None] + np.arange(size)
            for head, size in enumerate(self.signature.readers[network].head_sizes)
        ]
        return NetworkInputs(np.array(inputs), variables, np.concatenate(leaves, axis=1))

    def distinct(self, picks: Ints) -> tuple[dict[str, Ints], Ints]:
        """The rows that each network must read, and the picks renumbered to count among them."""
        rows, slots = {}, picks.copy()
        for name, own in self.networks.items():
            picked = picks[:, own.inputs]
            present = picked >= 0
            rows[name], picked[present] = np.unique(picked[present], return_inverse=True)
            slots[:, own.inputs] = picked
        return rows, slots

    def labels(self, picks: Ints, read: Mapping[str, Ints]) -> Ints:
        """(tasks, variables), given each network's labels (rows, heads) for the picked rows."""
        labels = picks[:, self.owners]
        absent = labels < 0
        for name, own in self.networks.items():
            if len(read[name]):
                labels[:, own.variables] = read[name][picks[:, own.inputs]]
        return np.where(absent, self.sizes - 1, labels)

    def sources(self, slots: Ints, rows: Mapping[str, Ints]) -> Ints:
        """(tasks, leaves): each leaf's place in all the networks' logits laid end to end."""
        sources = np.full((len(slots), self.sizes.sum()), IMPOSSIBLE)
        given = slots[:, self.owners]
        labels = np.where(given < 0, self.sizes - 1, given)
        start = 0
        for name, own in self.networks.items():
            width = own.leaves.shape[1]
            slot = slots[:, own.inputs, None]
            places = start + slot * width + np.arange(width)
            sources[:, own.leaves] = np.where(slot < 0, IMPOSSIBLE, places)
            labels[:, own.variables] = np.where(slot < 0, labels[:, own.variables], -1)
            start += len(rows[name]) * width
        task, variable = np.nonzero(labels >= 0)
        sources[task, self.first_leaves[variable] + labels[task, variable]] = CERTAIN
        return sources
