"""The compiled rules as a torch module, for the user's own training loop."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from hxdsl.bundle.signature import Signature
from hxdsl.errors import HxError
from hxdsl.reading.answers import read_answer
from hxdsl.training.goal import Goal
from hxdsl.training.modules.scores import leaf_scores
from hxdsl.training.probability.likelihood import Likelihood
from hxdsl.values import Decision, Row

_read_scalar = lru_cache(maxsize=4096, typed=True)(read_answer)  # else half of a small step


class RulesLayer(torch.nn.Module):
    """Takes a batch for each `input` statement, by name.

    A network's is a tensor (batch, *shape, labels) of probabilities, or with `logits=True` of
    logits; heads lie side by side. A plain input's is a list of values. Results are joint with
    the assumptions, and come back on the device and in the type of the tensors.
    """

    def __init__(self, signature: Signature, goal: Goal, *, logits: bool = False) -> None:
        super().__init__()
        self.signature, self.logits = signature, logits
        self.rows: list[Row] = list(goal.relation.facts)  # what `forward`'s columns stand for
        self._goal = goal
        self._likelihood = Likelihood(goal)

    @property
    def exact(self) -> bool:
        """False once the rules have proved too large for a decision diagram."""
        return self._likelihood.exact

    def forward(self, /, **inputs: Any) -> Tensor:
        """(batch, rows): the probability that each row is in the output relation."""
        scores = leaf_scores(self.signature, inputs, logits=self.logits)
        return _like(cast(Any, _Rows).apply(scores, self._likelihood).exp(), inputs)

    def log_probability(self, answers: Iterable[Any], /, **inputs: Any) -> Tensor:
        """(batch,): of the whole relation being each answer, written as in a file of tasks."""
        scores = leaf_scores(self.signature, inputs, logits=self.logits)
        plain = answers.tolist() if isinstance(answers, Tensor | np.ndarray) else answers
        if isinstance(plain, str) or not isinstance(plain, Iterable):
            raise HxError(f"expected an answer for each task of the batch, not {plain!r:.60}")
        types = self._goal.relation.types
        decisions = [
            _read_scalar(answer, types) if np.isscalar(answer) else read_answer(answer, types)
            for answer in plain
        ]
        if len(decisions) != len(scores):
            raise HxError(f"there are {len(decisions)} answers for a batch of {len(scores)}")
        return _like(cast(Any, _Answers).apply(scores, self._likelihood, decisions), inputs)

    def loss(self, answers: Iterable[Any], /, **inputs: Any) -> Tensor:
        """What `hxc build` minimises. An answer that the rules cannot derive counts for nothing."""
        return -self.log_probability(answers, **inputs).nan_to_num(torch.nan, neginf=0.0).mean()


def _like(result: Tensor, inputs: dict[str, Any]) -> Tensor:
    floats = (x for x in inputs.values() if isinstance(x, Tensor) and x.is_floating_point())
    return result.to(next(floats, result))


class _Answers(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, likelihood: Likelihood, answers: list[Decision]
    ) -> Tensor:
        log_p, ctx.slopes = likelihood.of_answers(
            scores.numpy(force=True), answers, gradient=ctx.needs_input_grad[0]
        )
        return torch.from_numpy(log_p)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, seeds: Tensor) -> tuple[Tensor, None, None]:
        return torch.from_numpy(ctx.slopes) * seeds[:, None], None, None


class _Rows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, likelihood: Likelihood) -> Tensor:
        ctx.save_for_backward(scores)
        ctx.likelihood = likelihood
        return torch.from_numpy(likelihood.of_rows(scores.numpy(force=True))[0])

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, seeds: Tensor) -> tuple[Tensor, None]:
        scores = ctx.saved_tensors[0].numpy(force=True)
        slopes = ctx.likelihood.of_rows(scores, seeds.contiguous().numpy())[1]
        return torch.from_numpy(slopes), None
