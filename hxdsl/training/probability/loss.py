"""The loss of tasks under the networks' logits, and its gradient."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.training.tasks.batch import Batch, Logits
from hxdsl.values import Decision

_LEAVES_AT_ONCE = 1 << 20


class Engine(Protocol):
    def of_answers(
        self, scores: Floats, answers: Sequence[Decision], *, gradient: bool = True
    ) -> tuple[Floats, Floats]:
        """Each answer's log-probability, and its gradient by the scores (batch, leaves)."""


def task_losses(engine: Engine, batch: Batch, logits: Logits) -> Floats:
    """Minus the log-probability of each task's answer."""
    flat, found = _end_to_end(batch.rows, logits), []
    step = max(1, _LEAVES_AT_ONCE // int(batch.layout.sizes.sum()))
    for start in range(0, len(batch.slots), step):
        sources = batch.layout.sources(batch.slots[start : start + step], batch.rows)
        answers = batch.answers[start : start + step]
        found.append(-engine.of_answers(flat[sources], answers, gradient=False)[0])
    return np.concatenate(found)


def task_gradients(
    engine: Engine, batch: Batch, logits: Logits
) -> tuple[Floats, dict[str, Floats]]:
    """Each task's loss, and the gradient of their sum by the logits."""
    flat = _end_to_end(batch.rows, logits)
    sources = batch.layout.sources(batch.slots, batch.rows) % len(flat)
    log_p, slopes = engine.of_answers(flat[sources], batch.answers)
    summed = -np.bincount(sources.ravel(), slopes.ravel(), len(flat)).astype(np.float64)
    parts = np.split(summed, np.cumsum([logits[name].size for name in batch.rows]))
    own = zip(batch.rows, parts, strict=False)
    return -log_p, {name: part.reshape(logits[name].shape) for name, part in own}


def _end_to_end(rows: Mapping[str, Ints], logits: Logits) -> Floats:
    """The last two entries are the scores of `CERTAIN` and `IMPOSSIBLE` labels."""
    return np.concatenate([*(logits[name].reshape(-1) for name in rows), [0.0, -np.inf]])
