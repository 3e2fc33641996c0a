"""The five methods that are compared. Each gives a set of features for some of the inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.bench.baseline import Baseline
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.signature import Signature
from hxdsl.circuit.evaluation import decide
from hxdsl.explain.labeling import read_instance
from hxdsl.explain.neural.shap_values import Attribution, kernel_shap
from hxdsl.model import Model
from hxdsl.training.goal import Goal
from hxdsl.training.layout import Layout
from hxdsl.training.probability.likelihood import Likelihood

Sets: TypeAlias = dict[int, list[int]]  # by input; a plain value that is used has no features
Method: TypeAlias = Callable[[Instance], Sets]


def hierarchical(model: Model, **options: Any) -> Method:
    return partial(_explain, model, options)


def _explain(model: Model, options: dict[str, Any], instance: Instance) -> Sets:
    result = model.explain(instance, workers=1, **options)
    return {each.input: list(each.features or ()) for each in result.inputs if each.selected}


class WholeModelShap:
    """Scallop-SHAP: kernel SHAP on the probability of the decision, over every input at once."""

    def __init__(self, model: Model) -> None:
        plan = model.plan
        self._bundle, self._layout = model.bundle, Layout(plan.signature)
        self._likelihood = Likelihood(Goal.of(model.bundle.program, plan))

    def __call__(self, instance: Instance) -> Sets:
        found = self.attribute(instance)
        return _by_input(found, _features_of(self._bundle.plan.signature, instance), instance)

    def attribute(self, instance: Instance) -> Attribution:
        bundle, signature = self._bundle, self._bundle.plan.signature
        read = {i: str(signature.inputs[i].network) for i in _features_of(signature, instance)}
        spaces = [signature.readers[name].space for name in read.values()]
        mean = np.concatenate([bundle.means[name] for name in read.values()])
        point = np.concatenate([np.asarray(instance.values[index]) for index in read])
        labels = np.array(read_instance(bundle, instance))
        (decision,) = decide(bundle.program, bundle.plan.output, labels[None])
        given = np.full(self._layout.sizes.sum(), -np.inf)
        given[self._layout.first_leaves + labels] = 0

        def probability(values: Floats) -> Floats:
            scores, start = np.tile(given, (len(values), 1)), 0
            for (index, name), space in zip(read.items(), spaces, strict=True):
                own = self._layout.networks[name]
                logits = bundle.networks[name].logits(values[:, start : start + space.size])
                scores[:, own.leaves[own.inputs == index][0]] = logits
                start += space.size
            answers = [decision] * len(values)
            return np.exp(self._likelihood.of_answers(scores, answers, gradient=False)[0])

        return kernel_shap(probability, spaces, mean, point)


@dataclass(frozen=True)
class BaselineShap:
    """NN-SHAP: Deep SHAP on the answer of a CNN that has no rules."""

    baseline: Baseline

    def __call__(self, instance: Instance) -> Sets:
        signature = self.baseline.signature
        sizes = dict.fromkeys(range(len(signature.inputs)), self.baseline.space.features)
        return _by_input(self.baseline.attribute(instance), sizes, instance)


def _features_of(signature: Signature, instance: Instance) -> dict[int, int]:
    """How many features each input has that is present and read by a network."""
    return {
        index: signature.readers[source.network].space.features
        for index, source in enumerate(signature.inputs)
        if source.network and instance.values[index] is not None
    }


def _by_input(found: Attribution, sizes: dict[int, int], instance: Instance) -> Sets:
    """Cut one set over all inputs into a set for each. Plain values stay as they are."""
    features, start = found.features, 0
    sets: Sets = {}
    for index, value in enumerate(instance.values):
        size = sizes.get(index, 0)
        own = features[(features >= start) & (features < start + size)] - start
        if value is not None and (len(own) or not size):
            sets[index] = own.tolist()
        start += size
    return sets
