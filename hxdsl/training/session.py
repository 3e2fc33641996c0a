"""One run of the optimiser: a warm-up, steps until progress ends, and a cool-down."""

from collections.abc import Sequence
from copy import deepcopy
from math import cos, inf, pi

from hxdsl.training.classroom import Classroom, Mark, Students, Urge
from hxdsl.training.optimiser import Adam, Group
from hxdsl.training.progress import Bar

_MOST_ROUNDS = 100
_PATIENCE, _PATIENCE_AT_FIRST = 3, 8  # rounds without progress; more before anything is learned
_WARM_UP = 20  # steps
_OVERFITTED = 0.01  # of validation accuracy, lost since the best round


class Session:
    def __init__(
        self, room: Classroom, students: Students, bar: Bar, more: Sequence[Group] = ()
    ) -> None:
        """`more` are tensors to train beside the students' weights."""
        self.room, self.students, self.bar = room, students, bar
        self._optimiser = Adam([*room.groups(students), *more])
        self.urge: Urge | None = None
        self.thrifty = False  # whether weights are shrunk; at first that could drown a faint signal
        self._steps = 0
        self._kept: tuple[Mark, Students] | None = None  # the round of least validation loss

    def step(self, pace: float) -> None:
        self._steps += 1
        self.room.study(self.students, self.urge)
        if self.thrifty:
            for student in self.students.values():
                student.shrink_first_layer()
        self._optimiser.step(pace * min(1.0, self._steps / _WARM_UP))
        self.bar.advance()

    def run(self, steps: int, *, cool: bool = False) -> None:
        """With `cool`, the rate falls to nothing."""
        for done in range(steps):
            self.step((1 + cos(pi * done / steps)) / 2 if cool else 1.0)

    def mark(self) -> Mark:
        mark = self.room.mark(self.room.validation, self.students)
        self.bar.show(mark.accuracy)
        return mark

    def until_plateau(self, unlearned: float = inf) -> None:
        """A loss above `unlearned` means that learning has not begun, and deserves patience."""
        best, waited = Mark(0.0, inf), 0
        for rounds in range(1, _MOST_ROUNDS + 1):
            self.bar.expect(self.room.round * (max(0, _PATIENCE - waited) + 1 + rounds // 3))
            self.run(self.room.round)
            mark = self.mark()
            if self._kept is None or mark.loss < self._kept[0].loss:
                self._kept = mark, deepcopy(self.students)
            self.thrifty |= mark.loss < unlearned
            waited += 1
            if mark.loss < 0.98 * best.loss - 0.002 or mark.accuracy > best.accuracy + 0.005:
                best, waited = Mark(max(best.accuracy, mark.accuracy), min(best.loss, mark.loss)), 0
            if waited >= max(
                _PATIENCE_AT_FIRST if mark.loss > unlearned else _PATIENCE, rounds // 4
            ):
                return

    def finish(self) -> Students:
        """Cool down. An earlier round is given back only if it was clearly better."""
        steps = max(self.room.round, self._steps // 3)
        self.bar.expect(steps)
        self.run(steps, cool=True)
        if self._kept and self._kept[0].accuracy > self.mark().accuracy + _OVERFITTED:
            return self._kept[1]
        return self.students
