"""Neural reasons: the features of one selected input that keep its labels allowed."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.explain.case import Allowed, Case, Outcome
from hxdsl.explain.result import InputReason
from hxdsl.verifier.query import Region, Stop, Verdict
from hxdsl.verifier.reasons import escape, sufficient_features
from hxdsl.verifier.results import Witness


def prove(case: Case, index: int, allowed: Allowed, stop: Stop, lower_bound: bool) -> Outcome:
    started = time.monotonic()
    found = sufficient_features(
        case.region(index),
        allowed,
        order=case.policy.order,
        engine=case.engine,
        stop=stop,
        lower_bound=lower_bound,
    )
    reason = replace(
        case.selected(index, allowed),
        allowed=found.allowed,
        features=found.features,
        undecided=found.undecided,
        witnesses=found.witnesses,
        near_tie=found.near_tie,
        lower_bound=found.lower_bound,
        seconds=time.monotonic() - started,
    )
    return reason, found.minimal


def free_across_heads(
    case: Case, reason: InputReason, safe: Callable[[Allowed], bool | None]
) -> Outcome:
    """Free the features that one head kept only for labels that another head never reaches.

    Heads that share a picture are all permitted their labels before any is narrowed.
    """
    started, region = time.monotonic(), case.region(reason.input)
    held: Allowed = tuple(
        labels if head in reason.heads else None for head, labels in enumerate(reason.allowed)
    )
    kept, undecided = set(reason.features or ()), set(reason.undecided)
    witnesses = dict(reason.witnesses)
    for feature in sorted(kept - undecided):
        answer: Witness | Verdict = witnesses[feature]
        wider, harmless = held, None
        while isinstance(answer, Witness):
            witnesses[feature] = answer
            narrower, wider = wider, _with_reached(region, wider, answer.point)
            if not (harmless := None if wider == narrower else safe(wider)):
                break
            answer = escape(
                region, wider, kept - {feature}, engine=case.engine, stop=case.clock.stop
            )
        if answer is Verdict.PROVED:
            kept.remove(feature)
            held = wider
        elif harmless is not False:
            undecided.add(feature)
    freed = replace(
        reason,
        allowed=case.selected(reason.input, held).allowed,
        features=tuple(sorted(kept)),
        undecided=tuple(sorted(undecided)),
        witnesses={feature: witnesses[feature] for feature in sorted(kept - undecided)},
        lower_bound=reason.lower_bound if len(kept) == len(reason.features or ()) else None,
        seconds=reason.seconds + time.monotonic() - started,
    )
    return freed, not undecided


def _with_reached(region: Region, allowed: Allowed, point: Floats) -> Allowed:
    """`allowed`, with the labels that come within the margin at a point."""
    logits = region.network.logits(point[None])[0]
    heads = [logits[head.start : head.stop] for head in region.head_logits()]
    near = [np.flatnonzero(head.max() - head <= region.margin).tolist() for head in heads]
    return tuple(
        labels and tuple(sorted({*labels, *reached}))
        for labels, reached in zip(allowed, near, strict=True)
    )
