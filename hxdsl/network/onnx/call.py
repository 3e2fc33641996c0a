"""A node of a graph, as an operator's function sees it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hxdsl.network.onnx.folding import Unboundable
from hxdsl.network.onnx.traced import Traced


@dataclass(frozen=True, slots=True)
class Call:
    operands: list[Any]  # traced, an array, or None where one is left out
    settings: dict[str, Any]
    shape: tuple[int, ...]  # of the result

    @property
    def x(self) -> Traced:
        """The first operand, when no other is traced."""
        first, *others = self.operands
        if not isinstance(first, Traced) or any(isinstance(other, Traced) for other in others):
            raise Unboundable
        return first

    def constant(self, position: int, default: Any = None) -> Any:
        operand = self.operands[position] if position < len(self.operands) else None
        if isinstance(operand, Traced):
            raise Unboundable
        return default if operand is None else operand.astype(np.float64)

    def swapped(self) -> "Call":
        """With the traced operand first, for an operator whose operands commute."""
        operands = sorted(self.operands, key=lambda operand: not isinstance(operand, Traced))
        return Call(operands, self.settings, self.shape)
