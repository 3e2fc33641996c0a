"""Branches of a search over the signs of ReLUs, and the steps that both searches take on them."""

from typing import NamedTuple

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.verifier.ascent import ascend
from hxdsl.verifier.bounds import Bounds, narrow
from hxdsl.verifier.budget import CALL_COST, narrowed_at_once
from hxdsl.verifier.examination import Findings, examine
from hxdsl.verifier.graph import Graph
from hxdsl.verifier.passes import Scratch
from hxdsl.verifier.query import Verdict
from hxdsl.verifier.simplex import Tableau, minimise

MAX_SIMPLEX_RELUS = 600  # of unknown sign
MAX_HIGHS_WEIGHTS = 300_000
HIGHS_PASSES = 300  # what one call is charged
PROGRESS = 0.75  # a branch is bounded again while its shortfall shrinks to this share
PROBED = 12  # local ReLUs that are narrowed to see whether that pays
PAYS = 0.05  # the share of their looseness that it must take away


class Branch(NamedTuple):
    """Bounds that hold at each of its points where the threat's gap is at most the margin."""

    threat: int  # the node of its gap
    bounds: Bounds
    hint: Floats  # by node: its sum at the last relaxation's lowest point

    @classmethod
    def of(cls, threat: int, root: Bounds) -> "Branch":
        return cls(threat, root, root.low + root.high).copy()

    def copy(self) -> "Branch":
        low, high, size = self.bounds
        return Branch(self.threat, Bounds(low.copy(), high.copy(), size), self.hint.copy())


class Brancher:
    def __init__(self, graph: Graph, margin: float) -> None:
        self.graph, self.margin = graph, margin
        self.scratch, self._lp, self.found = (
            Scratch.of(graph),
            Tableau.of(graph),
            Findings.of(graph),
        )
        self._relus = graph.relu.nonzero()[0]
        self.always_fits_simplex = len(self._relus) <= MAX_SIMPLEX_RELUS

    @property
    def spent(self) -> float:
        return float(self.scratch.work[0])

    def bound(self, branch: Branch, *, past_witnesses: bool = False) -> tuple[float, float]:
        """A proved bound on a branch's gap, and the gap at `found.point`.

        Then narrows the branch, unless it is closed or the search ends with that point.
        """
        graph, scratch, margin = self.graph, self.scratch, self.margin
        scratch.work[0] += CALL_COST
        scratch.z[:] = branch.hint
        by_simplex = self.fits_simplex(branch.bounds)
        relax = minimise if by_simplex else ascend
        relax(graph, branch.bounds, scratch, self._lp, branch.threat, margin)
        bound, gap, limit = self._examine(branch)
        if bound > margin or (gap <= margin and not past_witnesses):
            return bound, gap
        emptied = self._narrow(branch.bounds, limit, 0 if by_simplex else graph.local_nodes)
        return np.inf if emptied else bound, gap

    def split(self, branch: Branch) -> list[Branch]:
        """The halves in which the most blamed ReLU is off and on, the likelier one last."""
        node = int(self.found.blame.argmax())
        if not self.found.blame[node] > 0.0:
            return []
        if not branch.bounds.low[node] < 0.0 < branch.bounds.high[node]:
            return [branch]  # narrowing has just settled it
        on = branch.copy()
        on.bounds.low[node] = branch.bounds.high[node] = 0.0
        return [branch, on] if branch.hint[node] > 0.0 else [on, branch]

    def finish(self, leaf: Branch) -> Verdict:
        """With nothing left to split, check what HiGHS makes of the linear program."""
        if not np.isfinite(leaf.bounds.size).all():
            return Verdict.UNKNOWN
        from hxdsl.verifier.leaves import solutions

        self.scratch.work[0] += HIGHS_PASSES * (self.graph.cost + CALL_COST)
        for point, multipliers in solutions(self.graph, leaf.bounds, leaf.threat):
            self._lp.value[: self.graph.inputs], self._lp.extra[:] = point, multipliers
            self.scratch.slope[:] = 0.0
            bound, gap, _ = self._examine(leaf)
            if bound > self.margin:
                return Verdict.PROVED
            if gap <= self.margin:
                return Verdict.REFUTED
        return Verdict.UNKNOWN

    def rises(self, branch: Branch, point: Floats) -> Floats:
        """By input: what holding it at `point`, in the branch's box, adds to the last bound."""
        low, high = branch.bounds.low[: len(point)], branch.bounds.high[: len(point)]
        return self.found.cut * (point - np.where(self.found.cut > 0.0, low, high))

    def within_reach(self, depth: int) -> float:
        """The looseness of the last bound that so many splits could take away.

        Infinite among few ReLUs, where narrowing does much of the work.
        """
        blame = self.found.blame
        if np.count_nonzero(blame) <= 3 * depth:
            return np.inf
        return float(np.partition(blame, -depth)[-depth:].sum())

    def fits_simplex(self, bounds: Bounds) -> bool:
        return self.always_fits_simplex or self.open_signs(bounds) <= MAX_SIMPLEX_RELUS

    def open_signs(self, bounds: Bounds) -> int:
        return int(((bounds.low[self._relus] < 0.0) & (bounds.high[self._relus] > 0.0)).sum())

    def _examine(self, branch: Branch) -> tuple[float, float, float]:
        state = self.graph, branch.bounds, self.scratch, self._lp, self.found
        return examine(*state, branch.hint, branch.threat, self.margin)

    def _narrow(self, bounds: Bounds, limit: float, local: int) -> bool:
        """True if no point is left. The cut often misses the small windows of the `local` nodes."""

        def empties(nodes: Ints) -> bool:
            return narrow(self.graph, bounds, self.scratch, nodes, self.found.cut, limit)

        most, first = narrowed_at_once(self.graph.cost), 0
        if local and np.count_nonzero(self.found.blame[:local]) > PROBED:
            probed = self._blamed(0, local, min(most, PROBED))
            before = _heights(bounds, probed)
            if empties(probed):
                return True
            if not _heights(bounds, probed) < (1.0 - PAYS) * before:
                first = local
        return empties(self._blamed(first, len(bounds.low), most))

    def _blamed(self, start: int, end: int, most: int) -> Ints:
        blame = self.found.blame
        nodes = start + blame[start:end].nonzero()[0]
        if len(nodes) > most:
            nodes = np.sort(nodes[np.argpartition(-blame[nodes], most)[:most]])
        return nodes


def _heights(bounds: Bounds, relus: Ints) -> float:
    """How far the chords of some ReLUs are above their kinks, in all."""
    low, high = bounds.low[relus], bounds.high[relus]
    return float((np.maximum(-low * high, 0.0) / (high - low)).sum())
