"""Training for small explanations: a penalty on each feature that a network reads.

A feature that is not read is in no explanation. Each has a noisy gate, and the penalty is paid for
the chance that it is open (Yamada et al., "Feature Selection using Stochastic Gates", 2020).
"""

from copy import deepcopy
from dataclasses import dataclass

import torch

from hxdsl.training.trainer.descent import Descent
from hxdsl.training.trainer.objective import Objective, Score, Trainables
from hxdsl.training.trainer.optimiser import Group
from hxdsl.training.trainer.progress import Bar

MOST_COST = 0.002  # of validation accuracy
# The last prices one feature above the whole allowance. Past it, only the luck of a small
# validation set could make a penalty look affordable.
_PENALTIES = [2 * MOST_COST / 2**rung for rung in reversed(range(8))]
_NOISE, _GATE_RATE = 0.5, 0.03
_HIGHEST = 0.6  # an open gate stays noisy, so the network cannot lean on one feature alone
_HOPELESS = 0.03  # a loss of accuracy that no stronger penalty will win back


@dataclass(frozen=True, slots=True)
class Compacted:
    networks: Trainables
    note: str


def compact(objective: Objective, networks: Trainables, bar: Bar) -> Compacted:
    """Raise the penalty step by step, and keep the strongest that is affordable."""
    before = objective.score(objective.validation, networks)
    best, strongest, after = networks, 0.0, before
    pruning = _Pruning(objective, deepcopy(networks), bar)
    for penalty in _PENALTIES:
        bar.stage(f"compacting, penalty {penalty:.2g}")
        bar.expect(8 * objective.round)
        polish = Descent(objective, pruning.under(penalty), bar)
        polish.run(6 * objective.round, cool=True)
        score = polish.score()
        if score.accuracy >= before.accuracy - MOST_COST:
            best, strongest, after = polish.networks, penalty, score
        elif score.accuracy < before.accuracy - _HOPELESS:
            break
    bar.show(after.accuracy)
    return Compacted(best, _note(best, strongest, before, after))


class _Pruning(Descent):
    def __init__(self, objective: Objective, networks: Trainables, bar: Bar) -> None:
        self._levels = {  # of each gate before its noise: open above 0
            name: network.mean.new_full((network.space.features,), _HIGHEST, requires_grad=True)
            for name, network in networks.items()
        }
        self._penalty = 0.0
        super().__init__(objective, networks, bar, [Group(list(self._levels.values()), _GATE_RATE)])

    def under(self, penalty: float) -> Trainables:
        """Go on under this penalty; give back a copy whose gates are fixed."""
        self._penalty = penalty
        self.run(2 * self.objective.round)
        for name, network in self.networks.items():
            network.gates = self._levels[name].detach().clamp(0, 1)
        return deepcopy(self.networks)

    def step(self, pace: float) -> None:
        for name, levels in self._levels.items():
            noise = levels.new_tensor(self.objective.rng.normal(0, _NOISE, len(levels)))
            self.networks[name].gates = (levels + noise).clamp(0, 1)
            (self._penalty * torch.special.ndtr(levels / _NOISE).sum()).backward()
        super().step(pace)
        for levels in self._levels.values():
            levels.detach().clamp_(max=_HIGHEST)


def _note(networks: Trainables, penalty: float, before: Score, after: Score) -> str:
    if not penalty:
        return f"compact: every penalty cost over {MOST_COST * 100:.1f} points, so none was taken"
    kept = ", ".join(
        f"`{name}` reads {int(network.gates.count_nonzero())} of {network.space.features} features"
        for name, network in networks.items()
        if network.gates is not None
    )
    return (
        f"compact: with penalty {penalty:.2g}, {kept}; validation accuracy went from "
        f"{before.accuracy:.2%} to {after.accuracy:.2%}"
    )
