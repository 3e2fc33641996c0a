import math
from contextlib import suppress

import highspy
import numpy as np
import pytest

from hxdsl.audit.search import Search
from hxdsl.audit.verdicts import Clock, Undecided
from hxdsl.network.layers import Network, Relu
from hxdsl.verifier.prover import BuiltinProver
from hxdsl.verifier.query import Contest, Query, Stop, Verdict
from tests.verifier.cases import dense, dense_network, random_case
from tests.verifier.oracle import least_gap


@pytest.mark.parametrize("seed", range(80))
def test_the_least_gap_agrees_with_samples_and_branch_and_bound(seed):
    region, _ = random_case(seed)
    search = Search(region.network, region.low, region.high, Clock(math.inf))
    samples = np.random.default_rng(seed).uniform(region.low, region.high, (500, len(region.low)))
    logits = region.network.logits(samples)
    least = float((logits[:, 0] - logits[:, 1]).min())
    for ceiling in (least + 1e-4, least - 0.01, least - 0.3):
        point = search.find([(0, 1)], ceiling)
        prover = BuiltinProver(Query(region, ((Contest((0,), 1),),), ceiling), Stop())
        verdict = prover.check(np.ones(region.features, bool), 1e9).verdict
        assert verdict is (Verdict.PROVED if point is None else Verdict.REFUTED)
        assert point is not None or ceiling < least


@pytest.mark.parametrize("seed", range(20))
def test_keeping_any_one_feature_home_equals_trying_each(seed):
    rng, clock = np.random.default_rng(seed), Clock(math.inf)
    layers = (
        dense(rng.normal(size=shape), rng.normal(size=shape[0])) for shape in [(5, 8), (2, 5)]
    )
    network = Network(8, (next(layers), Relu(), next(layers)))
    home, free = rng.random((4, 2)), np.array([0, 1, 3])

    def search(features, **options):
        moves = 0.4 * np.isin(range(4), features)[:, None]
        low, high = (np.clip(home + way * moves, 0, 1).ravel() for way in (-1, 1))
        return Search(network, low, high, clock, **options)

    each, joint = [search(free[free != kept]) for kept in free], search(free, home=home)
    for drop in (0.2, 0.7, 1.5, 4):
        ceiling = -np.diff(network.logits(home.ravel()))[0] - drop
        point = joint.find([(0, 1)], ceiling)
        assert (point is None) == all(one.find([(0, 1)], ceiling) is None for one in each)
        assert point is None or (point.reshape(4, 2) == home)[free].all(axis=1).any()


@pytest.mark.parametrize("seed", range(20))
def test_false_multipliers_prove_nothing(seed, monkeypatch):
    region, _ = random_case(seed)
    rng, solution = np.random.default_rng(seed), highspy.Highs.getSolution

    def spoiled(solver):
        solved = solution(solver)
        solved.row_dual = np.array(solved.row_dual) + rng.normal(size=len(solved.row_dual)) * 0.3
        solved.col_value = np.zeros(len(solved.col_value))
        return solved

    monkeypatch.setattr(highspy.Highs, "getSolution", spoiled)
    logits = region.network.logits(rng.uniform(region.low, region.high, (200, len(region.low))))
    search = Search(region.network, region.low, region.high, Clock(math.inf))
    with suppress(Undecided):
        assert search.find([(0, 1)], (logits[:, 0] - logits[:, 1]).min() + 1e-4) is not None


@pytest.mark.parametrize(("scale", "depth"), [(1, 1e-7), (1e-7, 0.05), (1, 0)])
def test_a_gap_that_only_just_reaches_the_ceiling_is_not_ruled_out(scale, depth):
    for seed in range(20):
        network = dense_network(np.random.default_rng(seed), [3, 6, 5, 2])
        low, high, last = np.zeros(3), np.ones(3), network.layers[-1]
        last.bias[1] += least_gap(network, low, high, [(0, 1)]) + depth
        last.weight[:], last.bias[:] = scale * last.weight, scale * last.bias
        with suppress(*[Undecided] * (depth == 0)):
            assert Search(network, low, high, Clock(math.inf)).find([(0, 1)], 0.0) is not None


@pytest.mark.parametrize("steepness", [1e9, 1e13, 1e15])
def test_the_short_side_of_a_steep_relu_counts(steepness):
    layers = dense([[steepness]], [5 - steepness]), Relu(), dense([[0], [1]], [1, 0])
    search = Search(Network(1, layers), np.zeros(1), np.ones(1), Clock(math.inf))
    with suppress(*[Undecided] * (steepness > 1e14)):
        assert search.find([(0, 1)], 1e-4) is not None
