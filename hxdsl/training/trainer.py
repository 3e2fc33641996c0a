"""Training with no tuning: a good start, a stop at the plateau, a new start after a collapse."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import cos, pi

import numpy as np
import torch

from hxdsl.arrays import Floats, Floats32
from hxdsl.errors import HxError
from hxdsl.network.labels import head_slices, read_labels
from hxdsl.training import objective
from hxdsl.training.classroom import Classroom, Mark, Students
from hxdsl.training.naming import label_swaps
from hxdsl.training.optimiser import Adam
from hxdsl.training.progress import Bar
from hxdsl.training.student import Student

MOST_STARTS = 4
_ROUND = 50, 400  # the fewest and the most steps between two looks at the validation tasks
_MOST_ROUNDS = 100
_PATIENCE, _PATIENCE_AT_FIRST = 3, 8  # rounds without progress; more before anything is learned
_WARM_UP = 20  # steps
_FITTED = 0.9  # of the training answers: past this, another start would gain little
_COLLAPSED = 0.8  # of the loss of networks that ignore their input


@dataclass(frozen=True, slots=True)
class Attempt:
    students: Students
    fit: Mark  # on training tasks
    validation: Mark
    collapsed: bool  # hardly better than ignoring the inputs
    silent: bool  # some label is never read


class Trainer:
    def __init__(
        self, room: Classroom, samples: Mapping[str, Floats32], device: torch.device, bar: Bar
    ) -> None:
        """`samples` holds typical inputs for each network that is to be trained."""
        self.room, self.bar = room, bar
        self._samples, self._device = samples, device
        self._readers = room.course.layout.signature.readers
        self.round = int(np.clip(room.steps_an_epoch, *_ROUND))
        self._priors = self._fit_priors()
        self._blind_loss = room.loss(room.rehearsal, room.constant(room.rehearsal, self._priors))
        room.worst_loss = 2 * self._blind_loss + 3

    def train(self) -> Attempt:
        """Start again until the answers are fitted, or two sound starts end alike."""
        attempts = [self._attempt()]
        while len(attempts) < MOST_STARTS and not _settled(attempts):
            self.bar.stage(f"training, start {len(attempts) + 1}")
            attempts.append(self._attempt())
        return min(attempts, key=lambda attempt: attempt.validation.loss)

    def run(self, step: Callable[[float], None], steps: int, *, cool: bool = False) -> None:
        """`step` takes the pace, which with `cool` falls to nothing."""
        for done in range(steps):
            step((1 + cos(pi * done / steps)) / 2 if cool else 1.0)
            self.bar.advance()

    def mark(self, students: Students) -> Mark:
        mark = self.room.mark(self.room.validation, students)
        self.bar.show(mark.accuracy)
        return mark

    def _attempt(self) -> Attempt:
        room = self.room
        students = {
            name: Student(
                room.spec.networks[name], sample, self._priors[name], room.rng, self._device
            )
            for name, sample in self._samples.items()
        }
        optimiser, taken = Adam(room.groups(students)), 0

        def step(pace: float) -> None:
            nonlocal taken
            taken += 1
            room.study(students)
            optimiser.step(pace * min(1.0, taken / _WARM_UP))

        if room.spec.train.epochs is None:
            self._until_plateau(students, step)
            if self._swap_labels(students):
                self._until_plateau(students, step)
            last = max(self.round, taken // 3)
        else:
            steps = room.spec.train.epochs * room.steps_an_epoch
            last = steps // 3
            self.bar.expect(steps)
            self.run(step, steps - last)
            self._swap_labels(students)
        self.bar.expect(last)
        self.run(step, last, cool=True)
        return self._judge(students)

    def _until_plateau(self, students: Students, step: Callable[[float], None]) -> None:
        best, waited = Mark(0.0, np.inf), 0
        for rounds in range(1, _MOST_ROUNDS + 1):
            self.bar.expect(self.round * (max(0, _PATIENCE - waited) + 1 + rounds // 3))
            self.run(step, self.round)
            mark = self.mark(students)
            better = mark.loss < 0.98 * best.loss - 0.002 or mark.accuracy > best.accuracy + 0.005
            if better:
                best = Mark(max(best.accuracy, mark.accuracy), min(best.loss, mark.loss))
            waited = 0 if better else waited + 1
            blind = mark.loss > _COLLAPSED * self._blind_loss
            if waited >= max(_PATIENCE_AT_FIRST if blind else _PATIENCE, rounds // 4):
                return

    def _swap_labels(self, students: Students) -> bool:
        """Gradients cannot exchange two labels that were learned the wrong way round; this can."""
        room, exam = self.room, self.room.rehearsal
        logits = dict(room.logits(exam, students))
        if exam.accuracy(logits) >= _FITTED:
            return False
        loss, swapped = room.loss(exam, logits), False
        for name, student in students.items():
            for order in label_swaps(self._readers[name]):
                tried = logits | {name: logits[name][:, order]}
                if (lower := room.loss(exam, tried)) < 0.95 * loss:
                    logits, loss, swapped = tried, lower, True
                    student.order = student.order[order]
        return swapped

    def _judge(self, students: Students) -> Attempt:
        room, exam = self.room, self.room.rehearsal
        logits = room.logits(exam, students)
        if not all(np.isfinite(own).all() for own in logits.values()):
            raise HxError("training diverged: the weights are no longer finite; lower `rate`")
        fit = Mark(exam.accuracy(logits), room.loss(exam, logits))
        silent = False
        for name in students:
            sizes = self._readers[name].head_sizes
            read = read_labels(logits[name], sizes)
            silent |= any(len(set(own)) < size for own, size in zip(read.T, sizes, strict=True))
        collapsed = fit.loss > _COLLAPSED * self._blind_loss + 1e-6
        return Attempt(students, fit, self.mark(students), collapsed, silent)

    def _fit_priors(self) -> dict[str, Floats]:
        """The label frequencies that the answers and assumptions imply, by a few damped EM steps.

        Starting there spares the networks a rush towards the commonest label, which they do not
        recover from.
        """
        exam, seats = self.room.rehearsal, self.room.course.layout.seats
        sizes = {name: self._readers[name].head_sizes for name in self._samples}
        shares = {name: np.repeat(1 / np.array(own), own) for name, own in sizes.items()}
        for _ in range(4):
            logits = self.room.constant(exam, {name: np.log(p) for name, p in shares.items()})
            slopes = objective.gradients(self.room.likelihood, exam, logits)[1]
            for name, p in shares.items():
                uses = max(1, np.count_nonzero(exam.slots[:, seats[name].inputs] >= 0))
                p[:] = np.maximum(p - slopes[name].sum(axis=0) / uses, p / 3)
                for head in head_slices(sizes[name]):
                    p[head] /= p[head].sum()
        return {name: np.log(p) for name, p in shares.items()}


def _settled(attempts: list[Attempt]) -> bool:
    last = attempts[-1]
    if last.fit.accuracy >= 0.99 or (last.fit.accuracy >= _FITTED and not last.silent):
        return True
    sound = sorted(a.fit.loss for a in attempts if not (a.collapsed or a.silent))
    return len(sound) > 1 and sound[1] < 1.25 * sound[0] + 0.02
