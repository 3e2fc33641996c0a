"""Proving most of a box that is too hard as a whole, in one search that gives features back.

A branch closed for one box is closed for every box inside it. So where a branch will not close
with the work that it has, the box shrinks and the search goes on.
"""

import time
from math import ceil

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.verifier.bounds import Bounds
from hxdsl.verifier.branching import PROGRESS, Branch
from hxdsl.verifier.prover import BuiltinProver
from hxdsl.verifier.tolls import gains

SHARE = 0.7  # of the work at hand, for the harder half of a branch or the hardest threat
DEPTH = 8  # splitting starts once so many of them could take away `1 / REACH` of the shortfall
REACH = 2.5
INSIDE = 0.8  # of that reach, is aimed at
LATE = 1.5  # the haste at which splitting ends
STEP = 0.6  # of a shortfall is made up at once, as costs change while the box shrinks
LEAST = 0.01  # of the features kept: the fewest to give back at once
MOST = 0.75  # of those still free


class Concession:
    """With an `order` the last features are given back first, or else those that cost most."""

    def __init__(self, prover: BuiltinProver, firm: Bools, order: Ints | None, work: float) -> None:
        self._prover, self._brancher, self._margin = prover, prover.brancher, prover.query.margin
        self._firm, self._order, self._work = firm, order, work
        self._started, self._spent_before = time.monotonic(), prover.brancher.spent
        own_gaps = prover.query.replay(prover.query.region.point)
        self._own_gaps = dict(zip(prover.brancher.graph.gaps.tolist(), own_gaps, strict=True))

    def within(self, wanted: Bools) -> Bools:
        """Proved free features: some of `wanted`, and at least `firm`, which were proved before."""
        self._free = wanted.copy()
        if not self._enclose():
            return self._firm
        threats, end = self._hardest_first(), self._brancher.spent + self._work
        for threat in threats:
            until = end if threat == threats[-1] else self._part_way(end)
            if not self._search(threat, until):
                return self._firm
        return self._free

    def _hardest_first(self) -> list[int]:
        """What is given back for the hardest threat often settles the others."""
        bounds = dict.fromkeys(self._prover.open_threats(self._root, self._free), np.inf)
        for threat in sorted(bounds, key=self._own_gaps.__getitem__):
            if self._haste() > SHARE or self._prover.stop.due():
                break
            bounds[threat] = self._brancher.bound(Branch.of(threat, self._root))[0]
        return sorted(bounds, key=bounds.__getitem__)

    def _search(self, threat: int, until: float) -> bool:
        """Close every branch, each within the work that it is given. False if the box is lost."""
        brancher, margin = self._brancher, self._margin
        stack, shortfall = [(Branch.of(threat, self._root), until)], np.inf
        while stack:
            if self._prover.stop.due():
                return False
            branch, until = stack[-1]
            bound, gap = brancher.bound(branch)
            if bound > margin:
                stack.pop()
            elif gap > margin and margin - bound < PROGRESS * shortfall:
                shortfall = margin - bound
                continue
            else:
                reach = self._reach(len(stack), until)
                if gap > margin and margin - bound < reach and (halves := brancher.split(branch)):
                    stack[-1:] = zip(halves, (until, self._part_way(until)), strict=False)
                elif self._give_back(branch, bound, _need(margin - bound, margin - gap, reach)):
                    stack = [each for each in stack if _shrink(each[0].bounds, self._root)]
                else:
                    return False
            shortfall = np.inf
        return True

    def _reach(self, depth: int, until: float) -> float:
        """The shortfall that splitting may be left to make up."""
        if self._brancher.spent >= until or self._haste() >= LATE:
            return 0.0
        return np.inf if depth > 1 else REACH * self._brancher.within_reach(DEPTH)

    def _give_back(self, branch: Branch, bound: float, need: float) -> bool:
        """Shrink the box, so that a branch's bound rises by a good part of `need`."""
        region, free = self._prover.query.region, self._free
        worth = gains(self._brancher, branch, region, self._own_gaps[branch.threat] - bound)
        ranked = np.argsort(-worth, kind="stable") if self._order is None else self._order[::-1]
        ranked = ranked[(free > self._firm)[ranked]]
        haste = max(self._haste(), 1.0)
        count = int(np.searchsorted(worth[ranked].cumsum(), STEP * haste * need)) + 1
        count = max(min(count, ceil(MOST * len(ranked))), ceil(LEAST * haste**2 * (~free).sum()))
        free[ranked[:count]] = False
        return count < len(ranked) and self._enclose()

    def _enclose(self) -> bool:
        root = self._prover.enclose(self._free, self._work / 2)
        if root is not None:
            self._root = root
        return root is not None

    def _part_way(self, until: float) -> float:
        return self._brancher.spent + SHARE * (until - self._brancher.spent)

    def _haste(self) -> float:
        """It reaches 1 when the work is spent, or a third of the time to the deadline."""
        allowed = max(self._prover.stop.deadline - self._started, 1e-9) / 3
        work = (self._brancher.spent - self._spent_before) / self._work
        return max(work, (time.monotonic() - self._started) / allowed)


def _need(shortfall: float, breach: float, reach: float) -> float:
    """What a smaller box must make up: a witness's `breach` of the margin, or all past reach."""
    if shortfall >= reach:
        return max(shortfall - INSIDE * reach, breach)
    return breach if breach >= 0.0 else shortfall  # or else nothing is left to split


def _shrink(bounds: Bounds, root: Bounds) -> bool:
    """Add what is known of a smaller box. False if no point is left."""
    np.fmax(bounds.low, root.low, out=bounds.low)
    np.fmin(bounds.high, root.high, out=bounds.high)
    return not (bounds.low > bounds.high).any()
