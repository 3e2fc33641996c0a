"""The deletion loop: free each feature in turn if the query stays proved.

A proof for a box holds for every box inside it. So the scout guesses its way through the order,
and the engine proves only the box that it ends on. A witness that the scout missed takes it back
to the feature that first let that witness in. The result is that of one proof for each feature.
A box that is too hard ends the loop with a concession.
"""

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.verifier.budget import VAST_SHARE
from hxdsl.verifier.inquiry import Inquiry
from hxdsl.verifier.orders import Ranking
from hxdsl.verifier.query import Verdict

RANKINGS = 12
RESERVE = 0.8  # of the budget: no ranking starts once less is left
LAST_SHARE = 1 / 5  # of the budget, for proving most of a box that was too hard


class Deletion:
    """Positions count along the order. Those before `_settled` are final, then come guesses."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._scout = inquiry, inquiry.scout
        self.free: Bools = np.zeros(inquiry.query.region.features, np.bool_)  # proved
        self.unknown: Bools = np.zeros_like(self.free)  # kept for want of an answer
        self._last_proof = 0.0  # its work

    def run(self, order: Ints, ranking: Ranking | None = None, *, hasty: bool = False) -> None:
        """Try features that are still kept. A `ranking` may reorder them until the first proof."""
        self._order, self._ranking = order, ranking
        self._any_order = ranking is not None
        self._rankings_left = RANKINGS
        self._reserve = RESERVE * self._inquiry.budget.left
        self._settled = self._cursor = 0
        self._quota = len(order)  # of features for one proof
        self._too_many = 0  # how many more made a check unknown, if one did
        if not self._rank():
            self._scout.enter(self.free)
        budget = self._inquiry.budget
        # A larger box will hardly be proved for less than the last one.
        while self._settled < len(order) and budget.effort > self._last_proof and not budget.over():
            quota = self._quota - len(self._guesses())
            self._cursor = self._scout.advance(self._order, self._cursor, quota, hasty=hasty)
            self._prove()
        self._secure()
        self.unknown[self._order[self._settled :]] = True

    def _rank(self) -> bool:
        if self._ranking is None or self._rankings_left == 0:
            return False
        if self._inquiry.budget.left < self._reserve:
            return False
        self._rankings_left -= 1
        self._order = self._ranking.rehearse(self._order, self._reserve)
        self._cursor = len(self._order)
        return True

    def _guesses(self) -> Ints:
        tried = self._order[self._settled : self._cursor]
        return self._settled + self._scout.free[tried].nonzero()[0]

    def _prove(self) -> None:
        guesses = self._guesses()
        if len(guesses) == 0:
            self._settled = self._cursor
            return
        if not (worth := self._inquiry.worth_trying(self._scout.free)):
            self._concede(VAST_SHARE * (2 if self._scout.free.all() else 1))  # all would be minimal
            return
        answer = self._inquiry.check(self._scout.free, most=worth)
        if answer.point is not None:
            suspect = self._scout.learn(answer.point)
            if not self._rank():
                self._retreat(suspect, answer.point, guesses)
            return
        self._ranking = None
        if answer.verdict is Verdict.PROVED:
            self.free[:], self._settled = self._scout.free, self._cursor
            self._last_proof = answer.work
            self._too_many = max(self._too_many - len(guesses), 0)
            self._quota = (self._too_many + 1) // 2 or 2 * self._quota
        elif answer.too_hard:
            self._concede(LAST_SHARE if worth == np.inf else VAST_SHARE)
        elif not self._inquiry.budget.stop.due():
            self._ask_for_less()

    def _concede(self, share: float) -> None:
        """End with as many of the guesses as a `share` of the budget proves."""
        inquiry, wanted = self._inquiry, self._scout.free
        if inquiry.budget.stop.due():
            return
        free = inquiry.concede(wanted, self.free, None if self._any_order else self._order, share)
        if np.array_equal(free, wanted):
            self.free, self._settled, self._ranking = free, self._cursor, None
        elif (free > self.free).any() or not inquiry.budget.stop.due():
            self.free, self.unknown = free, ~free
            self._settled = self._cursor = len(self._order)

    def _ask_for_less(self) -> None:
        """After an unknown: halve the guesses, or give up on the only one."""
        if not self.free.any():  # before more work goes on checks that may all fail
            self._secure()
        guesses = self._guesses()
        if len(guesses) > 1:
            self._too_many, self._quota = len(guesses), len(guesses) // 2
            self._go_back(guesses[self._quota], guesses[self._quota])
        else:
            self.unknown[self._order[guesses[0]]] = True
            self._too_many, self._quota = 0, 1
            self._go_back(guesses[0], guesses[0] + 1)
            self._settled = self._cursor

    def _retreat(self, suspect: int, witness: Floats, guesses: Ints) -> None:
        """Go back to the first guess that admits the witness, or a point that it leads to."""
        scout, margin = self._scout, self._inquiry.query.margin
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

    def _secure(self) -> None:
        """Settle as many of the guesses, short of all, as the engine proves with little work."""
        guesses = self._guesses()
        proved, failed = 0, len(guesses)
        while failed - proved > 1:
            middle = (proved + failed) // 2
            free = self._before(guesses[middle - 1] + 1)
            if self._inquiry.check(free, briefly=True).verdict is Verdict.PROVED:
                proved, self.free, self._settled = middle, free, int(guesses[middle - 1]) + 1
            else:
                failed = middle
