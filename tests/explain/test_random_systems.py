"""Whole explanations against brute force and a MILP."""

import json
from dataclasses import replace
from math import prod

import numpy as np
import pytest

from hxdsl.bundle.policy import Policy
from hxdsl.explain.explainer import Explainer
from hxdsl.explain.question import Question
from hxdsl.explain.symbolic import neighbours, oracle, reasons, sat
from hxdsl.verifier.query import Region
from hxdsl.verifier.reasons import sufficient_features
from tests.explain.systems import FEATURES, MARGIN, BruteForce, random_system

SEEDS = range(48)
CLAIMS = [("exactly", False), ("at_least", False), ("at_most", True), ("at_least", True)]


def explained(seed, question=None, workers=1, **settings):
    bundle, instance = random_system(seed)
    claim, or_none = CLAIMS[seed // 2 % 4]
    policy = Policy(claim=claim, or_none=or_none, epsilon=[0.15, 0.4, 1.0][seed % 3])
    question = question or Question(about="out(1)" if seed % 7 == 0 else None)
    result = Explainer(bundle).explain(instance, replace(policy, **settings), question, workers)
    return result, BruteForce(bundle, result)


def box_of(result, truth):
    return {
        truth.variables(reason)[head]: reason.allowed[head]
        for reason in result.inputs
        for head in reason.heads
    }


def reached(result, truth, reason, fixed):
    """The labels of each selected head that come within the margin."""
    point, free = result.instance.values[reason.input], set(range(FEATURES)) - set(fixed)
    return {
        variable: tuple(
            label
            for label in range(truth.signature.readers[network].head_sizes[head])
            if truth.can_read(
                reason.input, point, result.policy.epsilon, free, {head: label}, MARGIN
            )
        )
        for network in [truth.signature.inputs[reason.input].network]
        for head, variable in enumerate(truth.variables(reason))
        if head in reason.heads
    }


@pytest.fixture(params=["evaluation", "solver", "diagram"])
def method(request, monkeypatch):
    """Systems this small never get past the first method, unless it is starved."""
    if request.param != "evaluation":
        monkeypatch.setattr(neighbours, "SINGLE_STEPS", 0)
        monkeypatch.setattr(sat, "MANY", 0)
        monkeypatch.setattr(reasons, "FEW", 0)
    if request.param == "diagram":
        monkeypatch.setattr(oracle, "ROUNDS", ((0, 1_000_000), (10_000_000, 0)))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_symbolic_reason_is_smallest(seed, method):
    result, truth = explained(seed, neural="none")
    box, expected = box_of(result, truth), truth.reasons()
    assert result.decision == truth.rows(truth.labels)
    assert frozenset(box) in expected
    assert truth.cost(box) == min(map(truth.cost, expected))
    assert result.guarantee.smallest and list(result.guarantee.assumed) == truth.assumed
    assert truth.safe(box)
    for variable, labels in box.items():
        for label in set(range(len(truth.signature.variables[variable].labels))) - set(labels):
            assert not truth.safe(box | {variable: (label,)})


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("scope", ["system", "input"])
def test_features_are_sufficient_and_none_can_be_dropped(seed, scope):
    result, truth = explained(seed, scope=scope)
    box = box_of(result, truth)
    assert truth.safe(box) and result.guarantee.sufficient and result.guarantee.minimal
    assert scope == "system" or all(len(labels) == 1 for labels in box.values())
    for reason in result.inputs:
        if reason.features is None:
            continue
        assert box | reached(result, truth, reason, reason.features) == box
        assert not reason.undecided and reason.lower_bound in (
            None,
            *range(len(reason.features) + 1),
        )
        for feature in reason.features:
            wider = box | reached(result, truth, reason, set(reason.features) - {feature})
            assert not truth.safe(wider) if scope == "system" else wider != box


@pytest.mark.parametrize("seed", SEEDS[:20])
def test_threads_change_nothing(seed):
    def timeless(workers):
        content = explained(seed, workers=workers)[0].to_saved()
        for part in (content, *content["inputs"]):
            part.pop("seconds", None)
        return json.dumps(content, allow_nan=False)

    assert timeless(1) == timeless(3)


@pytest.mark.parametrize("seed", SEEDS[:24])
@pytest.mark.parametrize("count", ["all", 2])
def test_enumeration_is_complete_and_in_order(seed, count, method):
    result, truth = explained(seed, Question(reasons=count), neural="none", symbolic="minimal")
    expected, listed = truth.reasons(), result.reasons
    found = [frozenset(reason) for reason in listed.found]
    costs = sorted(map(truth.cost, expected))[: None if count == "all" else count]
    assert [truth.cost(reason) for reason in found] == costs
    assert len(set(found)) == len(found) and set(found) <= set(expected)
    assert listed.in_order and listed.complete == (len(found) == len(expected))
    assert set(listed.in_every) == frozenset.intersection(*expected)
    assert set(listed.in_none) == set(truth.free).difference(*expected)
    assert frozenset(box_of(result, truth)) in expected


@pytest.mark.parametrize("seed", SEEDS)
def test_why_not_changes_the_fewest_inputs_that_can(seed, method):
    wanted = ((seed % 3,),) if seed % 4 == 1 else None
    about = "out(0)" if seed % 8 == 2 else None
    result, truth = explained(seed, Question(about, why_not=True, to=wanted))
    values, epsilon = result.instance.values, result.policy.epsilon
    goals = [w for w, rows in truth.worlds.items() if rows == wanted] if wanted else truth.broken

    def changed(world):
        return truth.inputs_of(v for v in truth.free if world[v] != truth.labels[v])

    known = {}

    def reaches(index, world, free=range(FEATURES)):
        source = truth.signature.inputs[index]
        key = index, tuple(world[v] for v in source.variables), tuple(free)
        if source.network and key not in known:
            known[key] = truth.can_read(
                index, values[index], epsilon, free, dict(enumerate(key[1]))
            )
        return known.get(key, True)

    within = [world for world in goals if all(reaches(index, world) for index in changed(world))]
    outcome = "replayed" if within else "labels_only" if goals else "impossible"
    assert result.change.outcome == outcome
    assert result.guarantee.sufficient == bool(within)
    if not goals:
        return
    selected, world = [r for r in result.inputs if r.selected], list(truth.labels)
    for reason in selected:
        for variable, label in zip(truth.variables(reason), reason.to, strict=True):
            world[variable] = label
    assert tuple(world) in (within or goals) and result.change.decision == truth.rows(world)
    assert len(selected) == min(len(changed(each)) for each in within or goals)
    assert result.guarantee.smallest and result.change.out_of_reach == (not within)
    for reason in selected if within else ():
        if reason.features is not None:
            moved = np.abs(reason.changed - values[reason.input])
            assert moved.max() <= epsilon and tuple(moved.nonzero()[0]) == reason.features
            for feature in reason.features:
                assert not reaches(reason.input, world, set(reason.features) - {feature})


@pytest.mark.parametrize("seed", SEEDS[:30])
def test_fewest_pixels_beats_every_other_reason(seed):
    result, truth = explained(seed, symbolic="fewest_pixels", scope="input")
    case = result.policy, truth.bundle, result.instance
    assert frozenset(box_of(result, truth)) in truth.reasons()
    total = sum(len(reason.features or ()) for reason in result.inputs)
    assert total == min(features_for(reason, truth, *case) for reason in truth.reasons())


def features_for(variables, truth, policy, bundle, instance):
    total = 0
    for index in truth.inputs_of(variables):
        source = truth.signature.inputs[index]
        if name := source.network:
            heads, point = truth.signature.readers[name].head_sizes, instance.values[index]
            shape = (1, FEATURES, 1)
            region = Region.around(
                bundle.networks[name], point, policy.epsilon, (0, 1), shape, heads, MARGIN
            )
            allowed = [[truth.labels[v]] if v in variables else None for v in source.variables]
            total += len(sufficient_features(region, allowed).features)
    return total


@pytest.mark.parametrize("seed", SEEDS)
def test_probabilities_equal_enumeration(seed):
    result, truth = explained(seed, Question(), neural="none")
    chances = [
        np.eye(size)[at]
        for size, at in zip(truth.bundle.program.circuit.sizes, truth.labels, strict=True)
    ]
    for source, value in zip(truth.signature.inputs, result.instance.values, strict=True):
        if source.network and value is not None:
            weights = np.exp(truth.bundle.networks[source.network].logits(value[None])[0])
            ends = np.cumsum(truth.signature.readers[source.network].head_sizes)
            for variable, head in zip(source.variables, np.split(weights, ends[:-1]), strict=True):
                chances[variable] = head / head.sum()
    expected = {}
    for world, rows in truth.worlds.items():
        pairs = [(v, world[v]) for v in truth.free]
        expected[rows] = expected.get(rows, 0) + prod(chances[v][label] for v, label in pairs)
    total = sum(expected.values())
    ranked = sorted((p / total for p in expected.values() if p > 0), reverse=True)
    found = Explainer(truth.bundle).predict(result.instance, probabilities=5).probabilities
    assert found.assumed_probability == pytest.approx(total)
    assert [p for _, p in found.decisions] == pytest.approx(ranked[:5])
    assert [expected[rows] / total for rows, _ in found.decisions] == pytest.approx(ranked[:5])
