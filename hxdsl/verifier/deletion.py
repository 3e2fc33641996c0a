"""The deletion loop: free each feature in turn if the query stays proved.

A proof for a box holds for every box inside it. So the scout guesses its way through the order,
and the engine proves only the box that it ends on. A witness that the scout missed takes it back
to the feature that first let that witness in. The result is that of one proof for each feature.
"""

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.verifier.inquiry import Inquiry
from hxdsl.verifier.orders import Order, Ranking, paper_order
from hxdsl.verifier.query import Verdict

RANKINGS = 12


class Deletion:
    """Positions count along the order. All before `_settled` are final; up to `_cursor`, guesses."""

    def __init__(self, inquiry: Inquiry, order: Order) -> None:
        region = inquiry.query.region
        self._inquiry, self._scout = inquiry, inquiry.scout
        self._order = paper_order(region) if order == "paper" else np.arange(region.features)
        self._ranking = Ranking(self._scout) if order == "auto" else None
        self._rankings_left = RANKINGS
        self._settled = self._cursor = 0
        self._quota = region.features  # of features for one proof
        self._last_proof = 0.0  # its work
        self._too_many = 0  # how many more made a check unknown, if one did
        self.free: Bools = np.zeros(region.features, np.bool_)  # proved
        self.unknown: Bools = np.zeros(region.features, np.bool_)

    def run(self) -> None:
        if not self._rank():
            self._scout.enter(self.free)
        budget = self._inquiry.budget
        while self._settled < len(self._order) and not budget.over():
            if budget.effort < self._last_proof:  # a larger box will hardly be proved for less
                break
            self._guess()
            self._prove()
        if budget.stop.due():
            self._salvage()
        self.unknown[self._order[self._settled :]] = True

    def _rank(self) -> bool:
        """Choose the order anew, if it is ours to choose and every check so far was refuted."""
        if self._ranking is None or self._rankings_left == 0:
            return False
        self._rankings_left -= 1
        self._order = self._ranking.rehearse(self._order)
        self._cursor = len(self._order)
        return True

    def _guesses(self) -> Ints:
        tried = self._order[self._settled : self._cursor]
        return self._settled + self._scout.free[tried].nonzero()[0]

    def _guess(self) -> None:
        quota = self._quota - len(self._guesses())
        hasty = self._ranking is not None
        self._cursor = self._scout.advance(self._order, self._cursor, quota, hasty=hasty)

    def _prove(self) -> None:
        guesses = self._guesses()
        if len(guesses) == 0:
            self._settled = self._cursor
            return
        answer = self._inquiry.check(self._scout.free)
        if answer.verdict is not Verdict.REFUTED:
            self._rankings_left = 0
        if answer.verdict is Verdict.PROVED:
            self.free[:], self._settled = self._scout.free, self._cursor
            self._last_proof = answer.work
            self._too_many = max(self._too_many - len(guesses), 0)
            self._quota = (self._too_many + 1) // 2 or 2 * self._quota
        elif answer.point is not None:
            self._learn(answer.point, guesses)
        elif len(guesses) > 1:
            self._too_many, self._quota = len(guesses), len(guesses) // 2
            self._go_back(guesses[self._quota], guesses[self._quota])
        else:
            self.unknown[self._order[guesses[0]]] = True
            self._too_many, self._quota = 0, 1
            self._go_back(guesses[0], guesses[0] + 1)
            self._settled = self._cursor

    def _learn(self, witness: Floats, guesses: Ints) -> None:
        """Go back to the first guess that admits the witness, or a point that it leads to."""
        scout, margin = self._scout, self._inquiry.query.margin
        suspect = scout.learn(witness)
        if self._rank():
            return
        safe, unsafe, stride = -1, len(guesses) - 1, 1
        while unsafe - safe > 1:
            middle = max(unsafe - stride, (safe + unsafe) // 2)
            gap, point = scout.attack(suspect, witness, self._before(guesses[middle] + 1), margin)
            if gap <= margin:
                unsafe, witness, stride = middle, point, 4 * stride
            else:
                safe = middle
        self._go_back(guesses[unsafe], guesses[unsafe] + 1)

    def _before(self, position: int) -> Bools:
        free = self._scout.free.copy()
        free[self._order[position:]] = False
        return free

    def _go_back(self, position: int, cursor: int) -> None:
        self._scout.enter(self._before(position))
        self._cursor = int(cursor)

    def _salvage(self) -> None:
        """When time is up, keep as many guesses as the engine proves at no effort."""
        guesses = self._guesses()
        proved, failed = 0, len(guesses) + 1
        while failed - proved > 1:
            middle = (proved + failed) // 2
            free = self._before(guesses[middle - 1] + 1)
            if self._inquiry.check(free).verdict is Verdict.PROVED:
                proved, self.free, self._settled = middle, free, int(guesses[middle - 1]) + 1
            else:
                failed = middle
