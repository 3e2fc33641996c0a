"""What training minimises: its gradient on the next batch, and its value on whole sets."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from math import prod

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional

from hxdsl.arrays import Floats, Floats32, Ints
from hxdsl.network.labels import head_slices, read_labels
from hxdsl.network.layers import Classifier
from hxdsl.spec.model import Spec
from hxdsl.training.dataset import Pool, Tasks
from hxdsl.training.probability.loss import Engine, task_gradients, task_losses
from hxdsl.training.tasks.batch import Batch, Labelled, Logits, Read, in_chunks, reading, subset
from hxdsl.training.tasks.partition import Partition
from hxdsl.training.trainer.optimiser import Group
from hxdsl.training.trainer.trainable import Trainable

Trainables = Mapping[str, Trainable]
Guide = Callable[[str, Tensor], Tensor]  # a further loss on the logits of a network

_RATE = 0.05  # over the root of a layer's fan-in, so that every layer moves at a like pace
_DECAY = 0.1
_ROUND = 50, 400  # the fewest and the most steps between two looks at the validation tasks
_BATCH = 64
_EXAMPLES_A_STEP, _VALUES_A_STEP = (32, 256), 1 << 20  # fewer examples if they are large
_SUPERVISED_A_STEP = 32
_SURE = 7.0  # the logit of a label that is taken as it is read
_PROBED = 256, 1024  # training tasks that show whether the answers are fitted, and how closely


@dataclass(frozen=True, slots=True)
class Score:
    accuracy: float
    loss: float


class Objective:
    def __init__(
        self,
        spec: Spec,
        data: Partition,
        tasks: Tasks,
        imported: Mapping[str, Classifier],
        likelihood: Engine,
        engine: Engine,
    ) -> None:
        """`engine` gives the gradients; `likelihood` measures."""
        self.spec, self.data, self.tasks = spec, data, tasks
        self.likelihood, self._engine = likelihood, engine
        self.rng = np.random.default_rng([abs(spec.train.seed), 1])
        readers = data.layout.signature.readers
        self._frozen = {
            name: _remembered(network, readers[name].head_sizes)
            for name, network in imported.items()
            if name in data.layout.networks
        }
        self.probe, self.wide_probe = (
            self._batch_of(subset(tasks, np.arange(min(len(tasks), most)))) for most in _PROBED
        )
        self.validation = self._batch_of(data.validation) if data.validation else self.probe
        inputs = sum(len(own.inputs) for own in data.layout.networks.values())
        largest = max(readers[name].space.size for name in data.layout.networks)
        examples = int(np.clip(_VALUES_A_STEP // largest, *_EXAMPLES_A_STEP))
        usual = _BATCH if data.drawer else int(np.clip(2 * examples // inputs, 4, _BATCH))
        self.batch_size = min(spec.train.batch or usual, len(tasks))
        # Rules cost less than networks, so an example serves several of a step's drawn tasks.
        self._most_shown = examples * max(self.batch_size, _BATCH) // _BATCH
        self.round = int(np.clip(self.steps_an_epoch, *_ROUND))
        self.worst_loss = np.inf  # a task's loss is cut off here, so that a few cannot dominate
        self._batches = self._shuffled()

    @property
    def steps_an_epoch(self) -> int:
        """One pass over the tasks or, if that is more, over the examples that fill drawn ones."""
        steps = -(-len(self.tasks) // self.batch_size)
        for name, stock in self.data.drawer.stocks.items() if self.data.drawer else ():
            shown = min(
                self.batch_size * len(self.data.layout.networks[name].inputs), self._most_shown
            )
            steps = max(steps, len(stock.rows) // shown)
        return steps

    def groups(self, networks: Trainables) -> list[Group]:
        return [
            Group(list(stage.weights), self._rate(stage.weights[0]), _DECAY)
            for network in networks.values()
            for stage in network.stages
            if stage.weights
        ]

    def _rate(self, weight: Tensor) -> float:
        return self.spec.train.rate or _RATE / prod(weight.shape[1:]) ** 0.5

    def backward(self, networks: Trainables, guide: Guide | None = None) -> None:
        """Leave the gradient of one batch's loss on the networks' tensors."""
        batch = self._next_batch(repeating=guide is not None)
        tensors = {
            name: self._show(network, batch.pools[name], batch.rows[name])
            for name, network in networks.items()
        }
        logits = self._imported(batch) | {
            name: tensor.numpy(force=True) for name, tensor in tensors.items()
        }
        slopes = task_gradients(self._engine, batch, logits)[1]
        for name in tensors.keys() & self.data.held_out.keys():
            learned = ~self.data.held_out[name][batch.rows[name]]
            if not learned.all():
                tensors[name] = tensors[name][torch.from_numpy(learned)]
                slopes[name] = slopes[name][learned]
        terms = [(t * t.new_tensor(slopes[n] / len(batch.slots))).sum() for n, t in tensors.items()]
        if self.spec.train.supervise:
            terms += [loss for name in networks for loss in self._supervised(name, networks[name])]
        if guide is not None:
            terms += [guide(name, tensor) for name, tensor in tensors.items() if len(tensor)]
        torch.autograd.backward(terms)

    def _show(self, network: Trainable, pool: Pool, rows: Ints) -> Tensor:
        values = pool.take(rows)
        if network.jitter and len(rows):
            values = _shifted(values.reshape(-1, *pool.space.shape), network.jitter, self.rng)
        return network(values)

    def _supervised(self, name: str, network: Trainable) -> Iterator[Tensor]:
        """Weighted as if every input of a task came with its label."""
        sets = [each for each in self.data.known[name] if len(each.rows)]
        weight = self.spec.train.supervise * len(self.data.layout.networks[name].inputs)
        for each in sets:
            yield weight / len(sets) * self._label_loss(name, network, each)

    def _label_loss(self, name: str, network: Trainable, known: Labelled) -> Tensor:
        rows = self.rng.choice(known.rows, min(len(known.rows), _SUPERVISED_A_STEP), replace=False)
        logits = self._show(network, known.pool, rows)
        labels = torch.as_tensor(known.pool.labels[rows], device=logits.device)
        heads = head_slices(self.data.layout.signature.readers[name].head_sizes)
        each = [
            functional.cross_entropy(
                logits[:, head], labels[:, at], ignore_index=-1, reduction="sum"
            )
            for at, head in enumerate(heads)
        ]
        return torch.stack(each).sum() / len(rows)

    def logits(self, batch: Batch, networks: Trainables) -> Logits:
        own = {name: in_chunks(each.logits, len(each.order)) for name, each in networks.items()}
        return batch.logits(self._frozen | own)

    def constant(self, batch: Batch, priors: Mapping[str, Floats]) -> Logits:
        """The logits of networks that say `priors` whatever they see."""
        same = {name: np.tile(p, (len(batch.rows[name]), 1)) for name, p in priors.items()}
        return self._imported(batch) | same

    def _imported(self, batch: Batch) -> dict[str, Floats]:
        return {n: read(batch.pools[n], batch.rows[n]) for n, read in self._frozen.items()}

    def loss(self, batch: Batch, logits: Logits) -> float:
        losses = task_losses(self.likelihood, batch, logits)
        possible = losses[~np.isposinf(losses)]
        return float(np.minimum(possible, self.worst_loss).mean()) if len(possible) else 0.0

    def score(self, batch: Batch, networks: Trainables) -> Score:
        logits = self.logits(batch, networks)
        return Score(batch.accuracy(logits), self.loss(batch, logits))

    def _batch_of(self, tasks: Tasks) -> Batch:
        return Batch(self.data.layout, self.data.goal, tasks)

    def _next_batch(self, repeating: bool) -> Batch:
        tasks = subset(self.tasks, next(self._batches))
        if drawer := self.data.drawer:
            picks = drawer.refill(tasks.picks, self.rng, self._most_shown)
            tasks = replace(tasks, picks=drawer.repeating(picks) if repeating else picks)
        return self._batch_of(tasks)

    def _shuffled(self) -> Iterator[Ints]:
        while True:
            order = self.rng.permutation(len(self.tasks))
            yield from np.array_split(order, -(-len(order) // self.batch_size))


def _shifted(pictures: Floats32, most: int, rng: np.random.Generator) -> Floats32:
    """Each picture moved by up to `most` pixels, mostly by fewer, with its edge drawn out."""
    padded = np.pad(pictures, ((0, 0), (most, most), (most, most), (0, 0)), mode="edge")
    windows = sliding_window_view(padded, pictures.shape[1:], axis=(1, 2, 3))
    down, right = rng.binomial(2 * most, 0.5, (2, len(pictures)))
    return np.asarray(windows[np.arange(len(pictures)), down, right].reshape(len(pictures), -1))


def _remembered(network: Classifier, head_sizes: tuple[int, ...]) -> Read:
    """An imported network's labels as logits. Each example is read once."""
    memory: dict[Pool, Ints] = {}
    read = reading(network)

    def logits(pool: Pool, rows: Ints) -> Floats:
        if pool not in memory:
            memory[pool] = np.full(pool.labels.shape, -1)
        labels = memory[pool]
        new = rows[labels[rows, 0] < 0]
        labels[new] = read_labels(read(pool, new), head_sizes)
        return certain(labels[rows], head_sizes)

    return logits


def certain(labels: Ints, head_sizes: tuple[int, ...]) -> Floats:
    """(examples, heads) as logits that decide, but can be wrong."""
    logits = np.zeros((len(labels), sum(head_sizes)))
    firsts = [head.start for head in head_slices(head_sizes)]
    np.put_along_axis(logits, labels + firsts, _SURE, axis=1)
    return logits
