"""The searches that prove many things at once: most of a box, and that features are necessary."""

from itertools import count

import numpy as np
import pytest

from hxdsl.verifier import branching, changes, inquiry, prover, scout, witnesses
from hxdsl.verifier.concession import Concession
from hxdsl.verifier.graph import lower
from hxdsl.verifier.necessity import necessary
from hxdsl.verifier.prover import BuiltinProver
from hxdsl.verifier.query import Region, Stop, Verdict
from hxdsl.verifier.reasons import escape, keeping, sufficient_features
from tests.verifier.cases import MARGIN, dense_network, picture_network, random_case, vector_region
from tests.verifier.checks import check_concession, check_reason, check_witnesses, free_but
from tests.verifier.oracle import least_gap, least_lead


def own_prover(region):
    labels = [(label,) for label in region.labels(region.point)]
    return BuiltinProver(keeping(region, tuple(labels)), Stop()), labels


@pytest.mark.parametrize("by_ascent", [False, True])
def test_what_is_left_of_a_box_is_proved(by_ascent, monkeypatch):
    if by_ascent:
        monkeypatch.setattr(branching, "MAX_SIMPLEX_RELUS", -1)
    shares = [check_concession(seed) for seed in range(3000, 3100)]
    assert sum(0 < share < 1 for share in shares) > 10  # some was given back, and some was not


def test_firm_features_stay_and_an_order_is_given_back_from_its_end():
    rng = np.random.default_rng(1)
    region = vector_region(dense_network(rng, [60, 12, 10, 4]).layers, rng.random(60), 0.2)
    engine, labels = own_prover(region)
    order, firm = rng.permutation(60), np.zeros(60, bool)
    firm[order[-2:]] = True
    free = Concession(engine, firm, order, 1e7).within(np.ones(60, bool))
    gained = free.sum() - 2
    assert 0 < gained < 58 and free[order[:gained]].all() and free[firm].all()
    assert least_lead(region, labels, free) > MARGIN


@pytest.mark.parametrize("seed", range(3500, 3530))
def test_a_stop_at_any_moment_of_a_concession_leaves_a_sufficient_set(seed, monkeypatch):
    region, allowed = random_case(seed)
    monkeypatch.setattr(inquiry.Inquiry, "worth_trying", lambda *_: 0.0)
    monkeypatch.setattr(branching, "MAX_SIMPLEX_RELUS", 600 if seed % 2 else -1)
    sets = set()
    for last in range(0, 60, 2):
        monkeypatch.setattr(Stop, "due", lambda _, looks=count(-last): next(looks) >= 0)  # noqa: B008
        reason = sufficient_features(region, allowed, order="auto" if seed % 3 else "raster")
        check_witnesses(region, reason)
        if len(reason.features) < region.features:
            sets.add((reason.features, reason.allowed))
    for features, labels in sets:
        assert least_lead(region, labels, free_but(region, features)) > MARGIN


def test_a_change_called_minimal_in_bulk_has_no_feature_to_spare(monkeypatch):
    bulks = []
    monkeypatch.setattr(changes, "BULK", 1)
    monkeypatch.setattr(
        inquiry, "necessary", lambda *args: bulks.append(necessary(*args[:2], 1e8)) or bulks[-1]
    )
    for seed in range(40):
        rng = np.random.default_rng(seed)
        region = vector_region(dense_network(rng, [12, 5, 4, 2]).layers, rng.random(12), 0.25)
        (own,) = region.labels(region.point)
        change = changes.reach(region, [1 - own])
        for spared in change.features if change.minimal else ():
            box = region.box(np.isin(range(12), list(set(change.features) - {spared})))
            assert least_gap(region.network, *box, [(own, 1 - own)]) > 0
    assert sum(bulk.any() for bulk in bulks) >= 3


def test_features_called_necessary_are_so():
    found = 0
    for seed in range(3200, 3300):
        region, _ = random_case(seed)
        engine, labels = own_prover(region)
        everything = np.ones(region.features, bool)
        for feature in np.flatnonzero(necessary(engine, everything, 1e8)):
            assert least_lead(region, labels, np.arange(region.features) != feature) > MARGIN
            found += least_lead(region, labels, everything) <= MARGIN
    assert found > 10


@pytest.mark.parametrize("seed", range(60))
def test_every_bound_of_a_sliding_network_holds_at_sampled_points(seed):
    rng = np.random.default_rng(seed)
    network = picture_network(rng, (6, 5, 2), 3)
    region = Region.around(network, rng.random(60), 0.3, (0, 1), (6, 5, 2), [3], MARGIN)
    engine, _ = own_prover(region)
    graph = lower(network, engine.query.threats)
    for free in rng.random((3, 30)) < 0.5:
        bounds, (low, high) = engine.enclose(free, 1e9), region.box(free)
        values = np.zeros((len(graph.bias), 2000))
        values[:60] = np.where(rng.random((2000, 60)) < 0.5, low, high).T
        for node in range(60, len(graph.bias)):
            row = slice(*graph.starts[node : node + 2])
            z = graph.weights[row] @ values[graph.columns[row]] + graph.bias[node]
            assert bounds.low[node] - 1e-12 <= z.min() and z.max() <= bounds.high[node] + 1e-12
            values[node] = z.clip(0) if graph.relu[node] else z


@pytest.mark.parametrize("seed", range(3400, 3440))
def test_the_shortcuts_for_many_features_keep_sets_minimal(seed, monkeypatch):
    monkeypatch.setattr(scout, "MANY", 0)
    monkeypatch.setattr(witnesses, "SLICE", 0)
    assert check_reason(seed).minimal


@pytest.mark.parametrize("order", ["auto", "raster"])
def test_thousands_of_features_take_far_less_than_a_pass_each(order):
    rng = np.random.default_rng(3)
    region = vector_region(dense_network(rng, [20_000, 6, 2]).layers, rng.random(20_000), 0.05)
    reason = sufficient_features(region, [region.labels(region.point)], order=order, work=1e9)
    assert 10_000 < len(reason.witnesses) <= len(reason.features) < 18_000
    some = {feature: reason.witnesses[feature] for feature in list(reason.witnesses)[::2000]}
    check_witnesses(region, type(reason)(reason.features, (), some, reason.allowed, True, False))


def test_a_large_leaf_does_not_go_to_highs(monkeypatch):
    monkeypatch.setattr(prover, "MAX_HIGHS_WEIGHTS", 0)
    monkeypatch.setattr(branching, "MAX_SIMPLEX_RELUS", -1)
    monkeypatch.setattr(branching.Brancher, "finish", None)
    answers = [escape(*random_case(seed), fixed=()) for seed in range(2000, 2060)]
    assert Verdict.PROVED in answers
    for seed in range(2000, 2020):
        check_reason(seed)
