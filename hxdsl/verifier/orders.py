"""The order in which features are tried."""

from typing import Literal, TypeAlias

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.verifier.query import Region
from hxdsl.verifier.scout import Scout

Order: TypeAlias = Literal["auto", "paper", "raster"]

ROUNDS = 4
MEMORY = 0.3  # the share of the last costs that stays in the next
TIGHT = 0.7
LIMITS = 10
RIVALS = 8
PLAYS = 10


def paper_order(region: Region) -> Ints:
    """Dark features far from the centre first."""
    height, width, _ = region.shape
    rows, columns = np.arange(height) - (height - 1) / 2, np.arange(width) - (width - 1) / 2
    distance = np.sqrt(rows[:, None] ** 2 + columns**2).ravel()
    brightness = region.point.reshape(region.features, -1).max(1)
    return np.argsort(brightness - distance / (distance[0] or 1.0), kind="stable")


class Ranking:
    """The `auto` order: cheapest first, by what a feature costs at the boxes where deletion ends.

    There each tight gap is nearly linear in the features freed, which makes a knapsack.
    """

    def __init__(self, scout: Scout) -> None:
        self._scout = scout
        self._costs = np.zeros(len(scout.free))
        self._limits = np.zeros((0, len(scout.free)))  # the shares of gaps met so far, newest first

    def rehearse(self, last: Ints, reserve: float) -> Ints:
        """Rank and guess, again while that frees more. Leaves the scout at the best order's end."""
        scout = self._scout
        self._leap(last, scout.free.sum())
        best, most = None, scout.free.copy()
        for _ in range(ROUNDS):
            self._limits = np.concatenate([self._shares(), self._limits])[:LIMITS]
            self._costs = MEMORY * self._costs + _blend(self._limits)
            order = self._costs.argsort(kind="stable")
            count = int(_fitting(self._limits[:, order]).min())
            scout.advance(order, self._leap(order, count), len(order), hasty=True)
            if not scout.enter(scout.free):
                scout.advance(order, self._leap(order, scout.free.sum()), len(order), hasty=True)
            if best is not None and scout.free.sum() <= most.sum():
                if scout.enter(most):
                    break
                self._leap(best, most.sum())
                best = None
                continue
            best, most = order, scout.free.copy()
            if most.all() or scout.budget.left < reserve or scout.budget.over():
                break
        return order if best is None else best

    def _shares(self) -> Floats:
        """(suspects, features): the share of each tight gap that a feature uses up."""
        scout = self._scout
        damages = scout.damages()
        room = scout.suspects.gaps - scout.query.margin + damages @ scout.free
        shares: Floats = np.fmin(damages / np.maximum(room, 1e-9)[:, None], 1e9)
        loads = shares @ scout.free if scout.free.any() else shares.sum(1)
        loads, tightest = np.unique(-loads, return_index=True)  # suspects often coincide
        tight: Floats = shares[tightest[~(loads > TIGHT * loads[0])][:RIVALS]]
        return tight

    def _leap(self, order: Ints, count: int) -> int:
        """Free the first `count` features at once, or as many of them as admit no witness."""
        scout, least_retreat = self._scout, 1
        while True:
            free = np.zeros_like(scout.free)
            free[order[:count]] = True
            if scout.enter(free) or count == 0:
                return int(count)
            foreseen = int(_fitting(self._shares()[:, order]).min())
            count = max(min(foreseen, count - least_retreat), count // 2)
            least_retreat *= 2


def _fitting(shares: Floats) -> Ints:
    """For each gap, how many features it has room for, from the first on."""
    return np.asarray((shares.cumsum(1) < 1.0).sum(1))


def _blend(shares: Floats) -> Floats:
    """One cost for each feature. Each play adds weight to the gap that the cheapest tax most."""
    costs: Floats = shares.max(0) / 2
    if len(shares) > 1:
        count = min(int(_fitting(shares[:, costs.argsort()]).min()), len(costs) - 1)
        for _ in range(PLAYS):
            cheapest = costs <= np.partition(costs, count)[count]
            costs += shares[(shares @ cheapest.astype(np.float64)).argmax()]
    return costs / (costs.sum() or 1.0)
