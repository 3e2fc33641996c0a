"""Counterexamples near an instance, by evaluating the circuit: far quicker than by a solver."""

from collections.abc import Sequence

import numpy as np

from hxdsl.explain.claims import Goal
from hxdsl.explain.symbolic.sat import Effort

SINGLE_STEPS, PAIR_STEPS = 2_000_000_000, 20_000_000  # of evaluation
LONGEST_PREFIX = 1_000


def small_corrections(goal: Goal, labels: Sequence[int]) -> list[frozenset[int]]:
    """The variables, then the pairs of others, whose change can break the claim.

    Either kind is left out if there are too many to try.
    """
    changes = [(v, x) for v in goal.variables for x in goal.choices[v] if x != labels[v]]
    if not 0 < len(changes) * goal.trial_steps <= SINGLE_STEPS:
        return []
    variables, targets = np.array(changes).T
    breaks = goal.breaks_after(labels, variables[:, None], targets[:, None])
    needed = dict.fromkeys(variables[breaks].tolist())
    found = [frozenset([variable]) for variable in needed]
    rest = np.array([at for at, (variable, _) in enumerate(changes) if variable not in needed])
    if 0 < len(rest) ** 2 // 2 * goal.trial_steps <= PAIR_STEPS:
        pairs = rest[np.argwhere(variables[rest, None] < variables[rest])]
        breaking = variables[pairs[goal.breaks_after(labels, variables[pairs], targets[pairs])]]
        found += dict.fromkeys(map(frozenset, breaking.tolist()))
    return found


def take_back(
    goal: Goal, labels: Sequence[int], counterexample: Sequence[int], effort: Effort
) -> frozenset[int]:
    """The variables that still differ once no single one can return to its label."""
    present, nearest = np.array(labels), np.array(counterexample)
    while True:
        changed = np.flatnonzero(nearest != present)[:, None]
        effort.spend(1_000 + (64 + len(changed)) * goal.trial_steps // 50)
        idle = changed[goal.breaks_after(nearest, changed, present[changed]), 0]
        if not len(idle):
            return frozenset(changed[:, 0].tolist())
        idle = idle[:LONGEST_PREFIX]
        prefixes = np.where(np.tri(len(idle), dtype=np.bool_), idle, idle[0])
        longest = np.flatnonzero(goal.breaks_after(nearest, prefixes, present[prefixes]))[-1]
        nearest[prefixes[longest]] = present[prefixes[longest]]
