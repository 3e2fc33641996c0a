"""The first N, or all, minimal symbolic reasons."""

from collections.abc import Callable
from contextlib import suppress

from hxdsl.explain.result import Reasons
from hxdsl.explain.symbolic.goal import Variables
from hxdsl.explain.symbolic.reasons import ReasonSearch
from hxdsl.explain.symbolic.sat import Spent

IN_ORDER_WORK = 20_000_000
ANY_ORDER_WORK = 100_000_000
SURVEY_WORK = 5_000_000  # on reasons that will not be listed, to settle `in_none` and `complete`


def list_reasons(search: ReasonSearch, count: int | None) -> Reasons:
    """Takes over a search that has found its best reason. None asks for all."""
    listing = _Listing(search)

    def repeat(step: Callable[[], None], work: int, wanted: Callable[[], bool]) -> None:
        search.effort.left = work
        with suppress(Spent):
            while not listing.complete and wanted():
                step()

    def too_few() -> bool:
        return count is None or len(listing.found) < count

    repeat(listing.add_any, ANY_ORDER_WORK, too_few)
    if count is not None:
        repeat(listing.add_cheapest, IN_ORDER_WORK, lambda: not listing.has_cheapest(count))
    repeat(listing.add_any, SURVEY_WORK, lambda: listing.unseen() or len(listing.found) == count)
    return listing.result(count)


class _Listing:
    def __init__(self, search: ReasonSearch) -> None:
        self.search = search
        self.found: list[Variables] = []
        self.complete = False
        self._variables = search.oracle.goal.variables
        self._seen: set[int] = set()
        self._containing: dict[int, list[Variables]] = {v: [] for v in self._variables}
        self._in_every = self._necessary()
        if search.minimal:
            self._add(search.best)

    def add_cheapest(self) -> None:
        """No cheaper set suffices, so one that does is minimal."""
        candidate = self.search.cheapest_candidate()
        if candidate is None:
            self.complete = True
        elif self.search.complete(candidate) == candidate:
            self._add(candidate)

    def add_any(self) -> None:
        """Try a largest unexplored set, which is the likeliest to hold a reason (MARCO)."""
        search = self.search
        candidate = search.any_candidate()
        if candidate is None:
            self.complete = True
            return
        widest = set(candidate)
        for variable in self._variables:
            reasons = self._containing[variable]
            search.effort.spend(10 + len(reasons) // 2)
            widest.add(variable)
            if any(reason <= widest for reason in reasons):
                widest.remove(variable)
        if search.oracle.suffices(widest):
            *_, reason = search.shrinking(search.oracle.core())
            self._add(reason)
        else:
            self._seen |= search.note(search.oracle.correction())

    def has_cheapest(self, count: int) -> bool:
        """Whether that many are known to cost no more than any that is not found yet."""
        search = self.search
        search.effort.left -= 10 * len(self.found)
        floor = max(search.floor, search.candidate_floor)
        return sum(search.costs(reason) <= floor for reason in self.found) >= count

    def unseen(self) -> bool:
        """Whether some variable is in no reason or correction yet. One in either is in both."""
        return len(self._seen) < len(self._variables)

    def result(self, count: int | None) -> Reasons:
        search = self.search
        ranked = sorted(self.found, key=search.costs)
        listed = ranked[:count]
        goal, labels = search.oracle.goal, search.oracle.labels
        present = [v for v, label in enumerate(labels) if label in goal.choices[v]]
        settled = self.complete or not self.unseen()
        return Reasons(
            found=tuple(tuple(sorted(reason)) for reason in listed),
            complete=self.complete and len(listed) == len(ranked),
            in_order=self.complete or self.has_cheapest(len(listed)),
            in_every=self._in_every,
            in_none=tuple(v for v in present if v not in self._seen) if settled else None,
        )

    def _add(self, reason: Variables) -> None:
        self.found.append(reason)
        self._seen |= reason
        for variable in reason:
            self._containing[variable].append(reason)
        self.search.exclude(reason)

    def _necessary(self) -> tuple[int, ...] | None:
        """Those whose change alone can break the claim."""
        search, everything = self.search, set(self._variables)
        if search.oracle.barred is not None:
            return tuple(search.oracle.barred)
        search.effort.left = ANY_ORDER_WORK
        with suppress(Spent):
            best = sorted(search.best)
            return tuple(v for v in best if not search.oracle.suffices(everything - {v}))
        return None
