"""What an engine is asked, and what it answers."""

import math
import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol, TypeAlias

import numpy as np

from hxdsl.arrays import Bools, Floats
from hxdsl.network.labels import head_slices, read_labels
from hxdsl.network.layers import Network, Shape

# For each head, the label positions that it may take. None: any, and nobody asks which.
Allowed: TypeAlias = Sequence[Collection[int] | None]


@dataclass(frozen=True, slots=True, eq=False)
class Region:
    """A network's input and how far each value may move. Values are flat, channel last."""

    network: Network
    point: Floats
    low: Floats
    high: Floats
    shape: Shape  # a feature is one (row, column); a vector of n is (1, n, 1)
    heads: tuple[int, ...]  # how many of the logits each head has
    margin: float

    @classmethod
    def around(
        cls,
        network: Network,
        point: Floats,
        epsilon: float,
        limits: tuple[Floats | float, Floats | float],
        shape: Shape,
        heads: Sequence[int],
        margin: float,
    ) -> "Region":
        """Every value within `epsilon` of its own and inside `limits`, the input's range."""
        point = np.array(point, dtype=np.float64).ravel()
        low, high = point - epsilon, point + epsilon
        # Witnesses must not pass epsilon by a rounding. Proofs allow for the last bit.
        low = np.where(point - low > epsilon, np.nextafter(low, point), low)
        high = np.where(high - point > epsilon, np.nextafter(high, point), high)
        low, high = np.clip(low, limits[0], point), np.clip(high, point, limits[1])
        return cls(network, point, low, high, shape, tuple(heads), float(margin))

    @property
    def features(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def channels(self) -> int:
        return self.shape[2]

    def box(self, free: Bools) -> tuple[Floats, Floats]:
        """The least and greatest values when only the `free` features move."""
        moves = free.repeat(self.channels)
        return np.where(moves, self.low, self.point), np.where(moves, self.high, self.point)

    def moved(self, point: Floats) -> Bools:
        """The features at which a point differs from the input."""
        return np.asarray((point != self.point).reshape(self.features, -1).any(1))

    def head_logits(self) -> list[range]:
        return [range(head.start, head.stop) for head in head_slices(self.heads)]

    def labels(self, point: Floats) -> tuple[int, ...]:
        return tuple(read_labels(self.network.logits(point), self.heads).tolist())


@dataclass(frozen=True, slots=True)
class Contest:
    """Its gap is `max(logits[holders]) - logits[rival]`."""

    holders: tuple[int, ...]
    rival: int


# A threat's gap is the largest of its contests' gaps: it must win them all at one point.
Threat: TypeAlias = tuple[Contest, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Query:
    """Does every threat's gap stay above `margin`?"""

    region: Region
    threats: tuple[Threat, ...]
    margin: float

    def gaps(self, logits: Floats) -> Floats:
        """(batch, outputs) -> (batch, threats)."""
        groups = {contest.holders for threat in self.threats for contest in threat}
        best = {holders: logits[:, holders].max(1) for holders in groups}
        gaps = np.full((len(self.threats), len(logits)), -np.inf)
        for gap, threat in zip(gaps, self.threats, strict=True):
            for contest in threat:
                np.maximum(gap, best[contest.holders] - logits[:, contest.rival], out=gap)
        return gaps.T

    def replay(self, point: Floats) -> Floats:
        """Each threat's gap at one point, by the network's own forward pass."""
        gaps: Floats = self.gaps(self.region.network.logits(point[None]))[0]
        return gaps


class Verdict(Enum):
    PROVED = auto()  # every gap is above the margin, all over the box
    REFUTED = auto()  # at a point of the box, some gap is at most the margin
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Answer:
    verdict: Verdict
    point: Floats | None = None  # if refuted. The caller clips it to the box and replays it.
    work: float = 0.0  # spent, in the units of `Prover.check`
    too_hard: bool = False  # unknown, and boxes near this one will be too


@dataclass(frozen=True, slots=True, eq=False)
class Stop:
    """When to give up and return what is proved so far."""

    deadline: float = math.inf  # on the clock of `time.monotonic`
    event: threading.Event = field(default_factory=threading.Event)  # set it on Ctrl-C

    def due(self) -> bool:
        return self.event.is_set() or time.monotonic() >= self.deadline


class Prover(Protocol):
    """Answers one query for many sets of free features, from one thread."""

    def check(self, free: Bools, work: float) -> Answer:
        """Decide the query on `region.box(free)`; unknown once `work` is spent or at the stop.

        Work is counted in multiply-adds, of which the built-in engine does a few billion a second.
        """

    def close(self) -> None: ...


Engine: TypeAlias = Callable[[Query, Stop], Prover]
