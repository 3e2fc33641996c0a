"""One question put to a model: a value for each of its inputs."""

from dataclasses import dataclass, field
from typing import TypeAlias

from hxdsl.arrays import Floats
from hxdsl.bundle.signature import Signature
from hxdsl.values import Decision, Value

# A network's input is flat, C-ordered and inside its range. None is absent or missing.
InputValue: TypeAlias = Floats | Value | None


@dataclass(frozen=True, slots=True, eq=False)
class Instance:
    values: tuple[InputValue, ...]  # in the order of `Signature.inputs`
    notes: tuple[str, ...] = ()  # what reading changed, such as "a.png was resized …"
    answer: Decision | None = None  # the right decision, where it is known
    signature: Signature | None = field(default=None, repr=False)  # that it was read for
