"""What the verifier says about one input. Labels are positions within their head."""

from collections.abc import Mapping
from dataclasses import dataclass

from hxdsl.arrays import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Witness:
    """A replayed point, in the final box with one more feature free, that breaks the margin."""

    point: Floats
    labels: tuple[int, ...]  # what each head reads there
    near_tie: bool  # those labels are still allowed


@dataclass(frozen=True, slots=True, eq=False)
class FeatureReason:
    """With `features` fixed, every head stays within `allowed`."""

    features: tuple[int, ...]  # ascending
    undecided: tuple[int, ...]  # those of `features` that have no witness
    witnesses: Mapping[int, Witness]  # by feature; each is built when it is looked up
    allowed: tuple[tuple[int, ...], ...]  # narrowed to the labels still reached
    narrowed: bool  # False if some label stays in `allowed` only for want of an answer
    near_tie: bool  # the input's own gap is within the margin, so every feature is kept
    lower_bound: int | None = None  # on request: no sufficient set is smaller

    @property
    def minimal(self) -> bool:
        return self.narrowed and not self.undecided


@dataclass(frozen=True, slots=True, eq=False)
class Change:
    """Whether a labeling is read somewhere in a region."""

    reached: bool | None  # None: unknown
    point: Floats | None = None  # replayed; differs from the input at `features` only
    features: tuple[int, ...] = ()
    minimal: bool = False  # proved: no smaller subset of `features` reaches it
