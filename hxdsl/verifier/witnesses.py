"""A witness for each kept feature: a point of the final box, with that one feature free too."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.network.layers import Dense, Network
from hxdsl.verifier.budget import SLICE
from hxdsl.verifier.inquiry import Inquiry
from hxdsl.verifier.query import Region
from hxdsl.verifier.results import Witness

VALUES_AT_ONCE = 1 << 16
TRIES = 3  # suspects to attack from, for a feature whose first witness is no good
TIE_WORK = 3e8  # for turning witnesses that only tie into ones that change a label
ROOM = 1e-3  # of the margin, for sums added in another order; the margin covers even float32


def witness_at(region: Region, allowed: Sequence[Sequence[int]], point: Floats) -> Witness:
    labels = region.labels(point)
    near_tie = all(label in own for label, own in zip(labels, allowed, strict=True))
    return Witness(point, labels, near_tie)


class Witnesses(Mapping[int, Witness]):
    """Each is stored as the few values in which it differs from a point that many share."""

    def __init__(self, region: Region, allowed: Sequence[Sequence[int]]) -> None:
        self._region, self.allowed = region, allowed
        self._changes: dict[int, tuple[Floats, Ints, Floats]] = {}

    def __getitem__(self, feature: int) -> Witness:
        base, places, values = self._changes[feature]
        point = base.copy()
        point[places] = values
        return witness_at(self._region, self.allowed, point)

    def __contains__(self, feature: object) -> bool:
        return feature in self._changes

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._changes))

    def __len__(self) -> int:
        return len(self._changes)

    def missing(self, features: Bools) -> Ints:
        return np.array([f for f in features.nonzero()[0].tolist() if f not in self], np.int64)

    def find(self, inquiry: Inquiry, free: Bools, features: Ints, hopeless: Bools) -> None:
        """Look from the scout's suspects, but hardly for a `hopeless` feature."""
        if len(features) == 0:
            return
        scout = inquiry.scout
        scout.enter(free)
        bases = list(scout.suspects.points.copy())
        foreseen = scout.suspects.gaps[:, None] - scout.damages()
        margin, budget = inquiry.query.margin, inquiry.budget
        features = features[~hopeless[features] | (foreseen.min(0)[features] <= margin)]
        doubtful = self._push(inquiry, bases, foreseen[:, features].argmin(0), features)
        doubtful.sort(key=self.__contains__)  # last, those with a witness that only ties
        enough = None
        for feature in doubtful:
            if feature in self and enough is None:
                enough = budget.left - TIE_WORK
            if budget.over() or (enough is not None and budget.left < enough):
                return
            suspects = foreseen[:, feature].argsort(kind="stable")
            suspects = suspects[: 1 if hopeless[feature] else TRIES]
            if (point := _attack(inquiry, _with(free, feature), suspects)) is not None:
                self._add(feature, bases[suspects[0]], point)

    def ask_engine(self, inquiry: Inquiry, free: Bools, features: Ints) -> None:
        for feature in features.tolist():
            if inquiry.budget.over():
                return
            if (point := inquiry.check(_with(free, feature)).point) is not None:
                self._add(feature, self._region.point, point)

    def _push(self, inquiry: Inquiry, bases: list[Floats], ks: Ints, features: Ints) -> list[int]:
        """Replay suspects `ks`, each with its feature pushed downhill.

        Returns the features at which that changes no label.
        """
        query, region, suspects = inquiry.query, self._region, inquiry.scout.suspects
        places = features[:, None] * region.channels + np.arange(region.channels)
        falls = suspects.gradients[ks[:, None], places] > 0.0
        values = np.where(falls, region.low[places], region.high[places])
        doubtful: list[int] = []
        for some, gaps in _replays(inquiry, ks, places, values):
            for i in (some.start + (gaps <= query.margin).nonzero()[0]).tolist():
                self._changes[int(features[i])] = bases[ks[i]], places[i], values[i]
            doubtful += features[some][~(gaps < 0.0)].tolist()
        return doubtful

    def _add(self, feature: int, base: Floats, point: Floats) -> None:
        places = (point != base).nonzero()[0]
        self._changes[feature] = base, places, point[places]


def _replays(
    inquiry: Inquiry, ks: Ints, places: Ints, values: Floats
) -> Iterator[tuple[slice, Floats]]:
    """In batches, the least gap at each of the suspects `ks`, with `values` put at its `places`."""
    query, budget, scout = inquiry.query, inquiry.budget, inquiry.scout
    network, points, first = query.region.network, scout.suspects.points, None
    grace, cost = budget.left - SLICE, scout.graph.cost
    if len(ks) * cost > SLICE and network.layers and isinstance(network.layers[0], Dense):
        # A change of a few values moves the first sums by a few columns of weights.
        first, moves = network.layers[0], values - points[ks[:, None], places]
        network, points = Network(len(first.bias), network.layers[1:]), first.apply(points)
        cost -= first.weight.size
    step = max(1, VALUES_AT_ONCE // network.inputs)
    for start in range(0, len(ks), step):
        if budget.left < grace and budget.over():
            return
        some = slice(start, start + step)
        tried = points[ks[some]]
        if first is None:
            np.put_along_axis(tried, places[some], values[some], 1)
        else:
            tried += np.einsum("sfc,fc->fs", first.weight[:, places[some]], moves[some])
        gaps = query.gaps(network.logits(tried)).min(1)
        budget.left -= len(tried) * cost
        yield some, gaps if first is None else gaps + ROOM * query.margin


def _with(free: Bools, feature: int) -> Bools:
    wider = free.copy()
    wider[feature] = True
    return wider


def _attack(inquiry: Inquiry, free: Bools, suspects: Ints) -> Floats | None:
    """The first point that changes a label, or else the nearest tie."""
    query, scout = inquiry.query, inquiry.scout
    least, best = query.margin, None
    for k in suspects:
        gap, point = scout.attack(k, scout.suspects.points[k], free, -query.margin)
        if gap <= least and (gap := query.replay(point).min()) <= least:
            least, best = gap, point
        if least < 0.0:
            break
    return best
