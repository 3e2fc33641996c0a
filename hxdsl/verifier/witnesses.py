"""A witness for each kept feature: a point of the final box, with that one feature free too."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.verifier.inquiry import Inquiry
from hxdsl.verifier.query import Region, Verdict
from hxdsl.verifier.results import Witness

VALUES_AT_ONCE = 1 << 16
TRIES = 3  # suspects to attack from, for a feature whose first witness is no good


def witness_at(region: Region, allowed: Sequence[Sequence[int]], point: Floats) -> Witness:
    labels = region.labels(point)
    near_tie = all(label in own for label, own in zip(labels, allowed, strict=True))
    return Witness(point, labels, near_tie)


class Witnesses(Mapping[int, Witness]):
    """Each is stored as the few values in which it differs from one of the scout's suspects."""

    def __init__(self, region: Region, allowed: Sequence[Sequence[int]], bases: Floats) -> None:
        self._region, self._allowed, self._bases = region, allowed, bases
        self._changes: dict[int, tuple[int, Ints, Floats]] = {}

    def __getitem__(self, feature: int) -> Witness:
        base, places, values = self._changes[feature]
        point = self._bases[base].copy()
        point[places] = values
        return witness_at(self._region, self._allowed, point)

    def __contains__(self, feature: object) -> bool:
        return feature in self._changes

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._changes))

    def __len__(self) -> int:
        return len(self._changes)

    def add(self, features: Ints, bases: Ints, places: Ints, values: Floats) -> None:
        changes = zip(bases.tolist(), places, values, strict=True)
        self._changes.update(zip(features.tolist(), changes, strict=True))

    def add_point(self, feature: int, base: int, point: Floats) -> None:
        places = (point != self._bases[base]).nonzero()[0]
        self._changes[feature] = base, places, point[places]


def find_witnesses(
    inquiry: Inquiry, free: Bools, unknown: Bools, allowed: Sequence[Sequence[int]]
) -> Witnesses:
    """Most are a suspect with the feature pushed down its gradient. All are replayed.

    A feature that the scout kept in haste, and that has none, is proved and added to `free`.
    """
    query, scout, region = inquiry.query, inquiry.scout, inquiry.query.region
    scout.enter(free)
    points, gradients, gaps = scout.suspects
    witnesses = Witnesses(region, allowed, points.copy())
    foreseen = gaps[:, None] - scout.damages()
    kept = (~free).nonzero()[0]
    step = max(1, VALUES_AT_ONCE // len(region.point))
    doubtful: list[int] = []
    for start in range(0, len(kept), step):
        features = kept[start : start + step]
        bases = foreseen[:, features].argmin(0)
        places = features[:, None] * region.channels + np.arange(region.channels)
        downhill = gradients[bases[:, None], places] > 0.0
        values = np.where(downhill, region.low[places], region.high[places])
        tried = points[bases]
        np.put_along_axis(tried, places, values, 1)
        replayed = query.gaps(region.network.logits(tried)).min(1)
        good = replayed <= query.margin
        witnesses.add(features[good], bases[good], places[good], values[good])
        doubtful += features[~(replayed < 0.0)].tolist()
        if inquiry.budget.over() and start * inquiry.scout.graph.cost > 1e8:
            break
    for feature in doubtful:
        if inquiry.budget.over():
            break
        wider = free.copy()
        wider[feature] = True
        suspects = foreseen[:, feature].argsort(kind="stable")[: 1 if unknown[feature] else TRIES]
        point = _attack(inquiry, wider, suspects)
        if point is None and feature not in witnesses and not unknown[feature]:
            answer = inquiry.check(wider)
            point, free[feature] = answer.point, answer.verdict is Verdict.PROVED
        if point is not None:
            witnesses.add_point(feature, suspects[0], point)
    return witnesses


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
