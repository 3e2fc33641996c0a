"""One run of the optimiser: a warm-up, steps until progress ends, and a cool-down."""

from collections.abc import Sequence
from copy import deepcopy
from math import cos, inf, pi

from hxdsl.training.trainer.objective import Guide, Objective, Score, Trainables
from hxdsl.training.trainer.optimiser import Adam, Group
from hxdsl.training.trainer.progress import Bar

_MOST_ROUNDS = 100
_PATIENCE, _PATIENCE_AT_FIRST = 3, 8  # rounds without progress; more before anything is learned
_WARM_UP = 20  # steps
_OVERFITTED = 0.01  # of validation accuracy, lost since the best round


class Descent:
    def __init__(
        self, objective: Objective, networks: Trainables, bar: Bar, more: Sequence[Group] = ()
    ) -> None:
        """`more` are tensors to train beside the networks' weights."""
        self.objective, self.networks, self.bar = objective, networks, bar
        self._optimiser = Adam([*objective.groups(networks), *more])
        self.guide: Guide | None = None
        self.shrinking = (
            False  # whether weights are shrunk; at first that could drown a faint signal
        )
        self._steps = 0
        self._kept: tuple[Score, Trainables] | None = None  # the round of least validation loss

    def step(self, pace: float) -> None:
        self._steps += 1
        self.objective.backward(self.networks, self.guide)
        if self.shrinking:
            for network in self.networks.values():
                network.shrink_first_layer()
        self._optimiser.step(pace * min(1.0, self._steps / _WARM_UP))
        self.bar.advance()

    def run(self, steps: int, *, cool: bool = False) -> None:
        """With `cool`, the rate falls to nothing."""
        for done in range(steps):
            self.step((1 + cos(pi * done / steps)) / 2 if cool else 1.0)

    def score(self) -> Score:
        score = self.objective.score(self.objective.validation, self.networks)
        self.bar.show(score.accuracy)
        return score

    def until_plateau(self, unlearned: float = inf) -> None:
        """A loss above `unlearned` means that learning has not begun, and deserves patience."""
        best, waited = Score(0.0, inf), 0
        for rounds in range(1, _MOST_ROUNDS + 1):
            self.bar.expect(self.objective.round * (max(0, _PATIENCE - waited) + 1 + rounds // 3))
            self.run(self.objective.round)
            score = self.score()
            if self._kept is None or score.loss < self._kept[0].loss:
                self._kept = score, deepcopy(self.networks)
            self.shrinking |= score.loss < unlearned
            waited += 1
            if score.loss < 0.98 * best.loss - 0.002 or score.accuracy > best.accuracy + 0.005:
                best, waited = (
                    Score(max(best.accuracy, score.accuracy), min(best.loss, score.loss)),
                    0,
                )
            if waited >= max(
                _PATIENCE_AT_FIRST if score.loss > unlearned else _PATIENCE, rounds // 4
            ):
                return

    def finish(self) -> Trainables:
        """Cool down. An earlier round is given back only if it was clearly better."""
        steps = max(self.objective.round, self._steps // 3)
        self.bar.expect(steps)
        self.run(steps, cool=True)
        if self._kept and self._kept[0].accuracy > self.score().accuracy + _OVERFITTED:
            return self._kept[1]
        return self.networks
