"""One query put to one engine, under a budget, with every refutation replayed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from types import TracebackType

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.verifier.budget import SLICE, Budget
from hxdsl.verifier.concession import Concession
from hxdsl.verifier.graph import lower
from hxdsl.verifier.necessity import necessary
from hxdsl.verifier.prover import BuiltinProver
from hxdsl.verifier.query import Answer, Engine, Prover, Query, Verdict
from hxdsl.verifier.scout import Scout

BRIEF = 1 / 30  # of the effort of a check
MANY_SIGNS = 200
EARLY = 1 / 4  # of the budget
FEW = 3  # features, each worth an equal share of the gap
FEWEST_PASSES = 2500  # that a concession gets, if the budget allows

# Weights may be large enough to overflow. That ends in "unknown", and needs no warning.
overflow_expected = np.errstate(all="ignore")


class Inquiry:
    def __init__(self, query: Query, engine: Engine | None, budget: Budget) -> None:
        self.query, self.engine, self.budget = query, engine, budget
        self._whole = budget.left
        self._graph = lower(query.region.network, query.threats)
        self._builtin: BuiltinProver | None = None  # if it is the engine
        self._prover: Prover
        if engine:
            self._prover = engine(query, budget.stop)
        else:
            self._prover = self._builtin = BuiltinProver(query, budget.stop, self._graph)

    def __enter__(self) -> "Inquiry":
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._prover.close()

    @cached_property
    def scout(self) -> Scout:
        return Scout(self.query, self._graph, self.budget)

    def check(self, free: Bools, *, briefly: bool = False, most: float = np.inf) -> Answer:
        budget = self.budget
        work = max(min(BRIEF * budget.effort if briefly else budget.effort, most), SLICE)
        answer = self._prover.check(free, work)
        budget.left -= answer.work
        if answer.verdict is Verdict.PROVED:
            return answer
        if answer.point is not None:
            point = np.clip(answer.point, *self.query.region.box(free))
            if self.query.replay(point).min() <= self.query.margin:
                return Answer(Verdict.REFUTED, point)
        return Answer(Verdict.UNKNOWN, too_hard=answer.too_hard and self._builtin is not None)

    def worth_trying(self, free: Bools) -> float:
        """The work that a box is still worth before a concession. With many signs open, a search
        that has not ended early seldom ends at all."""
        if self._builtin is None or self._graph.relu.sum() <= MANY_SIGNS:
            return np.inf
        if self.is_vast(free):
            return 0.0
        with self._charging(self._builtin):
            root = self._builtin.enclose(free, self.budget.effort / 2)
        if root is None or self._builtin.brancher.open_signs(root) <= MANY_SIGNS:
            return np.inf
        return max(self.budget.left - (1.0 - EARLY) * self._whole, 0.0)

    def is_vast(self, free: Bools) -> bool:
        """Whether so many signs are open in a box that no proof will get within a few features."""
        if self._builtin is None or self._builtin.brancher.always_fits_simplex:
            return False
        threat = self.scout.gap_node(int(self.scout.suspects.gaps.argmin()))
        worth = float(self.query.replay(self.query.region.point).min() / max(free.sum(), 1))
        with self._charging(self._builtin):
            return self._builtin.lasting_looseness(free, threat, self.budget.effort) > FEW * worth

    def concede(self, wanted: Bools, firm: Bools, order: Ints | None, share: float) -> Bools:
        """Proved free features from `firm` up to `wanted`, for about a `share` of the whole budget.

        It is granted even if failed checks have spent the budget, as they have freed nothing.
        """
        assert self._builtin is not None
        ample = min(FEWEST_PASSES * self._graph.cost, self.budget.effort)
        work = max(share * self._whole, ample)
        with self._charging(self._builtin):
            return Concession(self._builtin, firm, order, work).within(wanted)

    def necessary(self, free: Bools, work: float) -> Bools:
        """Some of the `free` features without which, one at a time, the query is proved."""
        if self._builtin is None:
            return np.zeros_like(free)
        with self._charging(self._builtin):
            return necessary(self._builtin, free, min(work, self.budget.effort))

    @contextmanager
    def _charging(self, prover: BuiltinProver) -> Iterator[None]:
        start = prover.brancher.spent
        yield
        self.budget.left -= prover.brancher.spent - start
