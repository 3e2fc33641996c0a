"""A CNN that learns a task's answer from all its pictures at once, without the rules."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn

from hxdsl.arrays import Floats, Floats32, Ints
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.signature import Signature, Space
from hxdsl.explain.neural.shap_values import Attribution, deep_shap
from hxdsl.spec.model import Spec
from hxdsl.training.dataset import Tasks
from hxdsl.training.goal import Goal
from hxdsl.training.layout import Layout
from hxdsl.training.tasks.partition import Partition, partition
from hxdsl.values import Decision

BATCH, RATE = 32, 3e-3
CHANNELS, HIDDEN = (8, 16, 16), 64


@dataclass(frozen=True, eq=False)
class Baseline:
    signature: Signature
    network: str  # which reads every input in the model with rules
    mean: Floats
    answers: list[Decision]
    module: nn.Sequential

    @property
    def space(self) -> Space:
        return self.signature.readers[self.network].space

    def attribute(self, instance: Instance) -> Attribution:
        """One value for each pixel, input after input."""
        values = np.array([self.mean if value is None else value for value in instance.values])
        picture = self.pictures(values[None])
        chosen = np.arange(len(self.answers)) == int(self.module(picture).argmax())
        found = deep_shap(self.module, chosen.astype(float), torch.zeros_like(picture), picture)
        (rows, columns), (height, width, channels) = self._grid, self.space.shape
        cells = found.values.reshape(channels, rows, height, columns, width).sum(axis=0)
        return found._replace(values=cells.swapaxes(1, 2).ravel())

    def pictures(self, values: Floats | Floats32) -> Tensor:
        """(batch, inputs, values) -> one centred picture each, with the inputs as its tiles."""
        (rows, columns), (height, width, channels) = self._grid, self.space.shape
        centred = torch.from_numpy(values.astype(np.float32) - self.mean.astype(np.float32))
        tiles = centred.reshape(-1, rows, columns, height, width, channels)
        return tiles.permute(0, 5, 1, 3, 2, 4).reshape(-1, channels, rows * height, columns * width)

    def logits(self, tasks: Tasks, picks: Ints) -> Tensor:
        values = tasks.pools[self.network].take(picks.clip(0))
        values[picks < 0] = self.mean
        result: Tensor = self.module(self.pictures(values))
        return result

    @property
    def _grid(self) -> tuple[int, int]:
        groups, count = self.signature.groups, len(self.signature.inputs)
        columns = groups[0].shape[-1] if len(groups) == 1 and groups[0].shape else count
        return count // columns, columns


def has_baseline(spec: Spec, signature: Signature) -> bool:
    """One network must read every input, as a picture, and there must be data."""
    names = {source.network for source in signature.inputs}
    name = names.pop()
    if names or name is None or signature.readers[name].space.kind != "image":
        return False
    return bool(spec.data.tasks or spec.data.examples)


def untrained(bundle: Bundle, answers: list[Decision]) -> Baseline:
    signature = bundle.plan.signature
    name = str(signature.inputs[0].network)
    module, space = nn.Sequential(), signature.readers[name].space
    baseline = Baseline(signature, name, bundle.means[name], answers, module)
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        for before, after in zip((space.channels, *CHANNELS), CHANNELS, strict=False):
            module.extend([nn.Conv2d(before, after, 3, stride=2, padding=1), nn.ReLU()])
        width = module(baseline.pictures(np.zeros((1, len(signature.inputs), space.size)))).numel()
        module.extend([nn.Flatten(), nn.Linear(width, HIDDEN), nn.ReLU()])
        module.extend([nn.Linear(HIDDEN, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, len(answers))])
    return baseline


def train(spec: Spec, bundle: Bundle, samples: int) -> tuple[Baseline, float | None]:
    """On the tasks that the model with rules is trained and tested on. Also gives the accuracy."""
    plan = bundle.plan
    goal = Goal.of(bundle.program, plan)
    data = partition(spec, Layout(plan.signature), goal, [str(plan.signature.inputs[0].network)])
    assert data.train is not None
    baseline = untrained(bundle, list(dict.fromkeys(data.train.answers)))
    _fit(baseline, data, data.train, ceil(samples / BATCH))
    if data.test is None:
        return baseline, None
    with torch.no_grad():
        batches = np.array_split(data.test.picks, ceil(len(data.test) / BATCH))
        said = torch.cat([baseline.logits(data.test, picks).argmax(1) for picks in batches])
    decisions = [baseline.answers[position] for position in said.tolist()]
    return baseline, float(np.mean(list(map(goal.matches, decisions, data.test.answers))))


def _fit(baseline: Baseline, data: Partition, tasks: Tasks, steps: int) -> None:
    rng = np.random.default_rng(0)
    position = {answer: index for index, answer in enumerate(baseline.answers)}
    targets = torch.tensor([position[answer] for answer in tasks.answers])
    optimiser = torch.optim.Adam(baseline.module.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps)
    for _ in range(steps):
        chosen = rng.integers(len(tasks), size=BATCH)
        picks = tasks.picks[chosen]
        picks = data.drawer.refill(picks, rng) if data.drawer else picks
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(baseline.logits(tasks, picks), targets[chosen])
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
