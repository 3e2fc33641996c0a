"""The built-in engine: branch and bound on the signs of ReLUs."""

from typing import NamedTuple

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.verifier.ascent import ascend
from hxdsl.verifier.bounds import Bounds, bound_gap, narrow
from hxdsl.verifier.budget import CALL_COST, SLICE, narrowed_at_once
from hxdsl.verifier.descent import hop
from hxdsl.verifier.enclosure import Enclosure
from hxdsl.verifier.graph import Graph, lower
from hxdsl.verifier.passes import Scratch, copy, entry
from hxdsl.verifier.query import Answer, Query, Stop, Verdict
from hxdsl.verifier.simplex import Tableau, minimise

MAX_SIMPLEX_RELUS = 600  # of unknown sign
MAX_DEPTH = 28
HIGHS_PASSES = 300  # what one call is charged
PROGRESS = 0.75  # a branch is bounded again while its shortfall shrinks to this share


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
        root = self._enclosure.of(*self._query.region.box(free), work / 2)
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
            elif len(stack) == 1 and self._is_hopeless(margin - bound):
                return Verdict.UNKNOWN
            elif halves := self._split(stack[-1]):
                stack[-1:] = halves
            else:
                leaf = self._finish(stack.pop(), root.size, threat)
                if leaf is Verdict.REFUTED:
                    return leaf
                if leaf is Verdict.UNKNOWN:  # too near to call, but a witness may lie elsewhere
                    verdict = leaf
            shortfall = np.inf
        return verdict

    def _round(self, branch: _Branch, size: Floats, threat: int) -> tuple[float, float]:
        """A proved bound on a branch's gap, and the gap at a point. Then narrows the branch."""
        graph, scratch, bounds = self._graph, self._scratch, Bounds(branch.low, branch.high, size)
        scratch.work[0] += CALL_COST
        scratch.z[:] = branch.hint
        by_simplex = self._fits_simplex(branch)
        if not by_simplex:
            ascend(graph, bounds, scratch, self._lp, threat)
        bound, gap, limit = self._examine(bounds, branch.hint, threat, by_simplex)
        if bound > self._query.margin or gap <= self._query.margin:
            return bound, gap
        emptied = narrow(graph, bounds, scratch, self._blamed(), self._found.cut, limit)
        return np.inf if emptied else bound, gap

    def _finish(self, leaf: _Branch, size: Floats, threat: int) -> Verdict:
        """With nothing left to split, check what HiGHS makes of the linear program."""
        if not np.isfinite(size).all():
            return Verdict.UNKNOWN
        from hxdsl.verifier.leaves import solutions

        graph, bounds = self._graph, Bounds(leaf.low, leaf.high, size)
        self._scratch.work[0] += HIGHS_PASSES * (graph.cost + CALL_COST)
        for point, multipliers in solutions(graph, bounds, threat):
            self._lp.value[: graph.inputs], self._lp.extra[:] = point, multipliers
            self._scratch.slope[:] = 0.0
            bound, gap, _ = self._examine(bounds, leaf.hint, threat, False)
            if bound > self._query.margin:
                return Verdict.PROVED
            if gap <= self._query.margin:
                return Verdict.REFUTED
        return Verdict.UNKNOWN

    def _examine(
        self, bounds: Bounds, hint: Floats, threat: int, solve: bool
    ) -> tuple[float, float, float]:
        state = self._scratch, self._lp, self._found
        return _examine(self._graph, bounds, *state, hint, threat, self._query.margin, solve)

    def _fits_simplex(self, branch: _Branch) -> bool:
        if len(self._relus) <= MAX_SIMPLEX_RELUS:
            return True
        unknown = (branch.low[self._relus] < 0.0) & (branch.high[self._relus] > 0.0)
        return int(unknown.sum()) <= MAX_SIMPLEX_RELUS

    def _blamed(self) -> Ints:
        blame, most = self._found.blame, narrowed_at_once(self._graph.cost)
        nodes = blame.nonzero()[0]
        if len(nodes) > most:
            nodes = np.sort(nodes[np.argsort(-blame[nodes], kind="stable")[:most]])
        return nodes

    def _is_hopeless(self, shortfall: float) -> bool:
        """Among many ReLUs, even the deepest tree that could be searched would not make it up."""
        blame = self._found.blame
        if np.count_nonzero(blame) <= 3 * MAX_DEPTH:
            return False
        return bool(np.sort(blame)[-MAX_DEPTH:].sum() < shortfall)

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
