"""Given answers that no labeling produces, which point to a gap in the rules or the data."""

import numpy as np

from hxdsl.arrays import Bools
from hxdsl.errors import Diagnostic, SourceError
from hxdsl.spec.model import Spec
from hxdsl.training.dataset import Tasks
from hxdsl.training.probability.likelihood import Likelihood
from hxdsl.training.probability.loss import task_losses
from hxdsl.training.tasks.batch import Batch, subset
from hxdsl.training.tasks.partition import Partition
from hxdsl.values import Decision


def derivable(spec: Spec, data: Partition, likelihood: Likelihood) -> Tasks:
    """The training tasks whose answer some labeling gives. The rest are counted in a note."""
    assert data.train is not None
    if spec.data.tasks is None:
        return data.train
    sets = [tasks for tasks in (data.train, data.validation, data.test) if tasks]
    possible = [_possible(data, likelihood, tasks) for tasks in sets]
    answers = [answer for tasks in sets for answer in tasks.answers]
    failing = [a for a, fine in zip(answers, np.concatenate(possible), strict=True) if not fine]
    if not failing:
        return data.train
    message = (
        f"the rules cannot derive {len(failing):,} of the {len(answers):,} answers, "
        f"such as {[list(row) for row in failing[0]]!s:.80}"
    )
    floats = any(kind.startswith("f") for kind in data.goal.relation.types)
    hint = f"`output {spec.output} {{ tolerance = … }}` matches numbers loosely" if floats else None
    if not possible[0].any():
        raise SourceError([Diagnostic(spec.data.tasks.span, message, hint)])
    message += "; they are not trained on, and count as wrong in the accuracy"
    data.notes.append(f"{message}. {hint}" if hint else message)
    return subset(data.train, np.flatnonzero(possible[0]))


def _possible(data: Partition, likelihood: Likelihood, tasks: Tasks) -> Bools:
    """Tasks that differ only in their examples are tried once."""
    networks, outline = data.layout.networks, tasks.picks.copy()
    for own in networks.values():
        outline[:, own.inputs] = np.minimum(outline[:, own.inputs], 0)
    firsts: dict[tuple[Decision, bytes], int] = {}
    keys = zip(tasks.answers, map(np.ndarray.tobytes, outline), strict=True)
    alike = [firsts.setdefault(key, at) for at, key in enumerate(keys)]
    tried, places = np.unique(alike, return_inverse=True)
    batch = Batch(data.layout, data.goal, subset(tasks, tried))
    even = {n: np.zeros((len(rows), networks[n].leaves.shape[1])) for n, rows in batch.rows.items()}
    return np.asarray(np.isfinite(task_losses(likelihood, batch, even))[places])
