"""The content of `plan.json`."""

from dataclasses import dataclass

from hxdsl.bundle.policy import Policy
from hxdsl.bundle.signature import Signature

FORMAT = 1


@dataclass(frozen=True, slots=True)
class NetworkPlan:
    margin: float  # the gap that a proof must show
    trained: bool
    accuracy: tuple[float | None, ...] = ()  # of each head, on labelled examples never trained on
    unbounded: str | None = None  # the operator that rules out formal explanations, if any


@dataclass(frozen=True, slots=True)
class Plan:
    name: str
    signature: Signature
    networks: dict[str, NetworkPlan]
    output: str
    tolerance: float
    assumptions: tuple[str, ...]
    policy: Policy
    accuracy: float | None  # of the decision, on held-out tasks
    warnings: tuple[str, ...] = ()  # what the build found that every report must repeat
    columns: int = 1  # of the output relation
