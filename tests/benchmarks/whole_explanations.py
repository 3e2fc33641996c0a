"""What the whole system's scope saves, what one set for several heads costs, and `hxc verify`.

Give the path of a trained ten-class MNIST network in ONNX to add it to the comparison.
"""

import json
import sys
import time
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

import hxdsl
from hxdsl.audit.auditor import audit
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.policy import Policy
from hxdsl.explain.case import region_of
from hxdsl.explain.explainer import Explainer
from hxdsl.verifier.reasons import sufficient_features
from tests.benchmarks.pixel_networks import digits, train
from tests.explain.systems import System

SPECS = Path(__file__).parents[2] / "specs"
INSTANCES = 30
CHECKED, PATIENCE = 5, 60
CHECKS = {
    "784-100-10": ([100], 0.1),
    "784-64-64-10": ([64, 64], 0.1),
    "784-200-100-10": ([200, 100], 0.05),
    "conv 8, dense 32": ([("conv", 8, 5, 2), 32], 0.08),
}
COMPARISON = """
network reader {{ input = image(28, 28), labels = 0..9, {network} }}
input left: reader
input right: reader
rules {{ rel larger(a > b) = left(a), right(b) }}
output larger
data {{ reader = mnist() }}
{train}
"""


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), 1000 * (time.process_time() - start)


def explained(model, **options):
    """Each held-out instance's explanation, and its milliseconds."""
    options |= {"workers": 1, "derivation": False, "lower_bound": False}
    model.explain(model.example(INSTANCES), **options)
    return [timed(model.explain, model.example(at), **options) for at in range(INSTANCES)]


def pixels(result):
    return sum(len(reason.features or ()) for reason in result.inputs)


def scopes(name, model, epsilon):
    sizes, times, proved = [], [], 0
    for scope in ("input", "system"):
        runs = explained(model, epsilon=epsilon, scope=scope)
        sizes.append(mean(pixels(result) for result, _ in runs))
        times.append(mean(milliseconds for _, milliseconds in runs))
        proved += sum(result.guarantee.minimal for result, _ in runs)
    print(
        f"| {name} | {epsilon} | {sizes[0]:.0f} | {sizes[1]:.0f} | {1 - sizes[1] / sizes[0]:.0%} "
        f"| {times[0]:.0f} | {times[1]:.0f} | {proved} of {2 * INSTANCES} |",
        flush=True,
    )


def union_of_heads(model, result):
    (reason,) = result.inputs
    region, features = region_of(model.bundle, result.instance, result.policy, 0), set()
    for head in reason.heads:
        alone = [labels if at == head else None for at, labels in enumerate(reason.allowed)]
        features.update(sufficient_features(region, alone).features)
    return len(features)


def heads(model, epsilon):
    """Only scenes whose reason names several heads: for the others the two are the same."""
    runs = [run for run in explained(model, epsilon=epsilon) if len(run[0].inputs[0].heads) > 1]
    apart = [timed(union_of_heads, model, result) for result, _ in runs]
    joint = [(pixels(result), milliseconds) for result, milliseconds in runs]
    cells = [mean(run[column] for run in each) for column in (0, 1) for each in (apart, joint)]
    print(
        f"| {epsilon} | {len(runs)} | {' | '.join(f'{cell:.0f}' for cell in cells)} |", flush=True
    )


def checking(name, layers, epsilon, folder):
    trained = train(digits(), 10, layers, seed=0, epochs=3)
    system = System().read("x", trained.network, (10,))
    gates = system.gates()
    bundle = system.finish(gates, {(label,): gates.leaf(0, label) for label in range(10)})
    explainer, audits = Explainer(bundle), []
    for picture in trained.pictures[:CHECKED]:
        result = explainer.explain(Instance((picture.ravel(),)), Policy(epsilon=epsilon))
        result.save(folder / "saved.json")
        audits.append(timed(audit, bundle, folder / "saved.json", PATIENCE))
    confirmed = sum(found.verdict == "confirmed" for found, _ in audits)
    seconds = [milliseconds / 1000 for _, milliseconds in audits]
    times = f"{median(seconds):.2f} | {max(seconds):.2f}"
    print(f"| {name} | {epsilon} | {confirmed} of {CHECKED} | {times} |", flush=True)


def comparison(folder, name, network, training=""):
    (spec := folder / f"{name}.hx").write_text(COMPARISON.format(network=network, train=training))
    return hxdsl.build(spec, folder / name)


def main():
    with TemporaryDirectory() as name, threadpool_limits(1):
        folder, layers = Path(name), "layers = [dense(16), relu, dense(10)]"
        models = {"784-16-10": comparison(folder, "own", layers, "train { supervise = 1 }")}
        for weights in map(Path, sys.argv[1:]):
            setting = f"weights = {json.dumps(str(weights.resolve()))}"
            models[weights.name] = comparison(folder, "given", setting)
        print("| Network | Epsilon | Pixels, `input` | `system` | Saved ", end="")
        print("| ms, `input` | `system` | Proved minimal |\n| --- |" + " ---: |" * 7)
        for name, model in models.items():
            for epsilon in (0.05, 0.2):
                scopes(name, model, epsilon)
        driving = hxdsl.build(SPECS / "driving.hx", folder / "driving")
        print("\n| Epsilon | Scenes | Pixels, union | joint | ms, union | joint |")
        print("|" + " ---: |" * 6)
        for epsilon in (0.05, 0.1):
            heads(driving, epsilon)
        print("\n| Network | Epsilon | Confirmed | Median s | Longest s |\n| --- |" + " ---: |" * 4)
        for name, (layers, epsilon) in CHECKS.items():
            checking(name, layers, epsilon, folder)


if __name__ == "__main__":
    main()
