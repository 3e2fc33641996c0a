"""Smallest reasons and changes by dynamic programming on the diagram of the broken claim.

Rules that count give small diagrams, and are just those on which hitting sets blow up.
"""

from collections.abc import Iterable

import numpy as np

from hxdsl.circuit.diagram import Diagram
from hxdsl.explain.labeling import Labels
from hxdsl.explain.symbolic.oracle import Costs, Variables
from hxdsl.explain.symbolic.sat import Effort

# The nodes that the free variables so far can lead to, and the inputs already paid for that
# have heads still to come.
State = tuple[frozenset[int], frozenset[int]]
Ways = dict[State, tuple[int, tuple[int, ...]]]  # the least cost, and the variables fixed for it


def cheapest_reason(
    diagram: Diagram, labels: Labels, costs: Costs, ceiling: int, effort: Effort
) -> Variables | None:
    """The cheapest variables to fix so that no path leads to true, if they cost under `ceiling`."""
    doomed = _doomed(diagram, labels)
    last_heads = {min(heads, key=diagram.order.index) for heads in costs.heads.values()}
    start: State = frozenset(diagram.roots.tolist()) - {0}, frozenset()
    states: Ways = {start: (0, ())}
    for level, variable in reversed(list(enumerate(diagram.order))):
        first, block = int(diagram.level_starts[level]), diagram.level(level).tolist()
        index = costs.inputs[variable]
        following: Ways = {}
        for (nodes, paid), (cost, fixed) in states.items():
            rows = [block[node - first] for node in nodes if node >= first]
            below = [node for node in nodes if node < first]
            effort.spend(30 + 2 * len(nodes) + len(rows) * diagram.sizes[variable])
            options = [(_alive(below, *rows), paid, cost, fixed)]
            if rows and variable in costs.heads.get(index, ()):
                price = costs.of_head + costs.of_input[index] * (index not in paid)
                reached = _alive(below, [row[labels[variable]] for row in rows])
                options.append((reached, paid | {index}, cost + price, (*fixed, variable)))
            for reached, owned, total, chosen in options:
                state = reached, owned - {index} if variable in last_heads else owned
                if total < following.get(state, (ceiling,))[0] and reached.isdisjoint(doomed):
                    following[state] = total, chosen
        states = following
    best = min(states.values(), default=None)
    return frozenset(best[1]) if best and best[0] < ceiling else None


def _alive(*groups: Iterable[int]) -> frozenset[int]:
    return frozenset().union(*groups) - {0}


def _doomed(diagram: Diagram, labels: Labels) -> set[int]:
    """Nodes that lead to true even if every variable below is fixed."""
    leads = np.zeros(diagram.nodes, dtype=np.bool_)
    leads[1] = True
    for level, variable in enumerate(diagram.order):
        first, end = diagram.level_starts[level : level + 2]
        leads[first:end] = leads[diagram.level(level)[:, labels[variable]]]
    return set(np.flatnonzero(leads).tolist())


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
