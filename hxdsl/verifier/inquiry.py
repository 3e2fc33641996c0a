"""One query put to one engine, under a budget, with every refutation replayed."""

from functools import cached_property
from types import TracebackType

import numpy as np

from hxdsl.arrays import Bools
from hxdsl.verifier.budget import SLICE, Budget
from hxdsl.verifier.graph import lower
from hxdsl.verifier.prover import BuiltinProver
from hxdsl.verifier.query import Answer, Engine, Prover, Query, Verdict
from hxdsl.verifier.scout import Scout

BRIEF = 1 / 30  # of the effort of a check

# Weights may be large enough to overflow. That ends in "unknown", and needs no warning.
overflow_expected = np.errstate(all="ignore")


class Inquiry:
    def __init__(self, query: Query, engine: Engine | None, budget: Budget) -> None:
        self.query, self.budget = query, budget
        self._graph = lower(query.region.network, query.threats)
        self._prover: Prover = (
            engine(query, budget.stop) if engine else BuiltinProver(query, budget.stop, self._graph)
        )

    def __enter__(self) -> "Inquiry":
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._prover.close()

    @cached_property
    def scout(self) -> Scout:
        return Scout(self.query, self._graph, self.budget)

    def check(self, free: Bools, *, briefly: bool = False) -> Answer:
        budget = self.budget
        work = max(BRIEF * budget.effort, SLICE) if briefly else budget.effort
        answer = self._prover.check(free, work)
        budget.left -= answer.work
        if answer.verdict is Verdict.PROVED:
            return answer
        if answer.point is not None:
            point = np.clip(answer.point, *self.query.region.box(free))
            if self.query.replay(point).min() <= self.query.margin:
                return Answer(Verdict.REFUTED, point)
        return Answer(Verdict.UNKNOWN)
