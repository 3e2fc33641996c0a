"""Guessing which features can be freed, by keeping the worst points known as the box grows."""

from typing import NamedTuple

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.verifier.bounds import Bounds
from hxdsl.verifier.budget import CALL_COST, SLICE, Budget
from hxdsl.verifier.descent import descend
from hxdsl.verifier.graph import Graph
from hxdsl.verifier.passes import Scratch, copy, entry, inlined
from hxdsl.verifier.query import Query
from hxdsl.verifier.simplex import Tableau

MAX_THREATS = 32  # the nearest are watched from the start; the prover brings up the others
MAX_LEARNED = 24
MAX_POLISHED_RELUS = 1024
HASTE = 1.5  # a drop of this many times the slack is taken for a witness
MANY = 1e9  # features times the work of a pass: above it, a pass for each is too slow
HASTY_PASSES = 1500  # with so many features, for one walk
DRIFT = 0.25  # a point is looked at again when it may have used this share of its slack


class Suspects(NamedTuple):
    """Points of the box at which some threat's gap is locally least."""

    points: Floats  # (suspects, inputs)
    gradients: Floats
    gaps: Floats  # when last computed

    @classmethod
    def of(cls, count: int, inputs: int) -> "Suspects":
        return cls(np.empty((count, inputs)), np.empty((count, inputs)), np.empty(count))


class _Watch(NamedTuple):
    held: Suspects
    tried: Suspects  # with one more feature free
    nodes: Ints  # each suspect's gap node
    drifts: Floats  # how far the gradient says that the gap has dropped since it was computed
    drops: Floats  # the same for the feature being tried
    values: Floats  # (3, inputs): the input, and the least and greatest values of the region


class Scout:
    """Holds a set of `free` features at which it knows no witness."""

    def __init__(self, query: Query, graph: Graph, budget: Budget) -> None:
        region = query.region
        self.query, self.graph, self.budget = query, graph, budget
        self._room = region.point - region.low, region.point - region.high
        self.free = np.zeros(region.features, np.bool_)
        self.many_features = region.features * graph.cost > MANY
        self._scratch, self._lp = Scratch.of(graph), Tableau.of(graph)
        self._box = Bounds(*np.zeros((3, len(graph.bias))))
        self._alarm = query.margin if graph.relu.sum() <= MAX_POLISHED_RELUS else -np.inf
        watched = int(min(MAX_THREATS, 1 + SLICE / 4 / graph.cost))
        nearest = np.argsort(query.replay(region.point), kind="stable")[:watched]
        self.count = self._first_learned = len(nearest)
        self._learned = 0
        self._anchors = np.empty((MAX_LEARNED, graph.inputs))  # where each learned one starts anew
        room = self.count + MAX_LEARNED
        self._watch = _Watch(
            Suspects.of(room, graph.inputs),
            Suspects.of(room, graph.inputs),
            np.resize(graph.gaps[nearest], room),
            np.zeros(room),
            np.zeros(room),
            np.array([region.point, region.low, region.high]),
        )
        self._watch.held.points[: self.count] = region.point
        self._watch.held.gradients[: self.count] = 0.0

    @property
    def suspects(self) -> Suspects:
        return Suspects(*(part[: self.count] for part in self._watch.held))

    def enter(self, free: Bools) -> bool:
        """Move to another box, and every suspect with it. True if none is a witness there."""
        self.free[:] = free
        low, high = self._set_box(free)
        points, gradients, gaps = self.suspects
        points[:] = self.downhill(gradients, points)
        points[self._first_learned :] = self._anchors[: self.count - self._first_learned]
        np.clip(points, low, high, out=points)
        self._watch.drifts[:] = 0.0
        gaps[:], grace = np.inf, self.budget.left - SLICE
        for k in range(self.count):
            if self.budget.left < grace and self.budget.over():
                break
            gaps[k] = self._descend(k, points[k], gradients[k], -np.inf)
        return bool(gaps.min() > self.query.margin)

    def advance(self, order: Ints, cursor: int, quota: int, *, hasty: bool = False) -> int:
        """Try the features from `order[cursor]` on until `quota` are freed. Returns the cursor.

        If `hasty`, a feature is kept on its gradient's word, without a point to show for it.
        """
        self._set_box(self.free)
        state = self.graph, self._box, self._scratch, self._lp, self._watch, self.count, self.free
        haste, enough = HASTE if hasty else np.inf, -np.inf
        if hasty and self.many_features:
            haste, enough = 1.0, self.budget.left - HASTY_PASSES * self.graph.cost
        levels = self.query.margin, self._alarm, haste
        while cursor < len(order) and quota > 0 and not self.budget.over():
            if self.budget.left < enough:
                return len(order)
            cursor, quota = _advance(*state, order, cursor, quota, *levels)
            self._charge()
        return cursor

    def damages(self) -> Floats:
        """(suspects, features): how far freeing a feature lowers a gap, by the gradient."""
        region, gradients = self.query.region, self.suspects.gradients
        drops = np.maximum(gradients * self._room[0], gradients * self._room[1])
        return (
            drops if region.channels == 1 else drops.reshape(self.count, -1, region.channels).sum(2)
        )

    def most_useful(self, k: int, point: Floats) -> Ints:
        """The features that a point moves, first those that lower suspect k's gap most."""
        region = self.query.region
        drops = self._gradient(k, point) * (region.point - point)
        moved = region.moved(point).nonzero()[0]
        return moved[np.argsort(-drops.reshape(region.features, -1).sum(1)[moved], kind="stable")]

    def learn(self, witness: Floats) -> int:
        """Watch a point of the present box that was missed. Returns its number as a suspect."""
        k = self._first_learned + self._learned % MAX_LEARNED
        self._learned += 1
        self.count = max(self.count, k + 1)
        self._watch.nodes[k] = self.graph.gaps[self.query.replay(witness).argmin()]
        gradient = self._watch.held.gradients[k] = self._gradient(k, witness)
        anchor = np.where(
            self.free.repeat(self.query.region.channels), witness, self.downhill(gradient, witness)
        )
        self._anchors[k - self._first_learned] = anchor
        return k

    def attack(self, k: int, start: Floats, free: Bools, goal: float) -> tuple[float, Floats]:
        """The gap and the point that suspect k's threat comes down to from `start`, in a box."""
        low, high = self._set_box(free)
        point = np.minimum(np.maximum(start, low), high)
        return self._descend(k, point, np.zeros_like(point), goal), point

    def gap_node(self, k: int) -> int:
        return int(self._watch.nodes[k])

    def downhill(self, gradients: Floats, points: Floats) -> Floats:
        """The corner of the whole region that each gradient points away from."""
        region = self.query.region
        return np.where(gradients > 0.0, region.low, np.where(gradients < 0.0, region.high, points))

    def _gradient(self, k: int, point: Floats) -> Floats:
        gradient = np.zeros_like(point)
        self._box.low[: len(point)] = self._box.high[: len(point)] = point
        self._descend(k, point, gradient, -np.inf)
        return gradient

    def _descend(self, k: int, point: Floats, gradient: Floats, goal: float) -> float:
        state, top = (self.graph, self._box, self._scratch, self._lp), self.gap_node(k)
        gap = descend(*state, top, point, gradient, goal, self._alarm)
        self._charge()
        return gap

    def _charge(self) -> None:
        self.budget.left -= CALL_COST + self._scratch.work[0]
        self._scratch.work[0] = 0.0

    def _set_box(self, free: Bools) -> tuple[Floats, Floats]:
        low, high = self.query.region.box(free)
        self._box.low[: len(low)], self._box.high[: len(low)] = low, high
        return low, high


