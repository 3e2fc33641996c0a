"""The built-in engine: branch and bound on the signs of ReLUs."""

from typing import NamedTuple

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.verifier.bounds import Bounds, allowance, at_least_corner, propagate, substitute, tighten
from hxdsl.verifier.budget import CALL_COST, SLICE
from hxdsl.verifier.descent import hop
from hxdsl.verifier.graph import Graph, lower
from hxdsl.verifier.passes import Scratch, copy, entry
from hxdsl.verifier.query import Answer, Query, Stop, Verdict
from hxdsl.verifier.simplex import Tableau, minimise

MAX_TIGHTENED = 256
PROGRESS = 0.75  # a branch is bounded again while its shortfall shrinks to this share
PATIENCE = 5
STATS = {"rounds": 0, "splits": 0, "checks": 0}


class _Findings(NamedTuple):
    """What a round leaves for the next step."""

    cut: Floats  # by input: the slope of the gap's linear lower bound
    point: Floats  # by input: the best try at a witness
    hint: Floats  # by node: its sum at the relaxation's lowest point
    blame: Floats  # by node: how much of the bound's looseness is owed to it


class _Branch(NamedTuple):
    low: Floats
    high: Floats
    hint: Floats


class BuiltinProver:
    def __init__(self, query: Query, stop: Stop, graph: Graph | None = None) -> None:
        self._query, self._stop = query, stop
        self._graph = graph = graph or lower(query.region.network, query.threats)
        self._scratch, self._lp = Scratch.of(graph), Tableau.of(graph)
        nodes = len(graph.bias)
        self._root = Bounds(np.zeros(nodes), np.zeros(nodes), np.zeros(nodes))
        self._stale = np.ones(nodes, np.bool_)
        self._cut, self._point = np.zeros((2, graph.inputs))
        self._blame = np.zeros(nodes)
        self._safe: dict[int, Bools] = {}  # by threat: the last free features proved
        self._threats: list[int] = graph.gaps.tolist()  # the latest to give trouble comes first

    def check(self, free: Bools, work: float) -> Answer:
        self._scratch.work[0] = 0.0
        STATS["checks"] += 1
        verdict = self._decide(free, work) if self._bound_root(free) else Verdict.UNKNOWN
        point = self._point.copy() if verdict is Verdict.REFUTED else None
        return Answer(verdict, point, float(self._scratch.work[0]))

    def close(self) -> None:
        pass

    def _bound_root(self, free: Bools) -> bool:
        """Bound every node on the new box, keeping what the change cannot reach."""
        graph, root, stale = self._graph, self._root, self._stale
        node = graph.inputs
        low, high = self._query.region.box(free)
        stale[:node] |= (low != root.low[:node]) | (high != root.high[:node])
        root.low[:node], root.high[:node] = low, high
        while True:
            node = propagate(graph, root, self._scratch, stale, node, self._scratch.work[0] + SLICE)
            if node == len(stale):
                stale[:] = False
                return True
            if self._stop.due():
                return False

    def _decide(self, free: Bools, work: float) -> Verdict:
        for threat in self._threats:
            safe = self._safe.get(threat)
            if self._root.low[threat] > self._query.margin or (
                safe is not None and not (free > safe).any()
            ):
                continue
            verdict = self._search(threat, work)
            if verdict is not Verdict.PROVED:
                self._threats.remove(threat)
                self._threats.insert(0, threat)
                return verdict
            self._safe[threat] = free.copy()
        return Verdict.PROVED

    def _search(self, threat: int, work: float) -> Verdict:
        """Depth first. The branches on the stack cover every point still under suspicion."""
        graph, scratch, root, margin = self._graph, self._scratch, self._root, self._query.margin
        stack = [_Branch(root.low.copy(), root.high.copy(), root.low + root.high)]
        verdict = Verdict.PROVED
        shortfall = np.inf
        while stack:
            branch = stack[-1]
            bounds = Bounds(branch.low, branch.high, root.size)
            found = _Findings(self._cut, self._point, branch.hint, self._blame)
            scratch.work[0] += CALL_COST
            STATS["rounds"] += 1
            bound, gap, limit = _bound(graph, bounds, scratch, self._lp, found, threat, margin, PATIENCE if ((branch.low < 0) & (branch.high > 0) & graph.relu[:])[:graph.network_nodes].any() else 1000)
            if gap <= margin:
                return Verdict.REFUTED
            if not bound > margin and self._is_spent(work):
                return Verdict.UNKNOWN
            if bound > margin or _narrow(graph, bounds, scratch, self._blamed(), self._cut, limit):
                stack.pop()
                shortfall = np.inf
            elif margin - bound < PROGRESS * shortfall:
                shortfall = margin - bound
            else:
                halves = self._split(stack.pop())
                if not halves:
                    verdict = Verdict.UNKNOWN  # too near to call, but a witness may lie elsewhere
                stack += halves
                shortfall = np.inf
        return verdict

    def _is_spent(self, work: float) -> bool:
        return self._scratch.work[0] > work or self._stop.due()

    def _blamed(self) -> Ints:
        nodes = self._blame.nonzero()[0]
        if len(nodes) > MAX_TIGHTENED:
            nodes = np.sort(nodes[np.argsort(-self._blame[nodes], kind="stable")[:MAX_TIGHTENED]])
        return nodes

    def _split(self, branch: _Branch) -> list[_Branch]:
        """The halves in which the most blamed ReLU is off and on, the likelier one last."""
        node = int(self._blame.argmax())
        if not self._blame[node] > 0.0:
            return []
        if not branch.low[node] < 0.0 < branch.high[node]:
            return [branch]  # narrowing has just settled it
        STATS["splits"] += 1
        on = _Branch(branch.low.copy(), branch.high.copy(), branch.hint.copy())
        on.low[node] = branch.high[node] = 0.0
        return [branch, on] if branch.hint[node] > 0.0 else [on, branch]


