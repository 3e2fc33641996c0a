"""Chooses the guard and the tail on held-out rows."""

import numpy as np

from hxdsl.induction.fold import Recipe
from hxdsl.induction.literal_search import Criterion
from hxdsl.induction.problem import Problem
from hxdsl.induction.rules import Learned


def learn_automatically(problem: Problem, ratio: float) -> Learned:
    recipe = Recipe(Criterion("gini", "lift", True), ratio, 0.005 * len(problem), True)
    return problem.fit(np.arange(len(problem)), recipe)
