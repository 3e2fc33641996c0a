"""Why not: whether a labeling can be reached, and few features whose change is enough."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hxdsl.arrays import Bools, Floats
from hxdsl.verifier.budget import DEFAULT_WORK, SLICE, VAST_SHARE, Budget
from hxdsl.verifier.inquiry import Inquiry, overflow_expected
from hxdsl.verifier.query import Contest, Engine, Query, Region, Stop, Verdict
from hxdsl.verifier.results import Change
from hxdsl.verifier.scout import Scout

RANKINGS = 3
CLEAR = 1e-6
BULK = 8  # times the work on single features may go on one proof for all the features


@overflow_expected
def reach(
    region: Region,
    target: Sequence[int | None],
    *,
    engine: Engine | None = None,
    stop: Stop | None = None,
    shrink: bool = True,
    work: float = DEFAULT_WORK,
) -> Change:
    """Whether the heads read `target` (None: anything) at some point of the region.

    With `shrink`, that point moves a subset-minimal set of features.
    """

    def reads_target(point: Floats) -> bool:
        return all(
            t in (None, label) for t, label in zip(target, region.labels(point), strict=True)
        )

    if reads_target(region.point):
        return Change(True, region.point, (), minimal=True)
    budget = Budget.of(stop, work)
    if budget.over():
        return Change(None)
    threat = tuple(
        Contest(tuple(other for other in logits if other != logits[label]), logits[label])
        for logits, label in zip(region.head_logits(), target, strict=True)
        if label is not None and len(logits) > 1
    )
    with Inquiry(Query(region, (threat,), 0.0), engine, budget) as inquiry:
        everything = np.ones(region.features, np.bool_)
        reached, point = _seek(inquiry, region.point, everything, reads_target)
        if point is None:
            return Change(reached)
        minimal = False
        if shrink:
            point = fewer_moves(inquiry.scout, 0, point, reads_target)
            point, minimal = _fewest(inquiry, point, reads_target)
    return Change(True, point, tuple(region.moved(point).nonzero()[0].tolist()), minimal)


def _seek(
    inquiry: Inquiry, start: Floats, free: Bools, wanted: Callable[[Floats], bool]
) -> tuple[bool | None, Floats | None]:
    """Whether the box has a wanted point, and one that is as far from a tie as descent gets."""
    _, point = inquiry.scout.attack(0, start, free, -np.inf)
    if wanted(point):
        return True, point
    answer = inquiry.check(free)
    if answer.point is None:
        return False if answer.verdict is Verdict.PROVED else None, None
    for point in (inquiry.scout.attack(0, answer.point, free, -np.inf)[1], answer.point):
        if wanted(point):
            return True, point
    # A tie that goes to another label, perhaps on a plateau. Look for a clear win.
    with Inquiry(replace(inquiry.query, margin=-CLEAR), inquiry.engine, inquiry.budget) as strict:
        clear = strict.check(free).point
    return (True, clear) if clear is not None and wanted(clear) else (None, None)


def fewer_moves(scout: Scout, k: int, point: Floats, wanted: Callable[[Floats], bool]) -> Floats:
    """A wanted point that moves only the most useful of the features that `point` moves."""
    region, grace = scout.query.region, scout.budget.left - SLICE
    for _ in range(RANKINGS):
        ranked = scout.most_useful(k, point)
        too_few, enough = 0, len(ranked)
        while enough - too_few > 1:
            if scout.budget.left < grace and scout.budget.over():
                return point
            middle = (too_few + enough) // 2
            free = np.zeros(region.features, np.bool_)
            free[ranked[:middle]] = True
            gap, found = scout.attack(k, point, free, -np.inf)
            if gap <= scout.query.margin and wanted(found):
                enough, point = middle, found
            else:
                too_few = middle
        if enough == len(ranked):
            break
    return point


def _fewest(
    inquiry: Inquiry, point: Floats, wanted: Callable[[Floats], bool]
) -> tuple[Floats, bool]:
    """Put back each feature that can be, and say whether the rest are all proved necessary."""
    region, budget = inquiry.query.region, inquiry.budget
    if inquiry.is_vast(region.moved(point)):
        budget.left *= VAST_SHARE
    minimal, asked, left = True, 0, budget.left
    needed = np.zeros(region.features, np.bool_)
    for feature in inquiry.scout.most_useful(0, point)[::-1].tolist():
        if needed[feature] or not (free := region.moved(point))[feature]:
            continue
        if budget.over():
            return point, False
        free[feature] = False
        reached, found = _seek(inquiry, point, free, wanted)
        point = point if found is None else found
        minimal &= reached is not None
        asked += reached is False
        # After the first necessary feature, the second, the fourth and so on, try for all.
        if reached is False and asked.bit_count() == 1 and free.sum() > asked + BULK:
            before = budget.left
            needed |= inquiry.necessary(region.moved(point), BULK * (left - before))
            left -= before - budget.left
    return point, minimal
