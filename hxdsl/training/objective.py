"""The loss of tasks under the networks' logits, and its gradient."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.training.exam import Exam, Logits
from hxdsl.values import Decision

_LEAVES_AT_ONCE = 1 << 20


class Engine(Protocol):
    def of_answers(
        self, scores: Floats, answers: Sequence[Decision], *, gradient: bool = True
    ) -> tuple[Floats, Floats]:
        """Each answer's log-probability, and its gradient by the scores (batch, leaves)."""


def losses(engine: Engine, exam: Exam, logits: Logits) -> Floats:
    """Minus the log-probability of each task's answer."""
    flat, found = _end_to_end(exam.rows, logits), []
    step = max(1, _LEAVES_AT_ONCE // int(exam.layout.sizes.sum()))
    for start in range(0, len(exam.slots), step):
        sources = exam.layout.sources(exam.slots[start : start + step], exam.rows)
        answers = exam.answers[start : start + step]
        found.append(-engine.of_answers(flat[sources], answers, gradient=False)[0])
    return np.concatenate(found)


def gradients(engine: Engine, exam: Exam, logits: Logits) -> tuple[Floats, dict[str, Floats]]:
    """Each task's loss, and the gradient of their sum by the logits."""
    flat = _end_to_end(exam.rows, logits)
    sources = exam.layout.sources(exam.slots, exam.rows) % len(flat)
    log_p, slopes = engine.of_answers(flat[sources], exam.answers)
    summed = -np.bincount(sources.ravel(), slopes.ravel(), len(flat)).astype(np.float64)
    parts = np.split(summed, np.cumsum([logits[name].size for name in exam.rows]))
    own = zip(exam.rows, parts, strict=False)
    return -log_p, {name: part.reshape(logits[name].shape) for name, part in own}


def _end_to_end(rows: Mapping[str, Ints], logits: Logits) -> Floats:
    """The last two entries are the scores of `CERTAIN` and `IMPOSSIBLE` labels."""
    return np.concatenate([*(logits[name].reshape(-1) for name in rows), [0.0, -np.inf]])