@entry
def _advance(
    graph: Graph,
    box: Bounds,
    scratch: Scratch,
    lp: Tableau,
    watch: _Watch,
    count: int,
    free: Bools,
    order: Ints,
    cursor: int,
    quota: int,
    margin: float,
    alarm: float,
    haste: float,
) -> tuple[int, int]:
    held, tried = watch.held, watch.tried
    channels = graph.inputs // len(free)
    pause = scratch.work[0] + SLICE
    while cursor < len(order) and quota > 0 and scratch.work[0] < pause:
        feature = order[cursor]
        cursor += 1
        start, end = feature * channels, (feature + 1) * channels
        copy(watch.values[1, start:end], box.low[start:end])
        copy(watch.values[2, start:end], box.high[start:end])
        _foresee(watch, count, start, end)
        scratch.work[0] += 30 * count * channels
        gap = np.inf
        while gap > margin:
            k = _most_urgent(watch, count, margin)
            if k < 0:
                break
            if watch.drops[k] > haste * (held.gaps[k] - margin) > 0.0:
                gap = margin
                break
            point, gradient = tried.points[k], tried.gradients[k]
            copy(held.points[k], point)
            copy(held.gradients[k], gradient)
            _push(watch, k, point, start, end)
            gap = tried.gaps[k] = descend(
                graph, box, scratch, lp, watch.nodes[k], point, gradient, margin, alarm
            )
        if gap > margin:
            _accept(watch, count, start, end)
            free[feature] = True
            quota -= 1
        else:
            copy(watch.values[0, start:end], box.low[start:end])
            copy(watch.values[0, start:end], box.high[start:end])
    return cursor, quota


@inlined
def _foresee(watch: _Watch, count: int, start: int, end: int) -> None:
    """How far each gap drops, by its gradient, when the values from `start` to `end` move."""
    for k in range(count):
        drop = 0.0
        for i in range(start, end):
            pull = watch.held.gradients[k, i]
            drop += pull * (watch.values[0, i] - watch.values[1 if pull > 0.0 else 2, i])
        watch.drops[k], watch.tried.gaps[k] = drop, -np.inf


@inlined
def _most_urgent(watch: _Watch, count: int, margin: float) -> int:
    """The untried suspect with the least foreseen gap, of those due for a look; or -1."""
    chosen, least = -1, np.inf
    for k in range(count):
        gap, drop = watch.held.gaps[k], watch.drifts[k] + watch.drops[k]
        due = watch.drops[k] > 0.0 and drop >= DRIFT * (gap - margin)
        if due and watch.tried.gaps[k] == -np.inf and gap - drop < least:
            chosen, least = k, gap - drop
    return chosen


@inlined
def _push(watch: _Watch, k: int, point: Floats, start: int, end: int) -> None:
    for i in range(start, end):
        pull = watch.held.gradients[k, i]
        point[i] = watch.values[1 if pull > 0.0 else 2 if pull < 0.0 else 0, i]


@inlined
def _accept(watch: _Watch, count: int, start: int, end: int) -> None:
    held, tried = watch.held, watch.tried
    for k in range(count):
        if tried.gaps[k] == -np.inf:
            _push(watch, k, held.points[k], start, end)
            watch.drifts[k] += watch.drops[k]
        else:
            copy(tried.points[k], held.points[k])
            copy(tried.gradients[k], held.gradients[k])
            held.gaps[k], watch.drifts[k] = tried.gaps[k], 0.0
