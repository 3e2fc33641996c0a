"""How to explain: a spec's `explain` block, with any options laid over it."""

from dataclasses import dataclass, field, fields
from math import inf
from typing import Literal, TypeAlias, get_args, get_origin

from hxdsl.errors import HxError

Symbolic: TypeAlias = Literal["smallest", "minimal", "fewest_pixels"]
Neural: TypeAlias = Literal["formal", "shap", "none"]
Order: TypeAlias = Literal["auto", "paper", "raster"]
Engine: TypeAlias = Literal["builtin", "marabou"]
Claim: TypeAlias = Literal["exactly", "at_least", "at_most"]
Scope: TypeAlias = Literal["system", "input"]


@dataclass(frozen=True, slots=True)
class Policy:
    symbolic: Symbolic = "smallest"
    neural: Neural = "formal"
    epsilon: float = 1.0
    epsilons: dict[str, float] = field(default_factory=dict)  # networks that have their own
    order: Order = "auto"
    engine: Engine = "builtin"
    timeout: float | None = None  # seconds an instance
    claim: Claim = "exactly"
    or_none: bool = False
    scope: Scope = "system"

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, choices = getattr(self, setting.name), get_args(setting.type)
            if get_origin(setting.type) is Literal and value not in choices:
                known = ", ".join(choices)
                raise HxError(f"`{setting.name}` must be one of {known}; not {value!r}")
        for epsilon in (self.epsilon, *self.epsilons.values()):
            if not (isinstance(epsilon, int | float) and 0 <= epsilon < inf):
                raise HxError(f"`epsilon` must be a finite number, 0 or more; not {epsilon!r}")
        timeout = self.timeout
        if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
            raise HxError(f"`timeout` must be a number of seconds, 0 or more; not {timeout!r}")

    def epsilon_of(self, network: str) -> float:
        return self.epsilons.get(network, self.epsilon)
