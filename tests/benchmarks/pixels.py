"""Speed and size of pixel explanations, as Markdown tables.

python -m tests.benchmarks.pixels [TABLE ...] [--networks FOLDER] [--only TEXT]

FOLDER holds VeriX's `mnist-10x2.onnx`. Networks are trained here, with a seed not used in tuning.
"""

import argparse
import resource
import shutil
import tempfile
import time
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from statistics import mean, median

import numpy as np
from threadpoolctl import threadpool_limits

import hxdsl
from hxdsl.bundle.signature import Head, Reader, Space
from hxdsl.network.onnx.importer import import_onnx
from hxdsl.verifier.changes import reach
from hxdsl.verifier.orders import paper_order
from hxdsl.verifier.query import Region
from hxdsl.verifier.reasons import sufficient_features
from tests.benchmarks.pixel_networks import SPECS, Trained, digits, enlarged, pairs, tiles, train

SEED = 2027
PICTURES = 20
PEER_PICTURES, PEER_QUERIES = 3, 8
DIGIT_NETWORKS = {  # classes, layers
    "784-10-10-2": (2, [10, 10]),
    "784-20-12-5": (5, [20, 12]),
    "784-16-16-10": (10, [16, 16]),
    "784-32-10": (10, [32]),
    "784-64-10": (10, [64]),
    "784-128-64-10": (10, [128, 64]),
    "conv 4, stride 2, dense 32": (10, [("conv", 4, 4, 2), 32]),
    "conv 8, maxpool, dense 32": (10, [("conv", 8, 3, 1), ("max", 2), 32]),
    "conv 4, avgpool, conv 8, avgpool": (
        10,
        [("conv", 4, 5, 1), ("avg", 2), ("conv", 8, 3, 1), ("avg", 2)],
    ),
}
SPEED = {
    "784-10-10-2": [0.2, 0.3, 1.0],
    "784-20-12-5": [0.05, 0.2],
    "784-16-16-10": [0.1],
    "784-32-10": [0.1],
    "mnist-10x2.onnx": [0.05, 0.2],
    "lex6.hx": [1.0],
    "1200-128-4": [0.2],
    "pacman.hx": [0.2],
}
SIZE = {
    "pacman.hx": [0.2],
    "784-10-10-2": [1.0, 0.3],
    "mnist-10x2.onnx": [0.05, 0.2],
}
SEEDS = {f"lex6.hx, seed = {seed}": [1.0, 0.3] for seed in (0, *range(SEED, SEED + 5))}
LARGE = {
    "784-32-10": [1.0],
    "784-64-10": [0.1, 1.0],
    "784-128-64-10": [0.1],
    "conv 4, stride 2, dense 32": [0.1],
    "conv 8, maxpool, dense 32": [0.1],
    "conv 4, avgpool, conv 8, avgpool": [0.1],
}
GROWN = {"dense": [32, 16], "conv": [("conv", 8, 3, 1), ("max", 2), 16]}
SIDES = ["28x28x1", "32x32x3", "64x64x3", "96x96x1", "128x128x3", "224x224x3"]
GROWTH = {f"{kind} on {side}": [0.1] for kind in GROWN for side in SIDES}
GROWTH["1568-64-100"] = [0.1]
SYSTEM = {"784-16-16-10": [0.2], "784-32-10": [0.2], "mnist-10x2.onnx": [0.1]}


@lru_cache(maxsize=4)
def trained(name, folder):
    if name.endswith(".onnx"):
        reader = Reader("digit", Space("image", (28, 28, 1)), (Head(None, tuple(range(10))),))
        pictures = np.random.default_rng(SEED).permutation(digits()[0].reshape(-1, 784))
        return Trained(import_onnx(folder / name, reader), (28, 28, 1), pictures, np.nan)
    if ".hx" in name:
        return built(*name.split(", ", 1))
    if name == "1200-128-4":
        return train(tiles(), 4, [128], SEED, epochs=5)
    if name == "1568-64-100":
        return train(pairs(), 100, [64], SEED, epochs=6)
    if " on " in name:
        kind, size = name.split(" on ")
        side, _, channels = map(int, size.split("x"))
        rate = 3e-3 * (784 / side**2 / channels) ** 0.7  # or the ReLUs of large networks die
        epochs = 15 if kind == "dense" or side < 100 else 4
        return train(enlarged(side, channels), 10, GROWN[kind], SEED, epochs, rate)
    return train(digits(), *DIGIT_NETWORKS[name], SEED)


@cache
def built(spec, settings=f"seed = {SEED}"):
    """A shipped spec's network as `hxc build` trains it, with its held-out pictures."""
    with tempfile.TemporaryDirectory() as folder:
        path = shutil.copytree(SPECS, Path(folder, "specs")) / spec
        path.write_text(f"{path.read_text()}\ntrain {{ {settings} }}\n")
        model = hxdsl.build(path, out=Path(folder, "bundle"))
        [(name, network)] = model.bundle.networks.items()
        pictures = np.array([value for task in islice(model.examples, 20) for value in task.values])
        shape = model.plan.signature.readers[name].space.shape
        return Trained(network, shape, pictures, model.accuracy, (spec, settings))


def regions(model, epsilon):
    heads = [model.network.outputs]
    for picture in model.pictures:
        yield Region.around(model.network, picture, epsilon, (0, 1), model.shape, heads, 1e-4)


def timed(region, allowed=None, **options):
    allowed = allowed or region.labels(region.point)
    started = time.process_time()
    reason = sufficient_features(region, [allowed], **options)
    return reason, time.process_time() - started


def not_empty(model, epsilon, count, order):
    runs = ((region, *timed(region, order=order)) for region in regions(model, epsilon))
    return list(islice((run for run in runs if run[1].features), count))


