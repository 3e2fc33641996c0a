"""Training with no tuning: a good start, a stop at the plateau, repairs, and new starts."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch

from hxdsl.arrays import Floats32
from hxdsl.errors import HxError
from hxdsl.network.labels import read_labels
from hxdsl.training.trainer.descent import Descent
from hxdsl.training.trainer.objective import Guide, Objective, Score, Trainables
from hxdsl.training.trainer.priors import fit_priors, spread_loss
from hxdsl.training.trainer.progress import Bar
from hxdsl.training.trainer.repairs import reorder, revive, turn
from hxdsl.training.trainer.trainable import Trainable

_SPREADS = 0.0, 1.0, 3.0, 0.3  # the weight of `spread_loss` at each start
_SPREAD_OF_TWINS = 1.0
MOST_STARTS, _MOST_REPAIRS = len(_SPREADS), 6
_PIXELS_A_SHIFT = 12
_STEPS_FOR_ERRORS = 2000  # answers that need many labels right repay gains too slow to notice
_FITTED = 0.9  # of the training answers: past this, another start would gain little
_COLLAPSED, _EXPLAINED = 0.8, 0.25  # of the loss of networks that ignore their input


@dataclass(frozen=True, slots=True)
class Attempt:
    networks: Trainables
    fit: Score  # on training tasks
    validation: Score
    collapsed: bool  # hardly better than ignoring the inputs
    silent: bool  # some label is never read


Repair = Callable[[Descent, Attempt], bool]  # changes a copy of the networks, or says that it won't


class Trainer:
    def __init__(
        self, objective: Objective, samples: Mapping[str, Floats32], device: torch.device, bar: Bar
    ) -> None:
        """`samples` holds typical inputs for each network that is to be trained."""
        self.objective, self.bar = objective, bar
        self._samples, self._device = samples, device
        self._readers = objective.data.layout.signature.readers
        self._priors, probe = fit_priors(objective, samples), objective.wide_probe
        self._blind_loss = objective.loss(probe, objective.constant(probe, self._priors))
        objective.worst_loss = 2 * self._blind_loss + 3

    def train(self) -> Attempt:
        """Start again until the answers are fitted, or two sound starts end alike."""
        attempts = [self._attempt(_SPREADS[0])]
        while len(attempts) < MOST_STARTS and not self._settled(attempts):
            self.bar.stage(f"training, start {len(attempts) + 1}")
            attempts.append(self._attempt(_SPREADS[len(attempts)]))
        best = min(attempts, key=lambda attempt: (attempt.collapsed, attempt.validation.loss))
        best = self._with_jitter(best)
        self.bar.show(best.validation.accuracy)
        return best

    def _attempt(self, spread: float) -> Attempt:
        objective, specs = self.objective, self.objective.spec.networks
        networks = {
            name: Trainable(specs[name], sample, self._priors[name], objective.rng, self._device)
            for name, sample in self._samples.items()
        }
        descent = Descent(objective, networks, self.bar)
        descent.guide = self._guide(spread)
        if objective.spec.train.epochs is not None:
            return self._for_steps(descent, objective.spec.train.epochs * objective.steps_an_epoch)
        return self._repaired(self._converge(descent), self._reorder, self._turn)

    def _converge(self, descent: Descent) -> Attempt:
        descent.until_plateau(_COLLAPSED * self._blind_loss)
        descent.guide = None
        return self._judge(descent.finish())

    def _repaired(self, attempt: Attempt, *repairs: Repair) -> Attempt:
        """Make the first repair that the fit gains by, for as long as there is one."""
        for _ in range(_MOST_REPAIRS):
            if attempt.collapsed or attempt.fit.accuracy == 1:
                break
            for repair in repairs:
                descent = Descent(self.objective, deepcopy(attempt.networks), self.bar)
                if repair(descent, attempt):
                    self.bar.stage("training with mended labels")
                    repaired = self._converge(descent)
                    if _gains(repaired.fit, attempt.fit):
                        attempt = repaired
                        break
            else:
                break
        return attempt

    def _revive(self, descent: Descent, _: Attempt) -> bool:
        if revived := revive(self.objective, descent.networks, self._priors):
            descent.guide = self._guide(_SPREAD_OF_TWINS)
        return revived

    def _reorder(self, descent: Descent, attempt: Attempt) -> bool:
        return reorder(self.objective, descent.networks) | self._revive(descent, attempt)

    def _turn(self, descent: Descent, attempt: Attempt) -> bool:
        if poor := attempt.fit.loss > _EXPLAINED * self._blind_loss:
            turn(self.objective, descent.networks)
        return poor

    def _guide(self, spread: float) -> Guide | None:
        def guide(name: str, logits: torch.Tensor) -> torch.Tensor:
            return spread * spread_loss(logits, self._priors[name], self._readers[name].head_sizes)

        return guide if spread else None

    def _for_steps(self, descent: Descent, steps: int) -> Attempt:
        self.bar.expect(steps)
        descent.run(steps // 3)
        descent.shrinking = descent.score().loss < _COLLAPSED * self._blind_loss
        descent.run(steps - 2 * (steps // 3))
        descent.guide = None
        reorder(self.objective, descent.networks)
        descent.run(steps // 3, cool=True)
        return self._judge(descent.networks)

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
        networks, settings = deepcopy(attempt.networks), self.objective.spec.train
        by_heart = attempt.validation.loss > 1.5 * attempt.fit.loss + 0.05
        wanted = settings.compact or (by_heart and settings.epochs is None)
        for network in networks.values():
            if network.space.kind == "image":
                side = min(network.space.shape[:2])
                network.jitter = side // (_PIXELS_A_SHIFT if by_heart else 2 * _PIXELS_A_SHIFT)
        if attempt.collapsed or not (wanted and any(each.jitter for each in networks.values())):
            return attempt
        self.bar.stage("training on shifted pictures")
        descent = Descent(self.objective, networks, self.bar)
        descent.until_plateau()
        descent.run(int(_STEPS_FOR_ERRORS * (1 - attempt.validation.accuracy)))
        shifted = self._repaired(self._judge(descent.finish()), self._revive)
        better = shifted.validation.loss < attempt.validation.loss
        as_good = _holds_up(shifted.validation, attempt.validation)
        return shifted if better or (as_good and _holds_up(shifted.fit, attempt.fit)) else attempt

    def _judge(self, networks: Trainables) -> Attempt:
        objective, batch = self.objective, self.objective.wide_probe
        logits = objective.logits(batch, networks)
        if not all(np.isfinite(own).all() for own in logits.values()):
            raise HxError("training diverged: the weights are no longer finite; lower `rate`")
        fit = Score(batch.accuracy(logits), objective.loss(batch, logits))
        silent = False
        for name in networks:
            sizes = self._readers[name].head_sizes
            read = read_labels(logits[name], sizes)
            silent |= any(len(set(own)) < size for own, size in zip(read.T, sizes, strict=True))
        collapsed = fit.loss > _COLLAPSED * self._blind_loss + 1e-6
        return Attempt(
            networks, fit, objective.score(objective.validation, networks), collapsed, silent
        )


def _gains(new: Score, old: Score) -> bool:
    """By more than further steps alone would."""
    return new.accuracy > old.accuracy and new.loss < 0.9 * old.loss


def _holds_up(new: Score, old: Score) -> bool:
    return new.accuracy >= old.accuracy and new.loss < old.loss + 0.01
