"""From a table and the user's settings to rules."""

from dataclasses import replace

import numpy as np

from hxdsl.induction.auto import learn_automatically
from hxdsl.induction.fold import Recipe
from hxdsl.induction.literal_search import Criterion, LiteralSearch
from hxdsl.induction.problem import Problem
from hxdsl.induction.rules import Learned
from hxdsl.induction.settings import DEFAULT_RATIO, DEFAULT_TAIL, Settings
from hxdsl.reading.table import Column, Table

PUBLISHED = {
    "fold_rpp": (Criterion("information", "published", negated_comparisons=False), 0.0),
    "fold_se": (Criterion("gini", "published", negated_comparisons=True), DEFAULT_TAIL),
}


def learn(table: Table, settings: Settings) -> Learned:
    """Learn from every row. The same table and settings always give the same rules."""
    problem = Problem.of(table, settings)
    if settings.method == "auto":
        return learn_automatically(problem)
    ratio = DEFAULT_RATIO if settings.ratio is None else settings.ratio
    criterion, tail = PUBLISHED[settings.method]
    tail = tail if settings.tail is None else settings.tail
    recipe = Recipe(criterion, ratio, tail * len(table) if tail < 1 else tail)
    learned = problem.fit(np.arange(len(table)), recipe)
    return replace(learned, method=f"{settings.method}, ratio {ratio:g}, tail {tail:g}")


def load_kernels() -> None:
    """Do the start-up work of the first `learn` now, so that it can be timed apart."""
    column = Column("", False, np.empty(0), ("",), np.zeros(1, np.int32))
    LiteralSearch([column]).best(np.arange(1), np.arange(0), (), PUBLISHED["fold_se"][0])
