"""The features that keep a network's labels among those allowed."""

from collections.abc import Collection

import numpy as np

from hxdsl.arrays import Bools
from hxdsl.verifier.budget import DEFAULT_WORK, VAST_SHARE, Budget
from hxdsl.verifier.deletion import Deletion
from hxdsl.verifier.inquiry import Inquiry, overflow_expected
from hxdsl.verifier.orders import Order, Ranking, paper_order
from hxdsl.verifier.query import Allowed, Contest, Engine, Query, Region, Stop, Verdict
from hxdsl.verifier.results import FeatureReason, Witness
from hxdsl.verifier.smallest import size_bound
from hxdsl.verifier.witnesses import Witnesses, witness_at

Labels = tuple[tuple[int, ...], ...]  # some for each head


@overflow_expected
def sufficient_features(
    region: Region,
    allowed: Allowed,
    *,
    order: Order = "auto",
    engine: Engine | None = None,
    stop: Stop | None = None,
    lower_bound: bool = False,
    work: float = DEFAULT_WORK,
) -> FeatureReason:
    """A set of features that is proved sufficient, however soon `stop` or `work` ends the search.

    `engine` is the built-in one unless given. `allowed` holds each head's present label.
    """
    budget = Budget.of(stop, work)
    labels = _listed(region, allowed)
    query = keeping(region, labels)
    near_tie = not (query.replay(region.point) > region.margin).all()
    free = np.full(region.features, not query.threats)
    witnesses, bound = Witnesses(region, labels), 0
    if query.threats and not near_tie and not budget.over():
        with Inquiry(query, engine, budget) as inquiry:
            free = _free_features(inquiry, order, witnesses)
            bound = size_bound(inquiry, free) if lower_bound else 0
    features = tuple((~free).nonzero()[0].tolist())
    undecided = () if near_tie else tuple(f for f in features if f not in witnesses)
    if undecided:
        budget.left *= VAST_SHARE
    reached, narrowed = _narrow(region, allowed, labels, free, engine, budget)
    witnesses.allowed = reached
    return FeatureReason(
        features=features,
        undecided=undecided,
        witnesses=witnesses,
        allowed=reached,
        narrowed=narrowed,
        near_tie=near_tie,
        lower_bound=bound if lower_bound else None,
    )


@overflow_expected
def escape(
    region: Region,
    allowed: Allowed,
    fixed: Collection[int],
    *,
    engine: Engine | None = None,
    stop: Stop | None = None,
    work: float = DEFAULT_WORK,
) -> Witness | Verdict:
    """A witness that `fixed` is not sufficient; or else proved that it is, or unknown."""
    labels = _listed(region, allowed)
    query, budget = keeping(region, labels), Budget.of(stop, work)
    if not query.threats:
        return Verdict.PROVED
    if budget.over():
        return Verdict.UNKNOWN
    free = np.ones(region.features, np.bool_)
    free[list(fixed)] = False
    with Inquiry(query, engine, budget) as inquiry:
        scout = inquiry.scout
        scout.enter(free)
        point = scout.suspects.points[scout.suspects.gaps.argmin()].copy()
        if query.replay(point).min() <= query.margin:
            return witness_at(region, labels, point)
        answer = inquiry.check(free)
    return answer.verdict if answer.point is None else witness_at(region, labels, answer.point)


def _free_features(inquiry: Inquiry, order: Order, witnesses: Witnesses) -> Bools:
    region, deletion = inquiry.query.region, Deletion(inquiry)
    features = paper_order(region) if order == "paper" else np.arange(region.features)
    ranking = Ranking(inquiry.scout) if order == "auto" else None
    deletion.run(features, ranking, hasty=inquiry.scout.many_features)
    witnesses.find(inquiry, deletion.free, (~deletion.free).nonzero()[0], deletion.unknown)
    # What the scout kept but cannot show a witness for was kept in haste, or needs the engine.
    unexplained = witnesses.missing(~deletion.free & ~deletion.unknown)
    if len(unexplained):
        deletion.run(unexplained)
        kept = ~deletion.free & ~deletion.unknown
        witnesses.find(inquiry, deletion.free, witnesses.missing(kept), deletion.unknown)
        witnesses.ask_engine(inquiry, deletion.free, witnesses.missing(kept))
    return deletion.free


def _listed(region: Region, allowed: Allowed) -> Labels:
    return tuple(
        tuple(range(size)) if own is None else tuple(sorted(map(int, own)))
        for own, size in zip(allowed, region.heads, strict=True)
    )


def keeping(region: Region, labels: Labels) -> Query:
    """In each head, the best of `labels` beats every other label by more than the margin."""
    threats = []
    for logits, own in zip(region.head_logits(), labels, strict=True):
        holders = tuple(logits[label] for label in own)
        threats += [(Contest(holders, rival),) for rival in logits if rival not in holders]
    return Query(region, tuple(threats), region.margin)


def _narrow(
    region: Region,
    allowed: Allowed,
    labels: Labels,
    free: Bools,
    engine: Engine | None,
    budget: Budget,
) -> tuple[Labels, bool]:
    """The labels not proved to lose by more than the margin, and whether each one was decided."""
    reached = [list(own) for own in labels]
    decided = True
    for head, logits in enumerate(region.head_logits()):
        if allowed[head] is None or len(labels[head]) == 1:
            continue
        present = region.labels(region.point)[head]
        for label in labels[head]:
            if label == present:
                continue
            verdict = Verdict.UNKNOWN
            if not budget.over():
                holders = tuple(logits[other] for other in reached[head] if other != label)
                query = Query(region, ((Contest(holders, logits[label]),),), region.margin)
                with Inquiry(query, engine, budget) as inquiry:
                    verdict = inquiry.check(free).verdict
            if verdict is Verdict.PROVED:
                reached[head].remove(label)
            decided &= verdict is not Verdict.UNKNOWN
    return tuple(map(tuple, reached)), decided
