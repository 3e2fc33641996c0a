"""Loading the kernels ahead of time, so that no explanation's clock or timeout pays for Numba."""

from functools import cache

import numpy as np

from hxdsl.network.layers import Dense, Network, Relu
from hxdsl.verifier.ascent import ascend
from hxdsl.verifier.bounds import Bounds, allowance, lower_bound, narrow
from hxdsl.verifier.graph import lower
from hxdsl.verifier.passes import Scratch
from hxdsl.verifier.query import Region
from hxdsl.verifier.reasons import keeping, sufficient_features
from hxdsl.verifier.simplex import Tableau
from hxdsl.verifier.tolls import share_out


@cache
def warm_up() -> None:
    """Explain a toy that intervals cannot prove, then call the kernels that it does not reach."""
    hidden = Dense(np.ones((2, 1)), np.zeros(2))
    last = Dense(np.array([[1.0, -1.0], [0.0, 0.0]]), np.array([0.9, 0.0]))
    network = Network(1, (hidden, Relu(), last))
    region = Region.around(network, np.zeros(1), 1.0, (-1.0, 1.0), (1, 1, 1), [2], 0.0)
    sufficient_features(region, [[0]], order="raster")
    graph = lower(network, keeping(region, ((0,),)).threats)
    state = graph, Bounds(*np.zeros((3, len(graph.bias)))), Scratch.of(graph)
    top, cut = int(graph.gaps[0]), np.zeros(1)
    ascend(*state, Tableau.of(graph), top, 0.0)
    narrow(*state, graph.relu.nonzero()[0], cut, 0.0)
    share_out(graph, state[1].low, state[1].high)
    lower_bound(*state, top, 1.0, cut, allowance(top, 0.0))