@entry
def _bound(
    graph: Graph,
    bounds: Bounds,
    scratch: Scratch,
    lp: Tableau,
    found: _Findings,
    top: int,
    margin: float,
    patience: int,
) -> tuple[float, float, float]:
    """A proved lower bound on the gap within a branch, and the gap at `found.point`.

    Last, a limit such that `found.cut . x <= limit` wherever the gap is at most the margin.
    """
    copy(found.hint, scratch.z)
    minimise(graph, bounds, scratch, lp, top, margin, patience)
    constant = substitute(graph, bounds, scratch, top, 1.0, lp.extra)
    copy(scratch.pull[: graph.inputs], found.cut)
    bound = constant + at_least_corner(bounds, found.cut, 0.0, found.cut)[0]
    if bound > margin:
        return bound, np.inf, np.inf
    copy(scratch.z, found.hint)
    for node in range(graph.inputs, len(graph.bias)):
        low, high, pull = bounds.low[node], bounds.high[node], scratch.pull[node]
        found.blame[node] = 0.0
        if graph.relu[node] and low < 0.0 < high:
            blame = (max(-pull, 0.0) + 1e-6 * abs(pull) + 1e-12) * -low * high / (high - low)
            found.blame[node] = blame if blame > 0.0 else 0.0
    for i in range(graph.inputs):
        found.point[i] = min(max(lp.value[i], bounds.low[i]), bounds.high[i])
    gap, _ = hop(graph, bounds, scratch, top, found.point, margin)
    return bound, gap, margin - constant + allowance(graph, abs(margin) + abs(constant))


@entry
def _narrow(
    graph: Graph, bounds: Bounds, scratch: Scratch, nodes: Ints, cut: Floats, limit: float
) -> bool:
    """Tighten ReLUs to the corner of the box that the cut leaves. True if that leaves no point."""
    for node in nodes:
        tighten(graph, bounds, scratch, node, cut, limit)
        if bounds.low[node] > bounds.high[node]:
            return True
    return False
