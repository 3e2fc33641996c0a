"""Smallest reasons and changes by dynamic programming on the diagram of the broken claim.

Rules that count give small diagrams, and are just those on which hitting sets blow up.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from hxdsl.circuit.diagram import Diagram
from hxdsl.explain.symbolic.costs import Costs
from hxdsl.explain.symbolic.goal import Labels, Variables
from hxdsl.explain.symbolic.oracle import Oracle
from hxdsl.explain.symbolic.sat import Spent

if TYPE_CHECKING:
    from hxdsl.circuit.diagram_forest import Forest

# The edge that says when the variables still to come can break the claim, and the inputs
# already paid for that have heads among them.
State = tuple[int, frozenset[int]]
Chain: TypeAlias = "tuple[int, Chain] | None"  # variables, the latest first
Ways = dict[State, tuple[int, Chain]]  # the least cost, and the variables fixed for it


def cheapest_reason(
    forest: "Forest", oracle: Oracle, costs: Costs, ceiling: int
) -> Variables | None:
    """The cheapest variables to fix so that no path leads to true, if they cost under `ceiling`."""
    labels, doomed = oracle.labels, forest.evaluator(oracle.labels)
    last_heads = {costs.inputs[v]: v for v in reversed(forest.order) if v in oracle.keeps}
    states: Ways = {(forest.edge(oracle.goal.breaks), frozenset()): (0, None)}
    for level, variable in reversed(list(enumerate(forest.order))):
        if not states:
            return None
        branches = forest.branches(np.array([edge for edge, _ in states], np.int32), level)
        before, freed = forest.steps, forest.any_of(branches)
        if freed is None:
            raise Spent
        oracle.effort.spend(300 + 20 * len(states) + (forest.steps - before) // 2)
        index = costs.inputs[variable]
        owed = frozenset(() if last_heads.get(index) == variable else [index])
        following: Ways = {}
        pairs = zip(freed.tolist(), branches[:, labels[variable]].tolist(), strict=True)
        for ((_, paid), (cost, chain)), (free, fixed) in zip(states.items(), pairs, strict=True):
            state = free, (paid if owed or not paid else paid - {index})
            if cost < following.get(state, (ceiling,))[0] and not doomed(free):
                following[state] = cost, chain
            if fixed != free:
                cost += costs.of_head + costs.of_input[index] * (index not in paid)
                state = fixed, state[1] | owed
                if cost < following.get(state, (ceiling,))[0]:
                    following[state] = cost, (variable, chain)
        states = following
    best = min(states.values(), key=lambda way: way[0], default=None)
    return None if best is None else frozenset(_unchained(best[1]))


def _unchained(chain: Chain) -> Iterator[int]:
    while chain:
        variable, chain = chain
        yield variable


def nearest_labeling(
    diagram: Diagram, labels: Labels, forbidden: Iterable[tuple[int, int]]
) -> list[int] | None:
    """Labels that lead to true with the fewest changes, and none of the forbidden ones."""
    prices = [1.0 * (np.arange(size) != at) for size, at in zip(diagram.sizes, labels, strict=True)]
    for variable, label in forbidden:
        prices[variable][label] = np.inf
    distances, choices = np.zeros(diagram.nodes), np.zeros(diagram.nodes, dtype=np.int64)
    distances[0] = np.inf
    for level, variable in enumerate(diagram.order):
        first, end = diagram.level_starts[level : level + 2]
        ways = distances[diagram.level(level)] + prices[variable]
        distances[first:end], choices[first:end] = ways.min(axis=1), ways.argmin(axis=1)
    node, nearest = int(diagram.roots[0]), list(labels)
    if distances[node] == np.inf:
        return None
    while node > 1:
        nearest[diagram.variables[node]] = int(choices[node])
        node = diagram.children[diagram.starts[node] + choices[node]]
    return nearest
