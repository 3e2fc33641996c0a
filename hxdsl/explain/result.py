"""What a model answers."""

from dataclasses import dataclass, field
from typing import Literal

from hxdsl.arrays import Floats
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.plan import Plan
from hxdsl.values import Decision


@dataclass(frozen=True, slots=True, eq=False)
class Witness:
    """A point that freeing one feature admits, where the gap is at most the margin."""

    point: Floats
    labels: tuple[int, ...]  # what each head reads there, on replay
    near_tie: bool  # those labels are still allowed: it only comes within the margin


@dataclass(frozen=True, slots=True, eq=False)
class InputReason:
    """Labels are positions in the variables of the input, one entry for each head."""

    input: int  # in `Signature.inputs`
    labels: tuple[int, ...]
    selected: bool = False
    allowed: tuple[tuple[int, ...], ...] = ()
    features: tuple[int, ...] | None = None  # None without a neural step
    undecided: tuple[int, ...] = ()
    witnesses: dict[int, Witness] = field(default_factory=dict)  # by feature
    near_tie: bool = False
    lower_bound: int | None = None  # no sufficient set of features is smaller
    attributions: Floats | None = None  # SHAP's, one for each feature
    to: tuple[int, ...] | None = None  # why-not: the new labels
    changed: Floats | None = None  # why-not: the values that are read so
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Guarantee:
    sufficient: bool
    minimal: bool
    smallest: bool
    assumed: tuple[str, ...]
    dropped: tuple[str, ...] = ()  # assumptions that the instance's own labels break


@dataclass(frozen=True, eq=False)
class Prediction:
    plan: Plan
    instance: Instance
    decision: Decision
    inputs: tuple[InputReason, ...]  # absent ones are left out


@dataclass(frozen=True, eq=False)
class Explanation(Prediction):
    kind: Literal["abductive", "contrastive"]
    guarantee: Guarantee
    seconds: float
