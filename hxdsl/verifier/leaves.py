"""HiGHS, for a branch that stays open though the sign of every ReLU is known. It proves nothing."""

from collections.abc import Iterator

import highspy
import numpy as np

from hxdsl.arrays import Floats
from hxdsl.verifier.bounds import TINY, Bounds
from hxdsl.verifier.graph import Graph

MAX_PIVOTS = 20_000
MAX_WORK = 5e8  # pivots times weights, since nothing stops it in between
RAY_LENGTHS = (1e2, 1e5, 1e8)


def solutions(graph: Graph, bounds: Bounds, top: int) -> Iterator[tuple[Floats, Floats]]:
    """Pairs of a point and a multiplier for each node's sum, to be replayed and checked."""
    scale = np.maximum(np.maximum(-bounds.low, bounds.high), TINY)
    highs = _program(graph, bounds, top, scale)
    highs.run()
    solution = highs.getSolution()
    point = np.array(solution.col_value[: graph.inputs]) * scale[: graph.inputs]
    if highs.getModelStatus() == highspy.HighsModelStatus.kOptimal:
        duals = [np.array(solution.row_dual)]
    else:  # far enough along a ray, any bound is reached; its sign is not documented
        point = bounds.low[: graph.inputs]
        _, found, ray = highs.getDualRay()
        duals = [sign * length * ray for length in RAY_LENGTHS for sign in (1, -1) if found]
    for dual in duals:
        yield point, np.concatenate([np.zeros(graph.inputs), dual]) * scale[top] / scale


def _program(graph: Graph, bounds: Bounds, top: int, scale: Floats) -> highspy.Highs:
    """A variable for each node's sum, and an equation that defines it.

    Each is in units of its own range, as HiGHS drops small coefficients.
    """
    nodes, inputs = len(graph.bias), graph.inputs
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("presolve", "off")  # it would leave no ray
    highs.setOptionValue(
        "simplex_iteration_limit", int(min(MAX_PIVOTS, MAX_WORK / len(graph.weights)))
    )
    walled = graph.relu | (np.arange(nodes) < inputs)
    highs.addVars(
        nodes,
        np.where(walled, bounds.low / scale, -highspy.kHighsInf),
        np.where(walled, bounds.high / scale, highspy.kHighsInf),
    )
    highs.changeColCost(top, 1.0)
    rows = np.repeat(np.arange(nodes), np.diff(graph.starts))
    passes = (~graph.relu | (bounds.high > 0.0))[graph.columns]
    terms = -graph.weights * passes * scale[graph.columns] / scale[rows]
    own = np.arange(inputs, nodes)
    keys = np.concatenate([rows * nodes + graph.columns, own * (nodes + 1)])
    cells, where = np.unique(keys, return_inverse=True)  # a row may name a column twice
    values = np.bincount(where, np.concatenate([terms, np.ones(len(own))]))
    starts, constants = np.searchsorted(cells, own * nodes), (graph.bias / scale)[inputs:]
    highs.addRows(len(own), constants, constants, len(cells), starts, cells % nodes, values)
    return highs
