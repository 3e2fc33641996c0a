"""Examples and tasks in the form that training reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hxdsl.arrays import Floats, Floats32, Ints
from hxdsl.bundle.instance import InputValue, Instance
from hxdsl.bundle.signature import Signature, Space
from hxdsl.reading.labels import value_of
from hxdsl.reading.samples import Sample, exact
from hxdsl.values import Decision, Value


@dataclass(frozen=True, slots=True, eq=False)
class Pool:
    """Inputs for one network. A large pool is mapped from a file, so take a batch at a time."""

    space: Space
    samples: Sample  # (count, size): floats, or bytes that stand for shares of the range
    labels: Ints  # (count, heads): positions in each head's labels, -1 where unknown
    notes: tuple[str, ...] = ()  # what reading changed

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints) -> Floats32:
        """(…) rows -> (…, size) values."""
        samples = self.samples.take(rows, axis=0)
        if samples.dtype.kind == "f":
            return samples.astype(np.float32, copy=False)
        if (self.space.low, self.space.high) == ((0.0,), (1.0,)):
            return np.asarray(np.divide(samples, 255, dtype=np.float32))
        return exact(samples, self.space).astype(np.float32)

    def values(self, row: int) -> Floats:
        """One input as an instance holds it."""
        return exact(self.samples[row], self.space)


@dataclass(frozen=True, slots=True, eq=False)
class Tasks:
    signature: Signature
    pools: dict[str, Pool]  # by network
    picks: Ints  # (tasks, inputs): a row of the pool, or a plain input's label; -1 if absent
    answers: Sequence[Decision]
    given: Sequence[dict[int, Value | None]] | None = None  # a task's own plain values, by input

    def __len__(self) -> int:
        return len(self.picks)

    def instance(self, task: int) -> Instance:
        inputs = range(len(self.signature.inputs))
        return Instance(tuple(self._value(task, i) for i in inputs), answer=self.answers[task])

    def _value(self, task: int, position: int) -> InputValue:
        pick, source = int(self.picks[task, position]), self.signature.inputs[position]
        if pick < 0:
            return None
        if source.network is not None:
            return self.pools[source.network].values(pick)
        if self.given is not None:
            return self.given[task][position]
        return value_of(self.signature.variables[source.variables[0]].labels[pick])
