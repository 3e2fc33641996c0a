"""Changes to the features of one input that make its network read other labels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from hxdsl.explain.case import Case
from hxdsl.explain.labeling import read_input
from hxdsl.verifier.budget import DEFAULT_WORK
from hxdsl.verifier.changes import reach
from hxdsl.verifier.query import Region, Stop
from hxdsl.verifier.results import Change as Move

Target = tuple[int | None, ...]  # a label for each head; None is any
Asked = dict[int, int]  # a label for each of the heads that matter, by variable
LEAST_SHARE = 1 / 500  # of the verifier's budget: a search can ask about hundreds of labels


class Mover:
    """Each method takes a labeling that breaks the claim, and leaves in it what is really read."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._known: dict[tuple[int, Target], Move] = {}
        self._share = 1 / 2  # halves with each unknown, as one hard question foretells more

    def any_move(self, index: int, labels: list[int]) -> tuple[Move, Asked]:
        """Whether the input reaches its new labels; and the labels that this was asked of."""
        case = self._case

        def ask(target: Target) -> Move:
            if (index, target) not in self._known:
                region, stop = case.region(index), case.clock.stop
                self._known[index, target] = self._ask(region, stop, target, shrink=False)
            return self._known[index, target]

        return self._move(index, labels, ask)

    def least_move(self, index: int, labels: list[int], stop: Stop) -> Move:
        """With no feature to spare. Another label is taken if a part of them reaches it."""
        case, region = self._case, self._case.region(index)
        move, _ = self._move(index, labels, partial(reach, region, engine=case.engine, stop=stop))
        variables = case.input(index).variables
        before = [case.labels[v] if v in variables else label for v, label in enumerate(labels)]
        for variable in variables:
            for label in case.goal.breaking_labels(before, variable):
                if move.minimal and len(move.features) > 1 and label != labels[variable]:
                    low, high = region.box(np.isin(range(region.features), move.features))
                    part = replace(region, low=low, high=high)
                    trial = [*before[:variable], label, *before[variable + 1 :]]
                    other, _ = self._move(index, trial, partial(self._ask, part, stop))
                    if other.minimal and 0 < len(other.features) < len(move.features):
                        move, labels[:] = other, trial
        return move

    def _ask(self, region: Region, stop: Stop, target: Target, shrink: bool = True) -> Move:
        work, engine = self._share * DEFAULT_WORK, self._case.engine
        move = reach(region, target, engine=engine, stop=stop, shrink=shrink, work=work)
        if move.reached is None:
            self._share = max(self._share / 2, LEAST_SHARE)
        return move

    def _move(
        self, index: int, labels: list[int], ask: Callable[[Target], Move]
    ) -> tuple[Move, Asked]:
        """Ask for the changed heads alone, then also for each that moved and spoiled it."""
        case, variables = self._case, self._case.input(index).variables
        matter = [variable for variable in variables if variable in case.goal.variables]
        asked = {v: labels[v] for v in matter if labels[v] != case.labels[v]}
        while (move := ask(tuple(map(asked.get, variables)))).reached:
            read = dict(zip(variables, read_input(case.bundle, index, move.point), strict=True))
            trial = [read.get(variable, label) for variable, label in enumerate(labels)]
            if case.goal.breaks_under(trial):
                labels[:] = trial
                break
            asked |= {v: labels[v] for v in matter if trial[v] != labels[v]}
        return move, asked
