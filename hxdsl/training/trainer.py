"""Training with no tuning: a good start, a stop at the plateau, a new start after a collapse."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch

from hxdsl.arrays import Floats, Floats32
from hxdsl.errors import HxError
from hxdsl.network.labels import head_slices, read_labels
from hxdsl.training import objective
from hxdsl.training.classroom import Classroom, Mark, Students
from hxdsl.training.naming import label_swaps
from hxdsl.training.progress import Bar
from hxdsl.training.session import Session
from hxdsl.training.student import Student

_SPREADS = 0.0, 1.0, 3.0, 0.3  # the weight of `_spread` at each start
_SHARP = 0.3  # the weight of clear labels in it, beside even shares
MOST_STARTS = len(_SPREADS)
_PIXELS_A_SHIFT = 12
_FITTED = 0.9  # of the training answers: past this, another start would gain little
_COLLAPSED, _EXPLAINED = 0.8, 0.25  # of the loss of networks that ignore their input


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
        self._priors = self._fit_priors()
        self._blind_loss = room.loss(room.rehearsal, room.constant(room.rehearsal, self._priors))
        room.worst_loss = 2 * self._blind_loss + 3

    def train(self) -> Attempt:
        """Start again until the answers are fitted, or two sound starts end alike."""
        attempts = [self._attempt(_SPREADS[0])]
        while len(attempts) < MOST_STARTS and not self._settled(attempts):
            self.bar.stage(f"training, start {len(attempts) + 1}")
            attempts.append(self._attempt(_SPREADS[len(attempts)]))
        best = self._with_jitter(min(attempts, key=lambda attempt: attempt.validation.loss))
        self.bar.show(best.validation.accuracy)
        return best

    def _attempt(self, spread: float) -> Attempt:
        room, networks = self.room, self.room.spec.networks
        students = {
            name: Student(networks[name], sample, self._priors[name], room.rng, self._device)
            for name, sample in self._samples.items()
        }
        session = Session(self.room, students, self.bar)
        if spread:
            session.urge = lambda name, logits: spread * self._spread(name, logits)
        if room.spec.train.epochs is not None:
            return self._for_steps(session, room.spec.train.epochs * room.steps_an_epoch)
        session.until_plateau(_COLLAPSED * self._blind_loss)
        session.urge = None
        if self._swap_labels(students) or spread:
            session.until_plateau()
        return self._judge(session.finish())

    def _for_steps(self, session: Session, steps: int) -> Attempt:
        self.bar.expect(steps)
        session.run(steps // 3)
        session.thrifty = session.mark().loss < _COLLAPSED * self._blind_loss
        session.run(steps - 2 * (steps // 3))
        session.urge = None
        self._swap_labels(session.students)
        session.run(steps // 3, cool=True)
        return self._judge(session.students)

    def _spread(self, name: str, logits: torch.Tensor) -> torch.Tensor:
        """Least when every label gets its share of the batch, and each example a clear label.

        The first brings back labels that fell silent. The second leaves the even start, where a
        rule such as parity has no gradient. It only guides: the answers alone have the last word.
        """
        heads = head_slices(self._readers[name].head_sizes)
        log_p = torch.cat([logits[:, head].log_softmax(dim=1) for head in heads], dim=1)
        shares = logits.new_tensor(np.exp(self._priors[name]))
        unused = -(shares * log_p.logsumexp(dim=0)).sum()
        return unused - _SHARP * (log_p.exp() * log_p).sum(dim=1).mean()

    def _settled(self, attempts: list[Attempt]) -> bool:
        last = attempts[-1]
        close = last.fit.accuracy >= _FITTED or last.fit.loss < _EXPLAINED * self._blind_loss
        if not last.collapsed and (last.fit.accuracy >= 0.99 or (close and not last.silent)):
            return True
        losses = sorted(each.fit.loss for each in attempts if not (each.collapsed or each.silent))
        return len(losses) > 1 and losses[1] < 1.25 * losses[0] + 0.02

    def _with_jitter(self, attempt: Attempt) -> Attempt:
        """Go on with shifted pictures if they were learned by heart, or few pixels must serve.

        A label may depend on where something is, so the result is kept only if it is no worse.
        """
        students, settings = deepcopy(attempt.students), self.room.spec.train
        by_heart = attempt.validation.loss > 1.5 * attempt.fit.loss + 0.05
        wanted = settings.compact or (by_heart and settings.epochs is None)
        for student in students.values():
            if student.space.kind == "image":
                side = min(student.space.shape[:2])
                student.jitter = side // (_PIXELS_A_SHIFT if by_heart else 2 * _PIXELS_A_SHIFT)
        if attempt.collapsed or not (wanted and any(each.jitter for each in students.values())):
            return attempt
        self.bar.stage("training on shifted pictures")
        session = Session(self.room, students, self.bar)
        session.until_plateau()
        shifted = self._judge(session.finish())
        better = shifted.validation.loss < attempt.validation.loss
        as_good = _holds_up(shifted.validation, attempt.validation)
        return shifted if better or (as_good and _holds_up(shifted.fit, attempt.fit)) else attempt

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
        return Attempt(students, fit, room.mark(room.validation, students), collapsed, silent)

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


def _holds_up(new: Mark, old: Mark) -> bool:
    return new.accuracy >= old.accuracy and new.loss < old.loss + 0.01
