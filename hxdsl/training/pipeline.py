"""From a spec's data to trained networks and what is known of them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hxdsl.arrays import Floats, Floats32
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.signature import Space
from hxdsl.network.layers import Classifier
from hxdsl.spec.lowering import Lowered
from hxdsl.spec.model import Spec
from hxdsl.training.goal import Goal
from hxdsl.training.labels import findings
from hxdsl.training.labels.naming import named
from hxdsl.training.layout import Layout
from hxdsl.training.tasks.batch import Batch, answers_of, reading
from hxdsl.training.tasks.partition import Partition, partition
from hxdsl.training.tasks.table_rows import held_out_rows, is_tested_on_rows

if TYPE_CHECKING:
    from hxdsl.training.probability.loss import Engine

_SAMPLE_VALUES = 1 << 22  # in the typical inputs that give means and scales
_FEWEST_IN_MEAN = 5  # a mean of fewer examples would give them away
_MARGIN_SAMPLES = 256
_EXAMPLES, _EXAMPLE_VALUES = 200, 1 << 23  # the most that are kept for `--example`


@dataclass(frozen=True, slots=True, eq=False)
class Fitted:
    networks: dict[str, Classifier]
    means: dict[str, Floats]
    samples: dict[str, Floats]  # typical inputs, for the networks that have data
    accuracy: float | None  # of the decision, on test tasks
    label_accuracy: dict[str, tuple[float | None, ...]]  # of each head
    warnings: tuple[str, ...]  # for every report
    notes: tuple[str, ...]  # for the build
    examples: Sequence[Instance]  # test tasks
    seconds: float  # of training alone


def fit(spec: Spec, lowered: Lowered, imported: Mapping[str, Classifier]) -> Fitted:
    """Train every network that is not in `imported`, and measure all of them."""
    layout, readers = Layout(lowered.signature), lowered.signature.readers
    goal = Goal.of(lowered.program, spec)
    learners = [name for name in layout.networks if name not in imported]
    engine = _engine(spec, goal, lowered.scallop) if learners else None
    data = partition(spec, layout, goal, learners)
    samples = _samples(data, np.random.default_rng([abs(spec.train.seed), 2]))
    networks, seconds = dict(imported), 0.0
    if learners:
        from hxdsl.training.trainer.train import train

        started = time.perf_counter()
        trained = train(spec, data, {name: samples[name] for name in learners}, imported, engine)
        networks |= named(data, trained, imported)
        seconds = time.perf_counter() - started
    if is_tested_on_rows(spec):
        accuracy, examples = held_out_rows(spec, lowered, data.notes)
    else:
        accuracy, examples = _accuracy(spec, data, networks), _examples(data)
    return Fitted(
        networks=networks,
        means={name: _mean(readers[name].space, samples.get(name)) for name in networks},
        samples={name: own[:_MARGIN_SAMPLES].astype(np.float64) for name, own in samples.items()},
        accuracy=accuracy,
        label_accuracy=_check_labels(data, networks, imported, accuracy),
        warnings=tuple(data.warnings),
        notes=tuple(dict.fromkeys(data.notes)),
        examples=examples,
        seconds=seconds,
    )


def _engine(spec: Spec, goal: Goal, scallop: str) -> "Engine | None":
    """Also refuses a missing device or scallopy before any data is read."""
    from hxdsl.training.trainer.train import device_of

    device_of(spec.train.device)
    if spec.train.engine == "builtin":
        return None
    from hxdsl.training.modules.scallop import ScallopEngine

    return ScallopEngine(goal, scallop, goal.program.inputs)


def _samples(data: Partition, rng: np.random.Generator) -> dict[str, Floats32]:
    sources = {name: (own[0].pool, own[0].rows) for name, own in data.checks.items() if own}
    if tasks := data.train or data.test:
        picked = data.layout.distinct(tasks.picks)[0]
        picked |= {name: rows for name, rows in data.learned_rows().items() if len(rows)}
        sources |= {name: (tasks.pools[name], rows) for name, rows in picked.items()}
    samples = {}
    for name, (pool, rows) in sources.items():
        most = int(np.clip(_SAMPLE_VALUES // pool.space.size, 32, 4096))
        if len(rows):
            samples[name] = pool.take(rng.permutation(rows)[:most])
    return samples


def _mean(space: Space, sample: Floats32 | None) -> Floats:
    low, high = (np.broadcast_to(bound, space.size) for bound in (space.low, space.high))
    if sample is None or len(sample) < _FEWEST_IN_MEAN:
        return np.asarray((low + high) / 2)
    return np.asarray(np.clip(sample.mean(axis=0, dtype=np.float64), low, high))


def _accuracy(spec: Spec, data: Partition, networks: Mapping[str, Classifier]) -> float | None:
    if not (data.layout.networks or spec.data.tasks or spec.test.tasks):
        return None  # the rules gave these tasks their answers
    if data.test is None:
        if data.train is not None:
            data.notes.append("there is too little data to hold any out, so accuracy is unknown")
        return None
    batch = Batch(data.layout, data.goal, data.test)
    return batch.accuracy(batch.logits({name: reading(own) for name, own in networks.items()}))


def _check_labels(
    data: Partition,
    networks: Mapping[str, Classifier],
    imported: Mapping[str, Classifier],
    accuracy: float | None,
) -> dict[str, tuple[float | None, ...]]:
    accuracies = {}
    for name, network in networks.items():
        reader = data.layout.signature.readers[name]
        said, known = answers_of(reading(network), data.checks[name], reader.head_sizes)
        accuracies[name] = findings.head_accuracies(said, known)
        if name in imported:
            data.warnings += findings.poor_import(reader, accuracies[name])
        elif accuracy is not None:
            data.warnings += findings.shortcuts(reader, said, known, accuracy)
    return accuracies


def _examples(data: Partition) -> list[Instance]:
    if data.test is None:
        return []
    readers = data.layout.signature.readers
    inputs = data.layout.networks.items()
    values = 1 + sum(len(own.inputs) * readers[name].space.size for name, own in inputs)
    count = min(len(data.test), _EXAMPLES, max(5, _EXAMPLE_VALUES // values))
    return [data.test.instance(task) for task in range(count)]
