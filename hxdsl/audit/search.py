"""Whether a gap between logits can be small on a box, by branching on linear programs."""

from collections.abc import Callable, Iterator, Sequence
from math import isfinite

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.audit.narrowing import Narrowing
from hxdsl.audit.relaxation import Branch, Range, Relaxation, Solution
from hxdsl.audit.verdicts import Clock, Undecided
from hxdsl.network.encoding import Encoding
from hxdsl.network.layers import Network

_LEAST_WEIGHT = 1e-6  # of a ReLU on which the bound does not rest, in choosing one to split
_PROGRESS = 0.8  # a branch is narrowed again while its room falls below this share


class Search:
    def __init__(
        self, network: Network, low: Floats, high: Floats, clock: Clock, home: Floats | None = None
    ) -> None:
        """`home` has a row for each feature. One of those that can move must then stay there."""
        self._network, self._clock = network, clock
        self._low, self._high, self._home = low, high, home
        self._encoding = Encoding(network, low, high)
        self._narrowing = Narrowing(self._encoding)

    def find(
        self,
        pairs: Sequence[tuple[int, int]],
        ceiling: float,
        accept: Callable[[Floats], bool] | None = None,
    ) -> Floats | None:
        """A point where every `logits[a] - logits[b]` is at most `ceiling`, if there is one.

        The point has been replayed, and its logits pass `accept`.
        """
        encoding, gaps = self._encoding, self._encoding.differences(np.array(pairs))
        clear = ceiling + float(encoding.errors[np.array(pairs)].sum(axis=1).max())
        if not isfinite(clear):
            raise Undecided("the network's numbers are too large for the solver")
        if gaps.low.max() > clear:
            return None
        relaxation = Relaxation(encoding, gaps, self._clock)
        for root, stays in self._roots():
            for solved in self._solutions(relaxation, root, clear):
                point = encoding.point(solved.inputs)
                if self._home is not None:  # exactly, and not just within a rounding
                    point.reshape(self._home.shape)[stays] = self._home[stays]
                logits = self._network.logits(point)
                gap = max(logits[a] - logits[b] for a, b in pairs)
                if gap <= ceiling and (accept is None or accept(logits)):
                    return point
        return None

    def _roots(self) -> Iterator[tuple[Branch, int]]:
        """The whole box, or else its face for each feature that may stay home."""
        count, sums = self._encoding.inputs, self._encoding.sums
        whole = Branch(Range(np.zeros(count), np.ones(count)), Range(sums.low, sums.high))
        if self._home is None:
            yield whole, -1
            return
        moving = np.flatnonzero(self._high > self._low)
        shares = (self._home.ravel() - self._low)[moving] / (self._high - self._low)[moving]
        features = moving // self._home.shape[1]
        for feature in np.unique(features).tolist():
            ends = (np.where(features == feature, shares, end) for end in whole.inputs)
            yield whole._replace(inputs=Range(*ends)), feature

    def _solutions(
        self, relaxation: Relaxation, root: Branch, ceiling: float
    ) -> Iterator[Solution]:
        """Of ever smaller branches, until in each the gap is above the ceiling."""
        waiting, too_near = [(root, np.inf)], False
        while waiting:
            branch, earlier_room = waiting.pop()
            if (solved := relaxation.solve(branch)) is None:
                continue
            yield solved
            if (room := ceiling - solved.bound) < 0.0:
                continue
            if not branch.sums.chords[1].any():
                too_near = True  # but another branch may yet have a point
                continue
            if (narrower := self._narrowing.narrowed(branch, solved, room)) is None:
                continue
            if room < _PROGRESS * earlier_room or not narrower.sums.chords[1].any():
                waiting.append((narrower, room))
            else:
                waiting += [(half, np.inf) for half in _halves(narrower, solved)]
        if too_near:
            raise Undecided("the solver's precision is not enough to tell")


def _halves(branch: Branch, solved: Solution) -> list[Branch]:
    """By the sign of the ReLU whose relaxation costs most. The solution's side comes last."""
    low, high = branch.sums
    costs = (solved.weights + _LEAST_WEIGHT) * solved.slack
    relu = np.where(branch.sums.chords[1] > 0, costs, -np.inf).argmax()
    split = np.arange(len(low)) == relu
    halves = [Range(low, np.where(split, 0, high)), Range(np.where(split, 0, low), high)]
    return [branch._replace(sums=half) for half in halves[:: 1 if solved.sums[relu] > 0 else -1]]
