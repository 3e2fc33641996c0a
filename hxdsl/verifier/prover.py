"""The built-in engine: branch and bound on the signs of ReLUs."""

from typing import NamedTuple

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.verifier.ascent import ascend
from hxdsl.verifier.bounds import Bounds, bound_gap, narrow
from hxdsl.verifier.budget import CALL_COST, SLICE
from hxdsl.verifier.descent import hop
from hxdsl.verifier.enclosure import Enclosure
from hxdsl.verifier.graph import Graph, lower
from hxdsl.verifier.passes import Scratch, copy, entry
from hxdsl.verifier.query import Answer, Query, Stop, Verdict
from hxdsl.verifier.simplex import Tableau, minimise

MAX_SIMPLEX_RELUS = 600  # of unknown sign
MAX_NARROWED = 256
PROGRESS = 0.75  # a branch is bounded again while its shortfall shrinks to this share
STATS = {"rounds": 0}


class _Branch(NamedTuple):
    low: Floats
    high: Floats
    hint: Floats  # by node: its sum at the last relaxation's lowest point


class _Findings(NamedTuple):
    cut: Floats  # by input: the slope of the gap's linear lower bound
    point: Floats  # by input: the best try at a witness
    blame: Floats  # by node: how much of the bound's looseness is owed to it


class BuiltinProver:
    def __init__(self, query: Query, stop: Stop, graph: Graph | None = None) -> None:
        self._query, self._stop = query, stop
        self._graph = graph = graph or lower(query.region.network, query.threats)
        self._scratch, self._lp = Scratch.of(graph), Tableau.of(graph)
        self._enclosure = Enclosure(graph, self._scratch, stop)
        self._found = _Findings(*map(np.zeros, (graph.inputs, graph.inputs, len(graph.bias))))
        self._relus = graph.relu.nonzero()[0]
        self._safe: dict[int, Bools] = {}  # by threat: the last free features proved
        self._threats: list[int] = graph.gaps.tolist()  # the latest to give trouble comes first

    def check(self, free: Bools, work: float) -> Answer:
        self._scratch.work[0] = 0.0
        root = self._enclosure.of(*self._query.region.box(free), work)
        verdict = Verdict.UNKNOWN if root is None else self._decide(root, free, work)
        point = self._found.point.copy() if verdict is Verdict.REFUTED else None
        return Answer(verdict, point, float(self._scratch.work[0]))

    def close(self) -> None:
        pass

    def _decide(self, root: Bounds, free: Bools, work: float) -> Verdict:
        for threat in self._threats:
            inside_proved = threat in self._safe and not (free > self._safe[threat]).any()
            if inside_proved or root.low[threat] > self._query.margin:
                continue
            verdict = self._search(root, threat, work)
            if verdict is not Verdict.PROVED:
                self._threats.remove(threat)
                self._threats.insert(0, threat)
                return verdict
            self._safe[threat] = free.copy()
        return Verdict.PROVED

    def _search(self, root: Bounds, threat: int, work: float) -> Verdict:
        """Depth first. The branches on the stack cover every point still under suspicion."""
        margin = self._query.margin
        stack = [_Branch(root.low.copy(), root.high.copy(), root.low + root.high)]
        verdict, shortfall = Verdict.PROVED, np.inf
        while stack:
            spent = self._scratch.work[0]
            if spent > work or (spent > SLICE and self._stop.due()):
                return Verdict.UNKNOWN
            bound, gap = self._round(stack[-1], root.size, threat)
            if bound > margin:
                stack.pop()
            elif gap <= margin:
                return Verdict.REFUTED
            elif margin - bound < PROGRESS * shortfall:
                shortfall = margin - bound
                continue
            elif halves := self._split(stack.pop()):
                stack += halves
            else:
                verdict = Verdict.UNKNOWN  # too near to call, but a witness may lie elsewhere
            shortfall = np.inf
        return verdict

    def _round(self, branch: _Branch, size: Floats, threat: int) -> tuple[float, float]:
        """A proved bound on a branch's gap, and the gap at a point. Then narrows the branch."""
        graph, scratch, lp, found = self._graph, self._scratch, self._lp, self._found
        margin, bounds = self._query.margin, Bounds(branch.low, branch.high, size)
        STATS["rounds"] += 1
        scratch.work[0] += CALL_COST
        scratch.z[:] = branch.hint
        exactly = self._fits_simplex(branch)
        if not exactly:
            ascend(graph, bounds, scratch, lp, threat)
        bound, gap, limit = _examine(
            graph, bounds, scratch, lp, found, branch.hint, threat, margin, exactly
        )
        if bound > margin or gap <= margin:
            return bound, gap
        emptied = narrow(graph, bounds, scratch, self._blamed(), found.cut, limit)
        return np.inf if emptied else bound, gap

    def _fits_simplex(self, branch: _Branch) -> bool:
        if len(self._relus) <= MAX_SIMPLEX_RELUS:
            return True
        unknown = (branch.low[self._relus] < 0.0) & (branch.high[self._relus] > 0.0)
        return np.count_nonzero(unknown) <= MAX_SIMPLEX_RELUS

    def _blamed(self) -> Ints:
        blame = self._found.blame
        nodes = blame.nonzero()[0]
        if len(nodes) > MAX_NARROWED:
            nodes = np.sort(nodes[np.argsort(-blame[nodes], kind="stable")[:MAX_NARROWED]])
        return nodes

    def _split(self, branch: _Branch) -> list[_Branch]:
        """The halves in which the most blamed ReLU is off and on, the likelier one last."""
        node = int(self._found.blame.argmax())
        if not self._found.blame[node] > 0.0:
            return []
        if not branch.low[node] < 0.0 < branch.high[node]:
            return [branch]  # narrowing has just settled it
        on = _Branch(branch.low.copy(), branch.high.copy(), branch.hint.copy())
        on.low[node] = branch.high[node] = 0.0
        return [branch, on] if branch.hint[node] > 0.0 else [on, branch]


@entry
def _examine(
    graph: Graph,
    bounds: Bounds,
    scratch: Scratch,
    lp: Tableau,
    found: _Findings,
    hint: Floats,
    top: int,
    margin: float,
    solve: bool,
) -> tuple[float, float, float]:
    """The relaxation's proved bound, the gap at `found.point`, and the limit of `found.cut`."""
    if solve:
        minimise(graph, bounds, scratch, lp, top, margin)
    bound, limit = bound_gap(graph, bounds, scratch, top, lp.extra, margin, found.cut)
    if bound > margin:
        return bound, np.inf, limit
    copy(scratch.z, hint)
    for node in range(graph.inputs, len(graph.bias)):
        low, high, pull = bounds.low[node], bounds.high[node], scratch.pull[node]
        found.blame[node] = 0.0
        if graph.relu[node] and low < 0.0 < high and bound > -np.inf:
            # A chord costs its height. Other ReLUs cost nothing now, so they only break ties.
            weight = max(-pull, 0.0) + 1e-6 * abs(pull) + 1e-12
            found.blame[node] = weight * -low * high / (high - low)
    for i in range(graph.inputs):
        found.point[i] = min(max(lp.value[i], bounds.low[i]), bounds.high[i])
    gap, _ = hop(graph, bounds, scratch, top, found.point, margin)
    return bound, gap, limit
