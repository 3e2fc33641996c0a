"""What a model takes: its inputs, and the label variables that the rules see of them."""

from ctypes import c_float
from dataclasses import dataclass
from enum import Enum
from math import inf, prod
from typing import Literal, TypeAlias

from hxdsl.values import Value


@dataclass(frozen=True, slots=True)
class Interval:
    """Numbers that no rule tells apart. An unbounded end is infinite and open."""

    low: float
    high: float
    low_closed: bool
    high_closed: bool
    single: bool = False  # the rules see an f32, so a number is rounded to one before it is placed

    def __contains__(self, x: float) -> bool:
        low, high = self.low, self.high
        if self.single:
            low, x, high = (c_float(number).value for number in (low, x, high))
        above = x > low or (self.low_closed and x == low)
        return above and (x < high or (self.high_closed and x == high))

    def member(self) -> float | None:
        """A number inside, a plain one if possible. Neighbouring floats have none between them."""
        import numpy as np

        low, high, kind = self.low, self.high, np.float32 if self.single else np.float64
        with np.errstate(over="ignore"):
            least = float(np.nextafter(kind(low), kind(inf)))
        candidates = (low, high, low / 2 + high / 2, low + 1, high - 1, 0.0, least)
        return next((x for x in candidates if x in self), None)


class NoFact(Enum):
    """Labels that are no value. They give the rules no fact, but OTHER gives a made-up symbol."""

    ABSENT = "absent"  # past the end of `x[..n]`: fixed context, never a free choice
    MISSING = "missing"  # a `real` input without a value
    OTHER = "any other value"  # of a table's column


Label: TypeAlias = Value | Interval | NoFact


@dataclass(frozen=True, slots=True)
class Space:
    """The values that a network reads. They travel flat: row, then column, then channel."""

    kind: Literal["image", "vector"]
    shape: tuple[int, ...]  # (height, width, channels) or (n,)
    low: tuple[float, ...] = (0.0,)  # one bound for all values, or one for each
    high: tuple[float, ...] = (1.0,)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def channels(self) -> int:
        """Values in one feature."""
        return self.shape[2] if self.kind == "image" else 1

    @property
    def features(self) -> int:
        return self.size // self.channels


@dataclass(frozen=True, slots=True)
class Head:
    name: str | None  # None for the only head of a network declared with `labels`
    labels: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Reader:
    """A network seen from outside. Its logits are those of its heads, in order."""

    name: str
    space: Space
    heads: tuple[Head, ...]

    @property
    def head_sizes(self) -> tuple[int, ...]:
        return tuple(len(head.labels) for head in self.heads)


@dataclass(frozen=True, slots=True)
class Variable:
    """Holds exactly one of its labels. The circuit knows variables and labels by position."""

    name: str  # "digit[0]", "scene.red", "person.age"
    input: int
    labels: tuple[Label, ...]  # a head's labels keep the order of its logits; ABSENT comes last


@dataclass(frozen=True, slots=True)
class Input:
    """One picture, vector, plain value or table cell."""

    name: str  # "digit[0]", "cell[1,2]", "age", "person.age"
    network: str | None
    variables: tuple[int, ...]  # one for each head; a plain value has one


@dataclass(frozen=True, slots=True)
class Group:
    """One `input` statement."""

    name: str
    kind: Literal["network", "choice", "real", "table"]
    shape: tuple[int, ...]  # () for one input and for a table
    inputs: tuple[int, ...]  # row-major; a table has one for each column
    up_to: bool = False  # `x[..n]`


@dataclass(frozen=True, slots=True)
class Signature:
    readers: dict[str, Reader]
    groups: tuple[Group, ...]
    inputs: tuple[Input, ...]
    variables: tuple[Variable, ...]
    # Relations, each with a column in which one number stands for a whole interval.
    interval_columns: tuple[tuple[str, int], ...] = ()
