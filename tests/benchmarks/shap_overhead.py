"""The three SHAP methods beside bare calls of the shap package, in CPU time on one thread.

    python -m tests.benchmarks.shap_overhead BUNDLE...

Each BUNDLE has its examples, and one dense network that reads every input.
"""

import sys
import time
from statistics import median

import numpy as np
import shap
import torch
from threadpoolctl import threadpool_limits

import hxdsl
from hxdsl.bench import baseline, methods
from hxdsl.explain.neural.shap_values import attribute
from hxdsl.network.layers import Dense


def seconds(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def bare_deep(module, mean, points):
    return shap.DeepExplainer(module, mean).shap_values(points)


def as_torch(network):
    module = torch.nn.Sequential()
    for layer in network.layers:
        if isinstance(layer, Dense):
            module.append(torch.nn.Linear(*reversed(layer.weight.shape)))
            weights = {"weight": torch.tensor(layer.weight), "bias": torch.tensor(layer.bias)}
            module[-1].load_state_dict(weights)
        else:
            module.append(torch.nn.ReLU())
    return module


def hx_shap(model, instance):
    """The neural step for the first input."""
    ((name, network),) = model.bundle.networks.items()
    reader, mean = model.plan.signature.readers[name], model.bundle.means[name]
    point = instance.values[0]
    ours = seconds(attribute, network, reader.space, mean, point, [0], reader.head_sizes)
    tensors = (torch.tensor(values).float()[None] for values in (mean, point))
    return ours, seconds(bare_deep, as_torch(network), *tensors)


def nn_shap(model, instance):
    cnn = baseline.untrained(model.bundle, list({each.answer for each in model.examples}))
    picture = cnn.pictures(np.array(instance.values)[None])
    bare = seconds(bare_deep, cnn.module, torch.zeros_like(picture), picture)
    return seconds(methods.BaselineShap(cnn), instance), bare


def scallop_shap(model, instance):
    """All the time, and the time inside shap less that of its calls back to us."""
    inside = []

    class Timed(shap.KernelExplainer):
        def __init__(self, function, background):
            def timed(coalitions):
                started = time.process_time()
                result = function(coalitions)
                inside.append(started - time.process_time())
                return result

            inside.append(seconds(super().__init__, timed, background))

        def shap_values(self, *arguments, **options):
            started = time.process_time()
            result = super().shap_values(*arguments, **options)
            inside.append(time.process_time() - started)
            return result

    shap.KernelExplainer = Timed
    try:
        return seconds(methods.WholeModelShap(model), instance), sum(inside)
    finally:
        shap.KernelExplainer = Timed.__base__


def main():
    print("| Task | Method | Ours, ms | shap alone, ms | Ratio |\n| --- | --- | --- | --- | --- |")
    for bundle in sys.argv[1:]:
        model = hxdsl.load(bundle)
        runs = {
            "HX-SHAP": (hx_shap, 21),
            "NN-SHAP": (nn_shap, 21),
            "Scallop-SHAP": (scallop_shap, 1),
        }
        for title, (measure, count) in runs.items():
            with threadpool_limits(1):
                pairs = [measure(model, model.examples[number]) for number in range(count)]
            ours, bare = (1000 * median(column) for column in zip(*pairs, strict=True))
            print(
                f"| {model.plan.name} | {title} | {ours:,.1f} | {bare:,.1f} | {ours / bare:.2f} |"
            )


if __name__ == "__main__":
    main()
