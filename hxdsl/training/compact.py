"""Training for small explanations: a penalty on each feature that a network reads.

A feature that is not read is in no explanation. Each has a noisy gate, and the penalty is paid for
the chance that it is open (Yamada et al., "Feature Selection using Stochastic Gates", 2020).
"""

from copy import deepcopy
from dataclasses import dataclass

import torch

from hxdsl.training.classroom import Mark, Students
from hxdsl.training.optimiser import Adam, Group
from hxdsl.training.trainer import Trainer

MOST_COST = 0.002  # of validation accuracy
# The last prices one feature above the whole allowance. Past it, only the luck of a small
# validation set could make a penalty look affordable.
_PENALTIES = [2 * MOST_COST / 2**rung for rung in reversed(range(8))]
_NOISE, _GATE_RATE = 0.5, 0.03
_HIGHEST = 0.6  # an open gate stays noisy, so the network cannot lean on one feature alone
_HOPELESS = 0.03  # a loss of accuracy that no stronger penalty will win back


@dataclass(frozen=True, slots=True)
class Compacted:
    students: Students
    note: str


def compact(trainer: Trainer, students: Students) -> Compacted:
    """Raise the penalty step by step, and keep the strongest that is affordable."""
    before = trainer.mark(students)
    best, strongest, after = students, 0.0, before
    pruning = _Pruning(trainer, deepcopy(students))
    for penalty in _PENALTIES:
        trainer.bar.stage(f"compacting, penalty {penalty:.2g}")
        candidate = pruning.under(penalty)
        mark = trainer.mark(candidate)
        cost = before.accuracy - mark.accuracy
        if cost <= MOST_COST:
            best, strongest, after = candidate, penalty, mark
        elif cost > _HOPELESS:
            break
    trainer.bar.show(after.accuracy)
    return Compacted(best, _note(best, strongest, before, after))


class _Pruning:
    def __init__(self, trainer: Trainer, students: Students) -> None:
        self.trainer, self.room, self.students = trainer, trainer.room, students
        self.levels = {  # of each gate before its noise: open above 0
            name: student.mean.new_full((student.space.features,), 0.5, requires_grad=True)
            for name, student in students.items()
        }
        gates = Group(list(self.levels.values()), _GATE_RATE)
        self.optimiser = Adam([*self.room.groups(students), gates])

    def under(self, penalty: float) -> Students:
        """Go on under this penalty; give back a copy retrained on the features that are left."""
        self.trainer.bar.expect(4 * self.trainer.round)
        self.trainer.run(lambda pace: self._step(penalty), 2 * self.trainer.round)
        for name, student in self.students.items():
            student.gates = self.levels[name].detach().clamp(0, 1)
        students = deepcopy(self.students)
        optimiser = Adam(self.room.groups(students))

        def polish(pace: float) -> None:
            self.room.study(students)
            optimiser.step(pace)

        self.trainer.run(polish, 2 * self.trainer.round, cool=True)
        return students

    def _step(self, penalty: float) -> None:
        for name, levels in self.levels.items():
            noise = levels.new_tensor(self.room.rng.normal(0, _NOISE, len(levels)))
            self.students[name].gates = (levels + noise).clamp(0, 1)
            (penalty * torch.special.ndtr(levels / _NOISE).sum()).backward()
        self.room.study(self.students)
        self.optimiser.step(1.0)
        for levels in self.levels.values():
            levels.detach().clamp_(max=_HIGHEST)


def _note(students: Students, penalty: float, before: Mark, after: Mark) -> str:
    if not penalty:
        return f"compact: every penalty cost over {MOST_COST * 100:.1f} points, so none was taken"
    kept = ", ".join(
        f"`{name}` reads {int(student.gates.count_nonzero())} of {student.space.features} features"
        for name, student in students.items()
        if student.gates is not None
    )
    return (
        f"compact: with penalty {penalty:.2g}, {kept}; validation accuracy went from "
        f"{before.accuracy:.2%} to {after.accuracy:.2%}"
    )
