"""No proof where there is a witness. `tests.benchmarks.soundness` runs the same on many seeds."""

import numpy as np
import pytest

from hxdsl.network.layers import Conv, MaxPool, Network, Relu, Window
from hxdsl.verifier import branching, leaves
from hxdsl.verifier.changes import reach
from hxdsl.verifier.query import Region, Verdict
from hxdsl.verifier.reasons import escape, sufficient_features
from tests.verifier.cases import MARGIN, dense, dense_network, random_case, vector_region
from tests.verifier.checks import check_at_the_edge, check_exactly, check_reason, lead_at


@pytest.mark.parametrize("seed", range(1000, 1150))
def test_proofs_end_just_where_the_milp_says(seed):
    assert check_at_the_edge(seed) is Verdict.PROVED


def test_rounding_never_makes_a_proof():
    answers = [check_exactly(seed) for seed in range(200)]
    assert answers.count(Verdict.PROVED) > 120  # and caution does not cost every proof


def test_without_the_simplex_ascent_and_highs_decide_nearly_as_much(monkeypatch):
    monkeypatch.setattr(branching, "MAX_SIMPLEX_RELUS", -1)
    seeds = range(2000, 2100)
    assert [check_at_the_edge(seed) for seed in seeds].count(Verdict.PROVED) >= 98
    assert all(check_reason(seed).minimal for seed in seeds)


@pytest.mark.parametrize("seed", range(2100, 2140))
def test_wrong_multipliers_make_no_proof(seed, monkeypatch):
    rng = np.random.default_rng(seed)

    def lies(graph, bounds, top):
        for size in (0.0, 1.0, 1e9, 1e300, np.inf, np.nan):
            yield bounds.low[: graph.inputs], size * rng.normal(size=len(graph.bias))

    monkeypatch.setattr(branching, "MAX_SIMPLEX_RELUS", -1)
    monkeypatch.setattr(leaves, "solutions", lies)
    check_at_the_edge(seed)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("huge", [1e101, 1e160, 1e300])
@pytest.mark.parametrize("order", ["auto", "raster"])
def test_overflow_is_no_proof(huge, order):
    grow = dense([[huge, 0], [huge, 0]], [0, 0])
    layers = [grow, Relu(), grow, Relu(), dense([[1, -1], [0, 1]], [1, 0])]
    region = vector_region(layers, [0.0, 0.5])
    assert 0 in sufficient_features(region, [{0}], order=order, lower_bound=True).features
    assert escape(region, [{0}], [1]) is not Verdict.PROVED
    assert reach(region, [1]).reached is not False


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_extreme_weights_raise_nothing_and_leave_no_sampled_witness(seed):
    region, allowed = random_case(seed)
    rng = np.random.default_rng(seed)
    for layer in region.network.layers:
        if hasattr(layer, "weight"):
            layer.weight[:] *= 10.0 ** rng.choice([0, 0, -300, -160, 90, 200], layer.weight.shape)
    with np.errstate(all="ignore"):
        allowed = [{label} for label in region.labels(region.point)]
    reason = sufficient_features(region, allowed, lower_bound=True, work=1e8)
    free = ~np.isin(np.arange(region.features), reason.features)
    for _ in range(20 * free.any()):
        corner = np.where(rng.random(len(region.point)) < 0.5, *region.box(free))
        assert lead_at(region, allowed, corner) > MARGIN


def test_a_pooled_convolution_is_proved_and_survives_sampling():
    rng = np.random.default_rng(0)
    conv = Conv(Window((16, 16, 1), (3, 3), (1, 1)), rng.normal(size=(6, 1, 3, 3)), np.zeros(6))
    pool = MaxPool(Window((14, 14, 6), (2, 2), (2, 2)))
    network = Network(256, (conv, Relu(), pool, *dense_network(rng, [294, 8, 3]).layers))
    region = Region.around(network, rng.random(256), 0.3, (0, 1), (16, 16, 1), [3], MARGIN)
    allowed = [set(region.labels(region.point))]
    reason = sufficient_features(region, allowed, work=1e9)
    assert 0 < len(reason.features) < 256
    low, high = region.box(~np.isin(np.arange(256), reason.features))
    corners = np.where(rng.random((500, 256)) < 0.5, low, high)
    assert set(network.logits(corners).argmax(1)) == allowed[0]
