"""Counterexamples near an instance, by evaluating the circuit: far quicker than by a solver."""

from collections.abc import Collection, Sequence

import numpy as np

from hxdsl.circuit.passes import LANES
from hxdsl.explain.symbolic.goal import Goal, Variables
from hxdsl.explain.symbolic.sat import Effort

SINGLE_STEPS, PAIR_STEPS = 2_000_000_000, 20_000_000  # of evaluation
STEPS_PER_WORK = 50


def breaking_alone(goal: Goal, labels: Sequence[int]) -> dict[int, set[int]] | None:
    """The labels that break the claim with no other change; None if there are too many to try."""
    changes = goal.changes(labels, goal.variables)
    if len(changes) * goal.trial_steps > SINGLE_STEPS:
        return None
    return goal.breaking_changes(labels, changes)


def breaking_pairs(goal: Goal, labels: Sequence[int], among: Collection[int]) -> list[Variables]:
    """The pairs of variables whose change can break the claim; none if there are too many."""
    count = sum(len(goal.choices[variable]) - 1 for variable in among)
    if len(among) < 2 or count**2 // 2 * (goal.trial_steps + 10 * len(among)) > PAIR_STEPS:
        return []
    variables, targets = goal.changes(labels, among).T
    pairs = np.argwhere(variables[:, None] < variables)
    breaking = variables[pairs[goal.breaks_after(labels, variables[pairs], targets[pairs])]]
    return list(dict.fromkeys(map(frozenset, breaking.tolist())))


def also_needed(goal: Goal, near: Sequence[int], reason: Variables, effort: Effort) -> Variables:
    """The variables whose change breaks the claim at `near`, where the reason has its labels."""
    changes = goal.changes(near, reason)
    effort.spend(1_000 + (LANES + len(changes)) * goal.trial_steps // STEPS_PER_WORK)
    return frozenset(goal.breaking_changes(near, changes))


def take_back(
    goal: Goal, labels: Sequence[int], counterexample: Sequence[int], effort: Effort
) -> Variables:
    """The variables that still differ once no single one can return to its label."""
    present, nearest = np.array(labels), np.array(counterexample)
    while True:
        changed = np.flatnonzero(nearest != present)[:, None]
        trials = 2 * LANES + len(changed)
        effort.spend(1_000 + len(labels) + trials * goal.trial_steps // STEPS_PER_WORK)
        idle = changed[goal.breaks_after(nearest, changed, present[changed]), 0]
        if not len(idle):
            return frozenset(changed[:, 0].tolist())
        count = min(LANES, len(idle))
        lasts = np.arange(count) * (len(idle) - 1) // max(1, count - 1)
        prefixes = np.where(np.arange(len(idle)) <= lasts[:, None], idle, idle[0])
        longest = np.flatnonzero(goal.breaks_after(nearest, prefixes, present[prefixes]))[-1]
        nearest[prefixes[longest]] = present[prefixes[longest]]
