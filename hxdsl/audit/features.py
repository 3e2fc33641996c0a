"""What a saved explanation says of one network's input, decided by replay and by search."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.audit.search import Search
from hxdsl.audit.subject import Entry, Subject
from hxdsl.audit.verdicts import Refuted, require
from hxdsl.network.labels import head_slices, read_labels
from hxdsl.network.layers import Network


class Neighbourhood:
    """The values within epsilon of an input's own, and inside their range."""

    def __init__(self, subject: Subject, entry: Entry) -> None:
        reader = entry.reader
        assert reader is not None
        network = subject.bundle.networks[reader.name]
        if not isinstance(network, Network):
            raise Refuted(f"nothing can be proved of the network `{reader.name}`")
        self.entry, self.network, self._clock = entry, network, subject.clock
        self._space, self._sizes = reader.space, reader.head_sizes
        self.point = subject.point(entry, entry.saved.value)
        self.margin = subject.saved.guarantee.margins[reader.name]
        epsilon = subject.saved.guarantee.epsilons[reader.name]
        self._low = np.maximum(self.point - epsilon, reader.space.low)
        self._high = np.minimum(self.point + epsilon, reader.space.high)
        logits = (range(head.start, head.stop) for head in head_slices(self._sizes))
        self.logits_of = dict(zip(entry.variables, logits, strict=True))

    @property
    def everything(self) -> set[int]:
        return set(range(self._space.features))

    def stated_features(self) -> set[int]:
        stated, name = self.entry.saved.features, self.entry.name
        if stated is None:
            raise Refuted(f"{name} is selected, but has no features")
        require(set(stated) <= self.everything, f"{name} has a feature that does not exist")
        return set(stated)

    def moved(self, point: Floats) -> set[int] | None:
        """The features at which a point differs, or None if it lies outside."""
        # The last bit, as `value + epsilon` is seldom a float.
        slack = np.spacing(np.maximum(np.abs(self._low), np.abs(self._high)))
        near = (point >= self._low - slack) & (point <= self._high + slack)
        if not (near & (point >= self._space.low) & (point <= self._space.high)).all():
            return None
        return set((np.flatnonzero(point != self.point) // self._space.channels).tolist())

    def labels(self, logits: Floats) -> dict[int, int]:
        read = read_labels(logits, self._sizes).tolist()
        return dict(zip(self.entry.variables, read, strict=True))

    def search(self, free: Collection[int], but_one: bool = False) -> Search:
        moves = np.isin(range(self._space.features), list(free)).repeat(self._space.channels)
        low, high = (np.where(moves, end, self.point) for end in (self._low, self._high))
        home = self.point.reshape(self._space.features, -1) if but_one else None
        return Search(self.network, low, high, self._clock, home)

    def against(self, variable: int, holders: Iterable[int], rival: int) -> list[tuple[int, int]]:
        """The pairs of logits whose largest difference is a rival's gap."""
        logits = self.logits_of[variable]
        return [(logits[holder], logits[rival]) for holder in holders if holder != rival]

    def reaching(
        self, target: Mapping[int, int], free: Collection[int], but_one: bool = False
    ) -> Floats | None:
        """A point where some variables take these labels, and only `free` features have moved."""
        pairs = [
            pair
            for variable, label in target.items()
            for pair in self.against(variable, range(len(self.logits_of[variable])), label)
        ]

        def reads_target(logits: Floats) -> bool:
            return target.items() <= self.labels(logits).items()

        if reads_target(self.network.logits(self.point)):
            return self.point
        return self.search(free, but_one).find(pairs, 0.0, reads_target)
