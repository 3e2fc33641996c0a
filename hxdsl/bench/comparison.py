"""Runs every method on one spec's held-out examples."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
import torch

from hxdsl import compiler
from hxdsl.bench import baseline as cnn
from hxdsl.bench import sufficiency
from hxdsl.bench.journal import Entry, Journal
from hxdsl.bench.methods import BaselineShap, Method, WholeModelShap, hierarchical
from hxdsl.errors import HxError, writing
from hxdsl.model import Model
from hxdsl.network.layers import Network
from hxdsl.spec.loader import load_spec

SMALL_EPSILON = 0.3  # for a spec whose own is 1 or more


@dataclass(frozen=True, slots=True)
class Effort:
    instances: int
    slow_instances: int  # for Scallop-SHAP
    cnn_samples: int  # tasks shown to the baseline, counting repeats


@dataclass(frozen=True, slots=True)
class Results:
    model: Model
    training: Entry  # seconds
    baseline: Entry | None
    methods: dict[str, list[Entry]]  # for each instance: sets, seconds, verdicts


def compare(path: Path, out: Path, effort: Effort, progress: Callable[[str], None]) -> Results:
    """Does only what an earlier run on the same model has left undone."""
    return _Comparison(path, out / path.stem, effort, progress).run()


class _Comparison:
    def __init__(
        self, path: Path, folder: Path, effort: Effort, progress: Callable[[str], None]
    ) -> None:
        self.spec, self.effort, self.progress = load_spec(path), effort, progress
        if not self.spec.networks:
            raise HxError(f"{path}: has no network, so there are no methods to compare")
        progress(f"{path.stem}: building")
        self.model, self.training = _built(path, folder)
        bundle = self.model.bundle  # its recipe covers the test data, which its digest may not
        hashes = bundle.digest, bundle.origin.recipe, bundle.origin.text
        self.journal = Journal(folder / f"results-{''.join(each[:8] for each in hashes)}")
        own = self.model.plan.policy.epsilon
        self.epsilons = (1.0, own if own < 1 else SMALL_EPSILON)
        self.cnn_name = f"cnn-{effort.cnn_samples}"

    def run(self) -> Results:
        model, effort = self.model, self.effort
        model.example()  # refuses a spec without data
        methods = {}
        if all(isinstance(network, Network) for network in model.bundle.networks.values()):
            for epsilon in self.epsilons:
                make = partial(hierarchical, model, neural="formal", epsilon=epsilon)
                title = f"HX-formal, epsilon {epsilon:g}"
                methods[title] = self._measure(
                    f"formal-{epsilon:g}", make, effort.instances, proved_at=epsilon
                )
        make = partial(hierarchical, model, neural="shap", symbolic="smallest")
        methods["HX-SHAP"] = self._measure("hx-shap", make, effort.instances)
        methods["Scallop-SHAP"] = self._measure(
            "scallop-shap", partial(WholeModelShap, model), effort.slow_instances, warm=False
        )
        baseline = None
        if cnn.has_baseline(self.spec, model.plan.signature):
            baseline = self.journal.once(self.cnn_name, self._train_baseline)
            methods["NN-SHAP"] = self._measure(
                f"{self.cnn_name}-shap", lambda: BaselineShap(self._baseline), effort.instances
            )
        return Results(model, self.training, baseline, methods)

    def _measure(
        self,
        name: str,
        make: Callable[[], Method],
        count: int,
        warm: bool = True,
        proved_at: float = -1,
    ) -> list[Entry]:
        examples = self.model.examples
        count = min(count, len(examples))

        @cache
        def method() -> Method:
            made = make()
            if warm:  # a first call also loads kernels and libraries
                made(examples[0])
            return made

        def measure(number: int) -> Entry:
            self.progress(f"{self.spec.name}: {name} {number + 1}/{count}")
            explain, instance, started = method(), examples[number], time.process_time()
            sets = explain(instance)
            seconds = time.process_time() - started
            verdicts = [
                sufficiency.check(self.model.bundle, instance, sets, each, proved_at).name.lower()
                for each in self.epsilons
            ]
            return {"sets": list(sets.items()), "seconds": seconds, "verdicts": verdicts}

        return [self.journal.once(f"{name}-{n}", partial(measure, n)) for n in range(count)]

    def _train_baseline(self) -> Entry:
        self.progress(f"{self.spec.name}: training the CNN")
        started = time.process_time()
        trained, accuracy = cnn.train(self.spec, self.model.bundle, self.effort.cnn_samples)
        seconds = time.process_time() - started
        weights = torch.nn.utils.parameters_to_vector(trained.module.parameters())
        with writing(self._weights_file):
            np.save(self._weights_file, weights.numpy(force=True))
        return {"seconds": seconds, "accuracy": accuracy, "answers": trained.answers}

    @cached_property
    def _baseline(self) -> cnn.Baseline:
        if not self._weights_file.exists():
            self._train_baseline()
        answers = self.journal.once(self.cnn_name, self._train_baseline)["answers"]
        loaded = cnn.untrained(self.model.bundle, [tuple(map(tuple, rows)) for rows in answers])
        weights = torch.from_numpy(np.load(self._weights_file))
        torch.nn.utils.vector_to_parameters(weights, loaded.module.parameters())
        return loaded

    @property
    def _weights_file(self) -> Path:
        return self.journal.folder / f"{self.cnn_name}.npy"


def _built(path: Path, folder: Path) -> tuple[Model, Entry]:
    """The model, and the time of the build that made it."""
    journal, bundle, started = Journal(folder), folder / "bundle", time.process_time()
    training = journal.recall("training")
    report = compiler.refresh(path, bundle) if training else compiler.build(path, bundle)
    if report or not training:
        seconds = time.process_time() - started
        training = journal.keep("training", {"seconds": seconds})
    return Model(bundle), training
