"""How to explain: a spec's `explain` block, with any options laid over it."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Policy:
    symbolic: Literal["smallest", "minimal", "fewest_pixels"] = "smallest"
    neural: Literal["formal", "shap", "none"] = "formal"
    epsilon: float = 1.0
    epsilons: dict[str, float] = field(default_factory=dict)  # networks that have their own
    order: Literal["auto", "paper", "raster"] = "auto"
    engine: Literal["builtin", "marabou"] = "builtin"
    timeout: float | None = None  # seconds an instance
    claim: Literal["exactly", "at_least", "at_most"] = "exactly"
    or_none: bool = False
    scope: Literal["system", "input"] = "system"

    def epsilon_of(self, network: str) -> float:
        return self.epsilons.get(network, self.epsilon)
