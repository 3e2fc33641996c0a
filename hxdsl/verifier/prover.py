"""The built-in engine: branch and bound on the signs of ReLUs."""

import numpy as np

from hxdsl.arrays import Bools
from hxdsl.verifier.bounds import Bounds
from hxdsl.verifier.branching import MAX_HIGHS_WEIGHTS, PROGRESS, Branch, Brancher
from hxdsl.verifier.budget import SLICE
from hxdsl.verifier.enclosure import Enclosure
from hxdsl.verifier.graph import Graph, lower
from hxdsl.verifier.query import Answer, Query, Stop, Verdict

MAX_DEPTH = 28


class BuiltinProver:
    def __init__(self, query: Query, stop: Stop, graph: Graph | None = None) -> None:
        self.query, self.stop = query, stop
        graph = graph or lower(query.region.network, query.threats)
        self.brancher = Brancher(graph, query.margin)
        self._enclosure = Enclosure(graph, self.brancher.scratch, stop)
        self._safe: dict[int, Bools] = {}  # by threat: the last free features proved
        self._threats: list[int] = graph.gaps.tolist()  # the latest to give trouble comes first

    def check(self, free: Bools, work: float) -> Answer:
        start = self.brancher.spent
        root = self.enclose(free, work / 2)
        verdict = None if root is None else self._decide(root, free, start + work)
        point = self.brancher.found.point.copy() if verdict is Verdict.REFUTED else None
        spent = self.brancher.spent - start
        return Answer(verdict or Verdict.UNKNOWN, point, spent, too_hard=verdict is None)

    def close(self) -> None:
        pass

    def enclose(self, free: Bools, work: float) -> Bounds | None:
        """Bounds on every node, good until the next call. None if the stop comes first."""
        return self._enclosure.of(*self.query.region.box(free), work)

    def open_threats(self, root: Bounds, free: Bools) -> list[int]:
        """Those that neither the bounds on a box nor the proof for a larger one rule out."""
        return [
            threat
            for threat in self._threats
            if not root.low[threat] > self.query.margin
            and (threat not in self._safe or (free > self._safe[threat]).any())
        ]

    def lasting_looseness(self, free: Bools, threat: int, work: float) -> float:
        """How loose a gap's bound stays in any search, if the box is too much for the simplex."""
        brancher, root = self.brancher, self.enclose(free, work / 2)
        if root is None or brancher.fits_simplex(root):
            return 0.0
        if brancher.bound(Branch.of(threat, root))[0] > self.query.margin:
            return 0.0
        return float(brancher.found.blame.sum()) - brancher.within_reach(MAX_DEPTH)

    def _decide(self, root: Bounds, free: Bools, until: float) -> Verdict | None:
        grace = self.brancher.spent + SLICE  # so much is done even after the stop
        for threat in self.open_threats(root, free):
            verdict = self._search(Branch.of(threat, root), until, grace)
            if verdict is not Verdict.PROVED:
                self._threats.remove(threat)
                self._threats.insert(0, threat)
                return verdict
            self._safe[threat] = free.copy()
        return Verdict.PROVED

    def _search(self, root: Branch, until: float, grace: float) -> Verdict | None:
        """Depth first. The branches on the stack cover every point still under suspicion.

        None if it is too hard, and unknown if it is too near to call.
        """
        brancher, margin = self.brancher, self.query.margin
        stack = [root]
        verdict, shortfall = Verdict.PROVED, np.inf
        while stack:
            if brancher.spent > until or (brancher.spent > grace and self.stop.due()):
                return None
            bound, gap = brancher.bound(stack[-1])
            if bound > margin:
                stack.pop()
            elif gap <= margin:
                return Verdict.REFUTED
            elif margin - bound < PROGRESS * shortfall:
                shortfall = margin - bound
                continue
            elif len(stack) == 1 and brancher.within_reach(MAX_DEPTH) < margin - bound:
                return None
            elif halves := brancher.split(stack[-1]):
                stack[-1:] = halves
            elif len(brancher.graph.weights) > MAX_HIGHS_WEIGHTS:
                return None
            else:
                leaf = brancher.finish(stack.pop())
                if leaf is Verdict.REFUTED:
                    return leaf
                if leaf is Verdict.UNKNOWN:  # a witness may still lie elsewhere
                    verdict = leaf
            shortfall = np.inf
        return verdict
