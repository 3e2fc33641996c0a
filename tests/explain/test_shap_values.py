from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, permutations

import numpy as np
import pytest

from hxdsl.bundle.signature import Space
from hxdsl.explain.neural import shap_values
from hxdsl.explain.neural.shap_values import Attribution, attribute, kernel_shap
from hxdsl.network.layers import Dense, Network, Relu


class Opaque:
    def __init__(self, network):
        self.outputs, self.logits = network.outputs, network.logits


def network_of(widths):
    rng, layers = np.random.default_rng(0), []
    for inputs, outputs in pairwise(widths):
        layers += [Dense(rng.normal(size=(outputs, inputs)), rng.normal(size=outputs)), Relu()]
    return Network(widths[0], tuple(layers[:-1]))


def points(size):
    return np.random.default_rng(1).random((2, size))


@pytest.mark.parametrize("wrap", [lambda network: network, Opaque])
@pytest.mark.parametrize("widths", [(6, 8, 8, 3), (6, 8, 5, 3), (40, 8, 3)])
def test_base_and_values_add_up_to_the_logit(widths, wrap):
    network, (mean, point) = network_of(widths), points(widths[0])
    found = attribute(wrap(network), Space("vector", widths[:1]), mean, point, [2], [3])
    assert found.base == pytest.approx(network.logits(mean)[2], abs=1e-6)
    assert found.base + found.values.sum() == pytest.approx(network.logits(point)[2], abs=1e-6)


@pytest.mark.parametrize("wrap", [lambda network: network, Opaque])
def test_a_linear_head_gets_every_pixels_own_term(wrap):
    network, (mean, point) = network_of((60, 5)), points(60)
    point[:3] = mean[:3]
    found = attribute(wrap(network), Space("image", (4, 5, 3)), mean, point, [None, 1], [2, 3])
    terms = network.layers[0].weight[3] * (point - mean)
    assert found.values == pytest.approx(terms.reshape(20, 3).sum(axis=1), abs=1e-8)


def test_the_first_label_of_a_single_score_is_explained_by_its_lead():
    (mean, point), score = points(6), np.arange(6.0)
    network = Network(6, (Dense(np.array([0 * score, score]), np.zeros(2)),))
    found = attribute(network, Space("vector", (6,)), mean, point, [0], [2])
    assert found.values == pytest.approx(-score * (point - mean))


def test_kernel_values_are_shapley_values_when_all_coalitions_fit():
    network, (mean, point) = network_of((4, 6, 1)), points(4)
    expected = np.zeros(4)
    for order in permutations(range(4)):
        mixed = mean.copy()
        for feature in order:
            expected[feature] -= network.logits(mixed)[0] / 24
            mixed[feature] = point[feature]
            expected[feature] += network.logits(mixed)[0] / 24
    found = attribute(Opaque(network), Space("vector", (4,)), mean, point, [0], [1])
    assert found.values == pytest.approx(expected)


def test_values_repeat_across_threads_and_leave_the_global_generator_alone():
    arguments = (Opaque(network_of((30, 8, 2))), Space("vector", (30,)), *points(30), [0], [2])
    np.random.seed(5)
    with ThreadPoolExecutor(2) as threads:
        first, *others = threads.map(lambda _: attribute(*arguments), range(3))
    assert all(np.array_equal(first.values, other.values) for other in others)
    assert first.record["samples"] == 1 + 2 * 30 + 2048
    assert np.random.random() == np.random.RandomState(5).random()


def test_too_many_features_play_in_patches(monkeypatch):
    monkeypatch.setattr(shap_values, "MOST_PLAYERS", 8)
    spaces = [Space("image", (4, 4, 1))] * 2
    found = kernel_shap(lambda x: 8 * x[:, 16 + 5], spaces, np.zeros(32), np.ones(32))
    assert found.values[[16, 17, 20, 21]] == pytest.approx(2)
    assert found.values.sum() == pytest.approx(8)


def test_an_input_equal_to_the_mean_has_no_features():
    found = kernel_shap(lambda x: x.sum(axis=1), [Space("vector", (3,))], np.ones(3), np.ones(3))
    assert (found.base, found.features.tolist()) == (3, [])


def test_features_carry_nine_tenths_of_the_positive_values():
    found = Attribution(np.array([0.5, -9, 6, 0, 3.25, 0.25]), 0, "deep", 1)
    assert found.features.tolist() == [2, 4]
