"""What each free feature costs a bound. It only steers."""

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.verifier.branching import Branch, Brancher
from hxdsl.verifier.graph import Graph
from hxdsl.verifier.passes import entry
from hxdsl.verifier.query import Region


def gains(brancher: Brancher, branch: Branch, region: Region, fall: float) -> Floats:
    """By feature: about how much fixing it would add to the bound last found for a branch.

    That bound is `fall` below the gap at the input. Its slope explains a part of that. The rest is
    the toll of loose ReLUs and maxima, and is owed to the features that make them loose.
    """
    graph, found, (low, high, _) = brancher.graph, brancher.found, branch.bounds
    direct = brancher.rises(branch, region.point)
    floor = np.where(graph.relu, 0.0, -np.inf)
    spans = np.maximum(high, floor) - np.maximum(low, floor)
    flat = brancher.scratch.crest >= high  # bounded by a constant
    tolls = found.blame + flat * np.maximum(-found.pull, 0.0) * spans / 2
    share_out(graph, spans, tolls)
    tolls = tolls[: graph.inputs]
    total = direct + max(fall - direct.sum(), 0.0) * tolls / (tolls.sum() or 1.0)
    return np.asarray(np.nan_to_num(total).reshape(region.features, -1).sum(1))


@entry
def share_out(graph: Graph, spans: Floats, tolls: Floats) -> None:
    """Hand each node's toll down to its sources, in proportion to how far they can move it."""
    for node in range(len(graph.bias) - 1, graph.inputs - 1, -1):
        if not tolls[node] > 0.0:
            continue
        start, end = graph.starts[node], graph.starts[node + 1]
        weights, columns = graph.weights[start:end], graph.columns[start:end]
        total = 0.0
        for i in range(len(columns)):
            total += abs(weights[i]) * spans[columns[i]]
        if total > 0.0:
            for i in range(len(columns)):
                tolls[columns[i]] += tolls[node] / total * abs(weights[i]) * spans[columns[i]]
