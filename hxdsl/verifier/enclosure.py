"""Bounds on every node of a graph, for one box after another."""

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.verifier.bounds import Bounds, propagate
from hxdsl.verifier.budget import SLICE
from hxdsl.verifier.graph import Graph
from hxdsl.verifier.passes import Scratch
from hxdsl.verifier.query import Stop


class Enclosure:
    def __init__(self, graph: Graph, scratch: Scratch, stop: Stop) -> None:
        self._graph, self._scratch, self._stop = graph, scratch, stop
        self._bounds = Bounds(*np.zeros((3, len(graph.bias))))
        self._stale = np.ones(len(graph.bias), np.bool_)

    def of(self, low: Floats, high: Floats, work: float) -> Bounds | None:
        """Good until the next call, which keeps all that its change of box cannot reach.

        Once `work` is spent, the nodes left get plain intervals. None if the stop comes first.
        """
        bounds, stale, counter = self._bounds, self._stale, self._scratch.work
        node = self._graph.inputs
        stale[:node] |= (low != bounds.low[:node]) | (high != bounds.high[:node])
        bounds.low[:node], bounds.high[:node] = low, high
        while True:
            pause, thorough = counter[0] + SLICE, bool(counter[0] < work)
            node = propagate(self._graph, bounds, self._scratch, stale, node, pause, thorough)
            if node == len(stale):
                stale[:] &= not thorough  # a later call may have the work to do better
                return bounds
            if self._stop.due():
                return None
