import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

from hxdsl.errors import HxError
from hxdsl.network.layers import Relu
from hxdsl.verifier.orders import paper_order
from hxdsl.verifier.query import Region, Verdict
from hxdsl.verifier.reasons import escape, sufficient_features
from tests.verifier.cases import MARGIN, dense, dense_network, random_case, vector_region
from tests.verifier.checks import check_reason, check_witnesses, free_but
from tests.verifier.oracle import least_gap, least_lead


def wide_region(seed, epsilon=0.2):
    rng = np.random.default_rng(seed)
    return vector_region(dense_network(rng, [60, 12, 10, 4]).layers, rng.random(60), epsilon)


def own_labels(region):
    return [{label} for label in region.labels(region.point)]


@pytest.mark.parametrize("seed", range(150))
def test_sets_are_sufficient_and_minimal(seed):
    assert check_reason(seed).minimal


@pytest.mark.parametrize("seed", range(1, 4))
def test_sets_on_networks_that_need_many_branches(seed):
    region = wide_region(seed)
    reason = sufficient_features(region, own_labels(region))
    assert reason.minimal and 0 < len(reason.features) < region.features
    assert least_lead(region, reason.allowed, free_but(region, reason.features)) > MARGIN
    check_witnesses(region, reason)


@pytest.mark.parametrize("seed", range(200, 240))
def test_the_result_is_that_of_one_query_for_each_feature(seed):
    region, allowed = random_case(seed)
    free = np.zeros(region.features, dtype=bool)
    for feature in paper_order(region):
        free[feature] = True
        free[feature] = least_lead(region, allowed, free) > MARGIN
    reason = sufficient_features(region, allowed, order="paper")
    assert reason.features == tuple(np.flatnonzero(~free))


@pytest.mark.parametrize("seed", range(300, 360))
def test_allowed_labels_are_narrowed_to_those_reached(seed):
    region, allowed = random_case(seed)
    reason = sufficient_features(region, allowed)
    box = region.box(free_but(region, reason.features))
    for logits, before, after in zip(region.head_logits(), allowed, reason.allowed, strict=True):
        expected = list(range(len(logits))) if before is None else sorted(before)
        for label in list(expected) if before and len(before) > 1 else ():
            pairs = [(logits[other], logits[label]) for other in before - {label}]
            if least_gap(region.network, *box, pairs) > MARGIN:
                expected.remove(label)
        assert list(after) == expected


@pytest.mark.parametrize("seed", range(400, 440))
def test_no_set_below_the_lower_bound_is_sufficient(seed):
    region, allowed = random_case(seed)
    reason = sufficient_features(region, allowed, lower_bound=True)
    assert reason.lower_bound <= len(reason.features)
    if reason.features and not reason.near_tie:
        assert reason.lower_bound >= 1
        for fixed in combinations(range(region.features), reason.lower_bound - 1):
            witness = escape(region, allowed, fixed)
            assert not isinstance(witness, Verdict)


def test_auto_and_the_lower_bound_meet_on_a_linear_network():
    weights = np.arange(1.0, 101.0)[::-1]  # the gap is this times x, less 2000
    region = vector_region([dense([weights, 0 * weights], [0, 2000])], np.ones(100))
    reason = sufficient_features(region, [{0}], lower_bound=True)
    assert weights[:22].sum() < 2000 < weights[:23].sum()
    assert len(reason.features) == reason.lower_bound == 23
    assert len(sufficient_features(region, [{0}], order="raster").features) > 46


def test_the_paper_order_starts_dark_and_far():
    picture = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.2, 0.0, 0.0]
    network = dense_network(np.random.default_rng(0), [9, 2])
    region = Region.around(network, picture, 1.0, (0, 1), (3, 3, 1), [2], MARGIN)
    assert paper_order(region).tolist() == [0, 8, 6, 1, 3, 5, 7, 2, 4]


@pytest.mark.parametrize("tiny", [9e-6, 1e-12, 1e-40])
def test_a_very_narrow_range_is_not_a_constant(tiny):
    layers = [dense([[tiny]], [0]), Relu(), dense([[0], [1 / tiny]], [0.5, 0])]
    reason = sufficient_features(vector_region(layers, [0.2]), [{0}])
    assert reason.features == (0,) and reason.minimal
    assert reason.witnesses[0].point[0] > 0.5 and reason.witnesses[0].labels == (1,)


def test_a_witness_on_the_tie_is_called_a_near_tie():
    reason = sufficient_features(vector_region([dense([[-1], [1]], [1, 0])], [0.3], 0.2), [{0}])
    assert reason.features == (0,) and reason.minimal and not reason.near_tie
    assert reason.witnesses[0].near_tie and reason.witnesses[0].labels == (0,)


def test_an_input_within_the_margin_keeps_every_feature():
    region = vector_region([dense([[1, 0], [0, 0]], [0, 0.5])], [0.5 + MARGIN / 2, 0.5], 0.01)
    reason = sufficient_features(region, [{0}])
    assert reason.near_tie and reason.features == (0, 1)


@pytest.mark.parametrize("epsilon", [0.25, 0.1, 0.7])
def test_witnesses_stay_in_range_and_within_epsilon(epsilon):
    point = np.array([0, 1, 0, 1, 0.7, 1, 0, 0.3, 0])
    signs = np.where(point > 0.5, 1.0, -1.0)
    layers = [dense([signs, 0 * signs], [0.3 - signs @ point, 0])]
    reason = sufficient_features(vector_region(layers, point, epsilon), [{0}])
    assert len(reason.witnesses) == len(reason.features) > 0
    for feature, witness in reason.witnesses.items():
        fixed = [other for other in reason.features if other != feature]
        assert (witness.point[fixed] == point[fixed]).all()
        assert witness.point.min() >= 0 and witness.point.max() <= 1
        assert abs(witness.point - point).max() <= epsilon


def test_an_allowed_set_holds_where_no_single_label_does():
    region = vector_region([dense([[1], [-1], [0]], [0, 1, 0.4])], [0.9])
    assert sufficient_features(region, [{0}]).features == (0,)
    reason = sufficient_features(region, [{0, 1}])
    assert reason.features == () and reason.allowed == ((0, 1),)


def test_with_every_label_allowed_nothing_is_kept_and_the_labels_are_narrowed():
    region = vector_region([dense([[1], [-1], [0]], [0, 1, 0.4])], [0.9])
    reason = sufficient_features(region, [{0, 1, 2}])
    assert reason.features == () and reason.allowed == ((0, 1),)


def test_results_repeat_across_threads_and_survive_pickling():
    regions = [wide_region(seed) for seed in (1, 2)] * 2
    with ThreadPoolExecutor(4) as pool:
        reasons = list(pool.map(lambda r: sufficient_features(r, own_labels(r)), regions))
    for first, second in zip(reasons, pickle.loads(pickle.dumps(reasons[2:])), strict=False):
        assert first.features == second.features
        for feature in first.features:
            assert (first.witnesses[feature].point == second.witnesses[feature].point).all()


def test_a_network_with_too_many_connections_is_refused(monkeypatch):
    monkeypatch.setenv("HXDSL_MAX_CONNECTIONS", "100")
    region = wide_region(0)
    with pytest.raises(HxError, match="more than 100 connections"):
        sufficient_features(region, own_labels(region))
