"""Tasks put to networks, and labelled examples put to one network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from hxdsl.arrays import Floats, Floats32, Ints
from hxdsl.network.labels import read_labels
from hxdsl.network.layers import Classifier
from hxdsl.training.dataset import Pool, Tasks
from hxdsl.training.goal import Goal
from hxdsl.training.layout import Layout
from hxdsl.training.tasks.splits import chunks

Read: TypeAlias = Callable[[Pool, Ints], Floats]  # the logits of some rows
Logits: TypeAlias = Mapping[str, Floats]  # by network


@dataclass(frozen=True, slots=True, eq=False)
class Labelled:
    """Rows of a pool with at least one known label."""

    pool: Pool
    rows: Ints

    @classmethod
    def among(cls, pool: Pool, rows: Ints) -> "Labelled":
        return cls(pool, rows[(pool.labels[rows] >= 0).any(axis=1)])


class Batch:
    """Some tasks, laid out so that each distinct example in them is read once."""

    def __init__(self, layout: Layout, goal: Goal, tasks: Tasks) -> None:
        self.layout, self.goal, self.pools, self.answers = layout, goal, tasks.pools, tasks.answers
        self.rows, self.slots = layout.distinct(tasks.picks)

    def logits(self, readers: Mapping[str, Read]) -> Logits:
        return {name: readers[name](self.pools[name], rows) for name, rows in self.rows.items()}

    def labels(self, logits: Logits) -> Ints:
        readers = self.layout.signature.readers
        read = {name: read_labels(own, readers[name].head_sizes) for name, own in logits.items()}
        return self.layout.labels(self.slots, read)

    def accuracy(self, logits: Logits) -> float:
        return float(self.goal.right(self.labels(logits), self.answers).mean())


def reading(classifier: Classifier) -> Read:
    """As the runtime reads: in float64."""
    return in_chunks(lambda x: classifier.logits(x.astype(np.float64)), classifier.outputs)


def in_chunks(logits: Callable[[Floats32], Floats], outputs: int) -> Read:
    def read(pool: Pool, rows: Ints) -> Floats:
        if len(rows) == 0:
            return np.empty((0, outputs))
        return np.concatenate([logits(pool.take(part)) for part in chunks(pool, rows)])

    return read


def answers_of(
    read: Read, sets: Sequence[Labelled], head_sizes: Sequence[int]
) -> tuple[Ints, Ints]:
    """The labels that are read and the known ones, both (examples, heads)."""
    none = [np.empty((0, len(head_sizes)), np.int64)]
    said = [read_labels(read(own.pool, own.rows), head_sizes) for own in sets]
    known = [own.pool.labels[own.rows] for own in sets]
    return np.concatenate(none + said), np.concatenate(none + known)


def subset(tasks: Tasks, chosen: Ints) -> Tasks:
    given = None if tasks.given is None else [tasks.given[at] for at in chosen]
    answers = [tasks.answers[at] for at in chosen]
    return replace(tasks, picks=tasks.picks[chosen], answers=answers, given=given)
