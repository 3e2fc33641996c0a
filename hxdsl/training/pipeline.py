"""From a spec's data to trained networks and what is known of them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hxdsl.arrays import Bools, Floats, Floats32, Ints
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.signature import Signature, Space
from hxdsl.circuit.program import GroundProgram, InputFact
from hxdsl.network.layers import Classifier, Network
from hxdsl.spec.model import Spec
from hxdsl.training import findings
from hxdsl.training.course import Course, prepare
from hxdsl.training.exam import Exam, Labelled, answers_of, reading, subset
from hxdsl.training.goal import Goal
from hxdsl.training.layout import Layout
from hxdsl.training.naming import best_order, harmless_orders, rearranged, reordered
from hxdsl.training.symmetry import ambiguous_labels

if TYPE_CHECKING:
    from hxdsl.training.objective import Engine

_SAMPLE_VALUES = 1 << 22  # in the typical inputs that give means and scales
_FEWEST_IN_MEAN = 5  # a mean of fewer examples would give them away
_MARGIN_SAMPLES = 256
_EXAMPLES, _EXAMPLE_VALUES = 200, 1 << 23  # the most that are kept for `--example`
_NAMING_TASKS, _NAMING_EXAMPLES = 512, 2000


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


def fit(
    spec: Spec,
    signature: Signature,
    program: GroundProgram,
    scallop: str,
    facts: Sequence[InputFact],
    imported: Mapping[str, Classifier],
) -> Fitted:
    """Train every network that is not in `imported`, and measure all of them."""
    layout, goal = Layout(signature), Goal(program, spec.output, spec.assumptions, spec.tolerance)
    learners = [name for name in layout.seats if name not in imported]
    engine = _engine(spec, goal, scallop, facts) if learners else None
    course = prepare(spec, layout, goal, learners)
    samples = _samples(course, np.random.default_rng([abs(spec.train.seed), 2]))
    networks, started = dict(imported), time.perf_counter()
    if learners:
        from hxdsl.training.learning import learn

        trained = learn(spec, course, {name: samples[name] for name in learners}, imported, engine)
        networks |= _named(course, trained, imported)
    seconds = time.perf_counter() - started if learners else 0.0
    accuracy = _accuracy(
        course, networks, measured=bool(networks or spec.data.tasks or spec.test.tasks)
    )
    return Fitted(
        networks=networks,
        means={name: _mean(signature.readers[name].space, samples.get(name)) for name in networks},
        samples={name: own[:_MARGIN_SAMPLES].astype(np.float64) for name, own in samples.items()},
        accuracy=accuracy,
        label_accuracy=_check_labels(course, networks, imported, accuracy),
        warnings=tuple(course.warnings),
        notes=tuple(dict.fromkeys(course.notes)),
        examples=_examples(course),
        seconds=seconds,
    )


def _engine(spec: Spec, goal: Goal, scallop: str, facts: Sequence[InputFact]) -> "Engine | None":
    """Also refuses a missing device or scallopy before any data is read."""
    from hxdsl.training.learning import device_of

    device_of(spec.train.device)
    if spec.train.engine == "builtin":
        return None
    from hxdsl.training.scallop import ScallopEngine

    return ScallopEngine(goal, scallop, facts)


def _samples(course: Course, rng: np.random.Generator) -> dict[str, Floats32]:
    sources = {name: (own[0].pool, own[0].rows) for name, own in course.checks.items() if own}
    if tasks := course.train or course.test:
        picked = course.layout.distinct(tasks.picks)[0]
        picked |= {name: rows for name, rows in course.learned_rows().items() if len(rows)}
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


def _named(
    course: Course, trained: Mapping[str, Network], imported: Mapping[str, Classifier]
) -> dict[str, Network]:
    """Put swapped labels right, and warn of those that nothing can name."""
    assert course.train is not None
    tasks = subset(course.train, np.arange(min(len(course.train), _NAMING_TASKS)))
    exam, readers = Exam(course.layout, course.goal, tasks), course.layout.signature.readers
    logits = exam.logits({name: reading(own) for name, own in {**imported, **trained}.items()})
    rng = np.random.default_rng(0)
    wanted, witnessed = {}, {}
    for name, network in trained.items():
        sizes = readers[name].head_sizes
        sets = [
            Labelled(s.pool, rng.permutation(s.rows)[:_NAMING_EXAMPLES]) for s in course.known[name]
        ]
        said, known = answers_of(reading(network), sets, sizes)
        wanted[name] = best_order(readers[name], said, known)
        witnessed[name] = _witnessed(known, sizes)
    orders = harmless_orders(exam, logits, wanted)
    for name, places in ambiguous_labels(exam, rearranged(logits, orders), witnessed, rng).items():
        course.warnings.append(findings.ambiguity(readers[name], places))
    return {name: reordered(network, orders[name]) for name, network in trained.items()}


def _witnessed(known: Ints, head_sizes: Sequence[int]) -> Bools:
    each = zip(head_sizes, known.T, strict=True)
    return np.concatenate([np.isin(np.arange(size), labels) for size, labels in each])


def _accuracy(course: Course, networks: Mapping[str, Classifier], measured: bool) -> float | None:
    if course.test is None or not measured:
        if course.train is not None:
            course.notes.append("there is too little data to hold any out, so accuracy is unknown")
        return None
    exam = Exam(course.layout, course.goal, course.test)
    return exam.accuracy(exam.logits({name: reading(own) for name, own in networks.items()}))


def _check_labels(
    course: Course,
    networks: Mapping[str, Classifier],
    imported: Mapping[str, Classifier],
    accuracy: float | None,
) -> dict[str, tuple[float | None, ...]]:
    accuracies = {}
    for name, network in networks.items():
        reader = course.layout.signature.readers[name]
        said, known = answers_of(reading(network), course.checks[name], reader.head_sizes)
        accuracies[name] = findings.head_accuracies(said, known)
        if name in imported:
            course.warnings += findings.poor_import(reader, accuracies[name])
        elif accuracy is not None:
            course.warnings += findings.shortcuts(reader, said, known, accuracy)
    return accuracies


def _examples(course: Course) -> list[Instance]:
    if course.test is None:
        return []
    readers = course.layout.signature.readers
    seats = course.layout.seats.items()
    values = 1 + sum(len(own.inputs) * readers[name].space.size for name, own in seats)
    count = min(len(course.test), _EXAMPLES, max(5, _EXAMPLE_VALUES // values))
    return [course.test.instance(task) for task in range(count)]