def pixels(reasons):
    return f"{mean(len(reason.features) for reason in reasons):.1f}"


def milliseconds(seconds):
    return f"{1e3 * median(seconds):,.1f}", f"{1e3 * max(seconds):,.0f}"


def speed(model, epsilon):
    """Pixels | Undecided | Median ms | Most ms | Marabou, s | Times faster | Cut off | Differ"""
    from tests.benchmarks.marabou_loop import estimate

    runs = not_empty(model, epsilon, PICTURES, "paper")
    _, reasons, seconds = zip(*runs, strict=True)
    peers = [
        estimate(region, paper_order(region), set(reason.features), PEER_QUERIES)
        for region, reason, _ in runs[:PEER_PICTURES]
    ]
    return [
        pixels(reasons),
        sum(len(reason.undecided) for reason in reasons),
        *milliseconds(seconds),
        f"{median(peer.seconds for peer in peers):,.0f}",
        f"{median(peer.seconds / own for peer, own in zip(peers, seconds, strict=False)):,.0f}",
        sum(peer.cut_off for peer in peers),
        sum(peer.disagreements for peer in peers),
    ]


def size(model, epsilon):
    """Accuracy | `paper` | `auto` | Lower bound | Undecided | `auto`, median ms | Most ms"""
    some = list(islice(regions(model, epsilon), 50))
    reasons, seconds = zip(*(timed(region, lower_bound=True) for region in some), strict=True)
    return [
        "" if np.isnan(model.accuracy) else f"{model.accuracy:.1%}",
        pixels(timed(region, order="paper")[0] for region in some),
        pixels(reasons),
        f"{mean(reason.lower_bound for reason in reasons):.1f}",
        sum(len(reason.undecided) for reason in reasons),
        *milliseconds(seconds),
    ]


def seeds(model, epsilon):
    """Accuracy | `paper` | `auto` | Share | Compact: accuracy | `auto` | Share | Undecided"""

    def reasons(network, order):
        return [timed(region, order=order)[0] for region in islice(regions(network, epsilon), 50)]

    spec, settings = model.built_from
    paper, cells, undecided = reasons(model, "paper"), [], 0
    for network in (model, built(spec, f"{settings}, compact = true")):
        found = reasons(network, "auto")
        share = sum(len(r.features) for r in found) / sum(len(r.features) for r in paper)
        cells += [f"{network.accuracy:.1%}", pixels(found), f"{share:.0%}"]
        undecided += sum(len(reason.undecided) for reason in found)
    return [cells[0], pixels(paper), *cells[1:], undecided]


def large(model, epsilon):
    """Accuracy | Pixels | Undecided share | Proved minimal | Median ms | Most ms"""
    _, reasons, seconds = zip(*not_empty(model, epsilon, 6, "auto"), strict=True)
    undecided = sum(len(r.undecided) for r in reasons) / sum(len(r.features) for r in reasons)
    minimal = f"{sum(reason.minimal for reason in reasons)} of {len(reasons)}"
    accuracy = f"{model.accuracy:.1%}"
    return [accuracy, pixels(reasons), f"{undecided:.0%}", minimal, *milliseconds(seconds)]


def growth(model, epsilon):
    """Features | Kept | Undecided | Seconds | Why not: changed | Proved minimal | Seconds"""
    region = next(regions(model, epsilon))
    reason, seconds = timed(region)
    started = time.process_time()
    change = reach(region, [int(np.argsort(region.network.logits(region.point))[-2])])
    counts = (
        f"{count:,}" for count in (region.features, len(reason.features), len(reason.undecided))
    )
    moved = {True: f"{len(change.features):,}", False: "unreachable", None: "unknown"}[
        change.reached
    ]
    minimal = "yes" if change.minimal else "no" if change.reached else ""
    return [*counts, f"{seconds:.2f}", moved, minimal, f"{time.process_time() - started:.2f}"]


def system(model, epsilon):
    """Own label: pixels | Mean ms | Own label and three more: pixels | Mean ms | Undecided"""
    rng, alone, several = np.random.default_rng(SEED), [], []
    for region in islice(regions(model, epsilon), PICTURES):
        [label] = region.labels(region.point)
        others = rng.choice(np.delete(np.arange(10), label), 3, replace=False)
        alone.append(timed(region))
        several.append(timed(region, [label, *others]))
    cells = []
    for runs in (alone, several):
        reasons, seconds = zip(*runs, strict=True)
        cells += [pixels(reasons), f"{1e3 * mean(seconds):.0f}"]
    return [*cells, sum(len(reason.undecided) for reason, _ in alone + several)]


TABLES = {
    "speed": (speed, SPEED),
    "size": (size, SIZE),
    "seeds": (seeds, SEEDS),
    "large": (large, LARGE),
    "growth": (growth, GROWTH),
    "system": (system, SYSTEM),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=", ".join(TABLES))
    parser.add_argument("--networks", type=Path)
    parser.add_argument("--only", default="", help="only networks whose name holds this")
    options = parser.parse_args()
    threadpool_limits(1)
    timed(next(regions(trained("784-10-10-2", options.networks), 1.0)), lower_bound=True)  # warm up
    for row, cases in map(TABLES.__getitem__, options.tables):
        print(f"\n| Network | Epsilon | {row.__doc__} |")
        print("| --- " * (3 + row.__doc__.count("|")) + "|")
        for name, epsilons in cases.items():
            if options.only not in name or (name.endswith(".onnx") and not options.networks):
                continue
            for epsilon in epsilons:
                cells = [name, f"{epsilon:g}", *row(trained(name, options.networks), epsilon)]
                print("|", " | ".join(map(str, cells)), "|", flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"\nPeak memory, with training and the peer: {peak:,.0f} MiB")


if __name__ == "__main__":
    main()
