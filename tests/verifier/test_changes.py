from dataclasses import replace

import numpy as np
import pytest

from hxdsl.network.layers import Relu
from hxdsl.verifier.changes import reach
from tests.verifier.cases import dense, random_case, vector_region
from tests.verifier.oracle import least_gap

TIE = 1e-7


def least_loss(region, target, free):
    """By how little the target can lose in its worst head; below 0 it wins in all."""
    pairs = [
        (other, logits[label])
        for logits, label in zip(region.head_logits(), target, strict=True)
        for other in logits
        if label is not None and other != logits[label]
    ]
    return least_gap(region.network, *region.box(free), pairs)


@pytest.mark.parametrize("seed", range(200))
def test_changes_agree_with_the_milp_and_have_no_feature_to_spare(seed):
    region, _ = random_case(seed)
    rng = np.random.default_rng(seed)
    target = [int(rng.integers(size)) if rng.random() < 0.5 else None for size in region.heads]
    target[0] = (region.labels(region.point)[0] + 1) % region.heads[0]
    change = reach(region, target)
    loss = least_loss(region, target, np.ones(region.features, dtype=bool))
    assert change.reached == (loss < 0) or abs(loss) < TIE
    assert reach(region, target, shrink=False).reached == change.reached
    if not change.reached:
        return
    assert all(t in (None, a) for t, a in zip(target, region.labels(change.point), strict=True))
    moved = np.isin(np.arange(region.features), change.features)
    low, high = region.box(moved)
    assert (low <= change.point).all() and (change.point <= high).all()
    losses = [
        least_loss(region, target, moved & (np.arange(len(moved)) != f)) for f in change.features
    ]
    assert min(losses) > -TIE
    assert change.minimal or min(losses) < TIE


def test_the_present_labels_need_no_change():
    change = reach(vector_region([dense([[-1], [1]], [1, 0])], [0.3]), [0])
    assert change.reached and change.features == () and change.minimal


def test_a_tie_goes_to_the_lower_label():
    layers = [dense([[-1], [1]], [1, 0])]
    assert reach(vector_region(layers, [0.75], 0.25), [0]).point.tolist() == [0.5]
    assert not reach(vector_region(layers, [0.25], 0.25), [1]).reached


def test_a_clear_win_is_found_beyond_a_plateau_of_ties():
    for seed in (*range(10), 196, 227, 295, 341):  # the last first meet a tie
        rng = np.random.default_rng(seed)
        hidden = dense(rng.normal(size=(3, 2)), -rng.random(3))
        region = vector_region([hidden, Relu(), dense(rng.normal(size=(3, 3)), [0] * 3)], [0, 0])
        wins = least_loss(region, [2], np.ones(2, dtype=bool)) < -1e-5
        assert bool(reach(region, [2]).reached) == wins


def test_a_region_of_one_point_reaches_nothing():
    region = vector_region([dense([[-1], [1]], [1, 0])], [0.3])
    assert reach(replace(region, low=region.point, high=region.point), [1]).reached is False


def test_the_strongest_features_are_the_ones_changed():
    weights = np.arange(1.0, 51.0)
    change = reach(vector_region([dense([0 * weights, weights], [140, 0])], np.zeros(50)), [1])
    assert change.features == (47, 48, 49) and change.minimal
