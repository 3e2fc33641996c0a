"""Running out of work or time, or a poor engine, can make a set larger but never wrong."""

import time
from dataclasses import dataclass

import numpy as np
import pytest

from hxdsl.verifier.changes import reach
from hxdsl.verifier.prover import BuiltinProver
from hxdsl.verifier.query import Answer, Stop, Verdict
from hxdsl.verifier.reasons import escape, sufficient_features
from tests.verifier.cases import MARGIN, dense, hard_region, random_case, vector_region
from tests.verifier.checks import check_witnesses, free_but
from tests.verifier.oracle import least_lead

ORDERS = ["auto", "raster"]


@dataclass(frozen=True, slots=True, eq=False)
class StopAfterLooks(Stop):
    looks: object = None

    def due(self):
        return next(self.looks, None) is None


def check_honest(region, reason):
    free = free_but(region, reason.features)
    assert not free.any() or least_lead(region, reason.allowed, free) > MARGIN
    assert reason.near_tie or set(reason.witnesses) == set(reason.features) - set(reason.undecided)
    check_witnesses(region, reason)


@pytest.mark.parametrize("order", ORDERS)
def test_a_hard_network_ends_with_the_same_partial_result_each_time(order):
    region = hard_region()
    allowed = [region.labels(region.point)]
    first, second = (sufficient_features(region, allowed, order=order, work=5e8) for _ in range(2))
    assert first.undecided and not first.minimal and len(first.features) < region.features
    assert (first.features, first.undecided) == (second.features, second.undecided)
    assert escape(region, allowed, first.features) is Verdict.PROVED


def test_a_stop_in_the_middle_of_a_proof_still_frees_features():
    region = hard_region()
    stop = StopAfterLooks(looks=iter(range(60)))
    reason = sufficient_features(region, [region.labels(region.point)], stop=stop, work=1e15)
    assert reason.undecided and len(reason.features) < region.features


@pytest.mark.parametrize("seed", range(60))
def test_a_stop_or_the_end_of_the_budget_at_any_moment(seed):
    region, allowed = random_case(seed)
    options = {"order": ORDERS[seed % 2], "lower_bound": True}
    stop = StopAfterLooks(looks=iter(range(seed % 12)))
    check_honest(region, sufficient_features(region, allowed, stop=stop, **options))
    check_honest(region, sufficient_features(region, allowed, work=2e4 * seed, **options))


def test_a_stop_that_is_already_due_decides_nothing():
    region, interrupted = hard_region(), Stop()
    interrupted.event.set()
    [label] = region.labels(region.point)
    for stop in (interrupted, Stop(deadline=time.monotonic())):
        reason = sufficient_features(region, [{label}], stop=stop)
        assert reason.features == reason.undecided == tuple(range(region.features))
        assert escape(region, [{label}], (), stop=stop) is Verdict.UNKNOWN
        assert reach(region, [(label + 1) % 3], stop=stop).reached is None


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    "failure", [Answer(Verdict.UNKNOWN), Answer(Verdict.REFUTED, np.full(8, 1.0))]
)
def test_only_a_proof_frees_a_feature(order, failure):
    closed = []

    class FailsOnThree(BuiltinProver):
        def check(self, free, work):
            return failure if free[3] else super().check(free, work)

        def close(self):
            closed.append(self)

    region = vector_region([dense([np.ones(8), np.zeros(8)], [1, 0])], np.ones(8))
    reason = sufficient_features(region, [{0}], order=order, engine=FailsOnThree)
    assert reason.features == reason.undecided == (3,)
    assert not reason.minimal and len(closed) == 1
