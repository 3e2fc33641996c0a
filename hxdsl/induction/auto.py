"""FOLD-SE with its guard and tail chosen on held-out rows."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hxdsl.arrays import Ints
from hxdsl.induction.determinants import is_identifier, is_truth_table, likely_determinants
from hxdsl.induction.fold import Recipe
from hxdsl.induction.literal_search import Criterion
from hxdsl.induction.problem import Problem
from hxdsl.induction.pruning import pruned
from hxdsl.induction.rules import Learned
from hxdsl.induction.settings import DEFAULT_RATIO, DEFAULT_TAIL
from hxdsl.induction.splits import folds

FOLDS = 5
ENOUGH_HELD_OUT = 2_000  # rows, past which further folds are left out
MOST_ROWS = 100_000  # on which settings are compared
STEP = 3  # between one tail and the next
LARGEST_TAIL = 0.1
MOST_SMALL_RULES = 50  # that could be worth their size, where many classes do not call for more
TEST_PRICE = 0.25  # the rows that a test must put right, as a share of the tail
# Twice the literals must buy this much accuracy, or, where errors are rare, this share of them.
# Many classes need many rules, so there size counts for less.
POINTS_PER_DOUBLING = {True: 0.01, False: 0.005}  # by whether there are two classes
ERRORS_PER_DOUBLING = 0.5


@dataclass(frozen=True, slots=True)
class Candidate:
    problem: Problem
    guard: Literal["published", "lift"]
    tail: float  # a share of the rows

    def least(self, rows: int) -> int:
        return max(1, round(self.tail * rows))

    def fit(self, rows: Ints) -> Learned:
        criterion = Criterion("gini", self.guard, negated_comparisons=True)
        least = self.least(len(rows))
        recipe = Recipe(criterion, DEFAULT_RATIO, least, persistent=True, centred=True)
        learned = self.problem.fit(rows, recipe)
        return pruned(learned, self.problem, rows, TEST_PRICE * (least - 1))


@dataclass(frozen=True, slots=True)
class Trial:
    candidate: Candidate
    error: float
    literals: float
    cost: float  # in doublings of size


def learn_automatically(problem: Problem) -> Learned:
    columns = [column for column in problem.features.columns if not is_identifier(column)]
    problem = problem.reading(columns) if columns else problem
    # A truth table leaves no unseen row to do well on, and a tiny one none to hold out.
    if is_truth_table(problem) or len(problem) < 2 * FOLDS:
        chosen = Candidate(problem, "lift", 0)
    else:
        chosen = _Validation(problem).choose(Candidate(problem, "lift", DEFAULT_TAIL))
    method = f"auto: {chosen.guard} guard, tail {chosen.least(len(problem))}"
    return replace(chosen.fit(np.arange(len(problem))), method=method)


class _Validation:
    def __init__(self, problem: Problem) -> None:
        splits = folds(problem.classes, FOLDS, MOST_ROWS)
        self._splits = splits[: math.ceil(ENOUGH_HELD_OUT / len(splits[0][1]))]
        self._training_rows = len(splits[0][0])

    def choose(self, start: Candidate) -> Candidate:
        best = self._walk(start)
        if start.problem.binary:  # with many classes, the published guard refuses useful tests
            best = min(self._walk(replace(start, guard="published")), best, key=_cost)
        # Greedy growth strays into idle columns when no single test says much, as with a sum.
        if columns := likely_determinants(start.problem, best.error):
            narrowed = replace(start, problem=start.problem.reading(columns))
            best = min(best, self._walk(narrowed), key=_cost)
        return best.candidate

    def _walk(self, start: Candidate) -> Trial:
        """Shrink the tail while that pays. If it never does, grow it."""
        best = last = first = self._try(start)
        while last.candidate.least(self._training_rows) > 1:
            last = self._try(replace(start, tail=last.candidate.tail / STEP))
            if last.cost < best.cost or (last.cost == best.cost and not last.error):
                best = last
            elif last.literals > 2 * best.literals or _only_noise_is_left(last, best):
                break
        if best.cost < first.cost:
            return best
        last = first
        while last.cost <= best.cost and last.candidate.tail * STEP < LARGEST_TAIL:
            last = self._try(replace(start, tail=last.candidate.tail * STEP))
            best = min(last, best, key=_cost) if last.error else min(best, last, key=_cost)
        return best

    def _try(self, candidate: Candidate) -> Trial:
        errors = held_out = literals = 0
        for training, held in self._splits:
            learned = candidate.fit(training)
            errors += candidate.problem.errors(learned, held)
            held_out += len(held)
            literals += len(learned.tests)
        error, size = errors / held_out, literals / len(self._splits)
        points = POINTS_PER_DOUBLING[candidate.problem.binary]
        cost = error / points + math.log(errors + 1) / ERRORS_PER_DOUBLING
        return Trial(candidate, error, size, cost + math.log2(size + 1))


def _only_noise_is_left(last: Trial, best: Trial) -> bool:
    """Two smaller tails gained nothing, and the errors are too many for yet smaller rules."""
    tail = last.candidate.tail
    idle = 2 * STEP * tail < best.candidate.tail
    return last.candidate.problem.binary and idle and last.error > MOST_SMALL_RULES * tail


def _cost(trial: Trial) -> float:
    return trial.cost
