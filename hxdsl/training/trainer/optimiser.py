"""AdamW with a rate for each layer. `torch.optim`'s classes would add over a second of imports."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.optim.adam import adam


@dataclass(frozen=True, slots=True, eq=False)
class Group:
    tensors: list[Tensor]
    rate: float
    decay: float = 0.0


class Adam:
    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = groups
        self._states = [
            (
                [torch.zeros_like(tensor) for tensor in group.tensors],
                [torch.zeros_like(tensor) for tensor in group.tensors],
                [tensor.new_zeros(()) for tensor in group.tensors],
            )
            for group in groups
        ]

    def step(self, pace: float) -> None:
        """Follow and clear the gradients, at `pace` times each group's rate."""
        for group, (means, squares, steps) in zip(self._groups, self._states, strict=True):
            gradients = [t.grad.contiguous() for t in group.tensors if t.grad is not None]
            if not gradients:
                continue
            with torch.no_grad():
                adam(
                    group.tensors, gradients, means, squares, [], steps,
                    lr=group.rate * pace, weight_decay=group.decay, decoupled_weight_decay=True,
                    beta1=0.9, beta2=0.99, eps=1e-8, amsgrad=False, maximize=False, fused=True,
                )  # fmt: skip
            for tensor in group.tensors:
                tensor.grad = None
