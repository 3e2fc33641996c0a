"""Given answers that no labeling produces, which point to a gap in the rules or the data."""

import numpy as np

from hxdsl.arrays import Bools
from hxdsl.errors import Diagnostic, SourceError
from hxdsl.spec.model import Spec
from hxdsl.training import objective
from hxdsl.training.course import Course
from hxdsl.training.dataset import Tasks
from hxdsl.training.exam import Exam, subset
from hxdsl.training.likelihood import Likelihood
from hxdsl.values import Decision


def derivable(spec: Spec, course: Course, likelihood: Likelihood) -> Tasks:
    """The training tasks whose answer some labeling gives. The rest are counted in a note."""
    assert course.train is not None
    if spec.data.tasks is None:
        return course.train
    sets = [tasks for tasks in (course.train, course.validation, course.test) if tasks]
    possible = [_possible(course, likelihood, tasks) for tasks in sets]
    answers = [answer for tasks in sets for answer in tasks.answers]
    failing = [a for a, fine in zip(answers, np.concatenate(possible), strict=True) if not fine]
    if not failing:
        return course.train
    message = (
        f"the rules cannot derive {len(failing):,} of the {len(answers):,} answers, "
        f"such as {[list(row) for row in failing[0]]!s:.80}"
    )
    floats = any(kind.startswith("f") for kind in course.goal.relation.types)
    hint = f"`output {spec.output} {{ tolerance = … }}` matches numbers loosely" if floats else None
    if not possible[0].any():
        raise SourceError([Diagnostic(spec.data.tasks.span, message, hint)])
    message += "; they are not trained on, and count as wrong in the accuracy"
    course.notes.append(f"{message}. {hint}" if hint else message)
    return subset(course.train, np.flatnonzero(possible[0]))


def _possible(course: Course, likelihood: Likelihood, tasks: Tasks) -> Bools:
    """Tasks that differ only in their examples are tried once."""
    seats, outline = course.layout.seats, tasks.picks.copy()
    for own in seats.values():
        outline[:, own.inputs] = np.minimum(outline[:, own.inputs], 0)
    firsts: dict[tuple[Decision, bytes], int] = {}
    keys = zip(tasks.answers, map(np.ndarray.tobytes, outline), strict=True)
    alike = [firsts.setdefault(key, at) for at, key in enumerate(keys)]
    tried, places = np.unique(alike, return_inverse=True)
    exam = Exam(course.layout, course.goal, subset(tasks, tried))
    even = {n: np.zeros((len(rows), seats[n].leaves.shape[1])) for n, rows in exam.rows.items()}
    return np.asarray(np.isfinite(objective.losses(likelihood, exam, even))[places])
