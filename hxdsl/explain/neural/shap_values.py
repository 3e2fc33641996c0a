"""SHAP values, through the shap package. They rank features and prove nothing."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

import numpy as np
import shap
import torch
from threadpoolctl import ThreadpoolController

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.bundle.signature import Space
from hxdsl.network.labels import head_slices
from hxdsl.network.layers import Classifier, Dense, Network, Relu

SEED = 0
KEPT_SHARE = 0.9  # of the positive values, that the listed features carry
MOST_PLAYERS = 4096  # kernel SHAP's memory grows with the square of this
BATCH = 512

_LOCK = threading.Lock()
_THREADS = ThreadpoolController()


class Attribution(NamedTuple):
    """`base` plus the sum of `values` is the output that was explained."""

    values: Floats  # one for each feature
    base: float
    method: Literal["deep", "kernel"]
    samples: int  # points at which the model was run, besides the input

    @property
    def features(self) -> Ints:
        """The fewest features that carry nine tenths of all the positive values, ascending."""
        ranked = np.argsort(-self.values, kind="stable")[: (self.values > 0).sum()]
        totals = self.values[ranked].cumsum()
        count = totals.searchsorted(KEPT_SHARE * totals[-1]) + 1 if len(ranked) else 0
        return np.sort(ranked[:count])

    @property
    def record(self) -> dict[str, object]:
        return {"method": self.method, "base": self.base, "seed": SEED, "samples": self.samples}


def attribute(
    classifier: Classifier,
    space: Space,
    mean: Floats,
    point: Floats,
    labels: Sequence[int | None],
    head_sizes: Sequence[int],
) -> Attribution:
    """Of the label's logit, against the mean input. With heads, of the selected logits' sum."""
    weights = np.zeros(classifier.outputs)
    moves = np.not_equal(*classifier.logits(np.array([mean, point])))
    for head, label in zip(head_slices(head_sizes), labels, strict=True):
        if label is not None:
            if not moves[head.start + label] and moves[head].size == 2:
                weights[head] = -1  # one score serves both labels, so explain the lead
            weights[head.start + label] = 1
    if isinstance(classifier, Network) and all(
        isinstance(layer, Dense | Relu) for layer in classifier.layers
    ):
        layers = (
            _linear(x) if isinstance(x, Dense) else torch.nn.ReLU() for x in classifier.layers
        )
        found = deep_shap(layers, weights, torch.tensor(mean)[None], torch.tensor(point)[None])
        return found._replace(values=found.values.reshape(-1, space.channels).sum(axis=1))
    return kernel_shap(lambda x: classifier.logits(x) @ weights, [space], mean, point)


def deep_shap(
    layers: Iterable[torch.nn.Module], weights: Floats, mean: torch.Tensor, point: torch.Tensor
) -> Attribution:
    """Of the weighted sum of the outputs, value by value. Each ReLU must be its own module."""
    module = torch.nn.Sequential(*layers, _linear(Dense(weights[None], np.zeros(1))).to(point))
    with _repeatable(), torch.enable_grad():
        explainer = shap.DeepExplainer(module, mean)
        values = explainer.shap_values(point)
    return Attribution(values.ravel(), float(explainer.expected_value[0]), "deep", 1)


def kernel_shap(
    model: Callable[[Floats], Floats], spaces: Sequence[Space], mean: Floats, point: Floats
) -> Attribution:
    """Of any function of some inputs laid end to end, with shap's default number of samples."""
    channels = np.concatenate([np.full(space.features, space.channels) for space in spaces])
    differs = np.add.reduceat(point != mean, channels.cumsum() - channels) > 0
    players = _players(spaces, differs)
    count, of_value = int(players.max()) + 1, players.repeat(channels)

    def play(coalitions: Floats) -> Floats:
        parts = np.split(coalitions, range(BATCH, len(coalitions), BATCH))
        return np.concatenate(
            [model(np.where((part > 0).take(of_value, axis=1), point, mean)) for part in parts]
        )

    if not count:
        return Attribution(np.zeros(len(players)), float(model(mean[None])[0]), "kernel", 1)
    with _repeatable():
        explainer = shap.KernelExplainer(play, np.zeros((1, count)))
        # By default shap would keep ten features and zero the rest.
        shares = explainer.shap_values(np.ones(count), l1_reg=False, silent=True)
    values = np.where(differs, (shares / np.bincount(players[differs]))[players], 0)
    samples = 1 + getattr(explainer, "nsamplesAdded", 0)
    return Attribution(values, float(explainer.expected_value), "kernel", samples)


def _players(spaces: Sequence[Space], differs: Bools) -> Ints:
    """Each feature's player, or -1 if it equals the mean. Too many play in square patches."""
    side = 0
    while True:
        side += 1
        patches, first = [], 0
        for space in spaces:
            width = space.shape[1] if space.kind == "image" else space.size
            row, column = np.divmod(np.arange(space.features), width)
            patches.append(first + row // side * width + column // side)
            first += space.features
        players = np.full(len(differs), -1)
        distinct, players[differs] = np.unique(
            np.concatenate(patches)[differs], return_inverse=True
        )
        if len(distinct) <= max(MOST_PLAYERS, len(spaces)):
            return players


def _linear(layer: Dense) -> torch.nn.Module:
    linear = torch.nn.Linear(1, 1, device="meta")
    linear.weight = torch.nn.Parameter(torch.tensor(layer.weight), requires_grad=False)
    linear.bias = torch.nn.Parameter(torch.tensor(layer.bias), requires_grad=False)
    return linear


@contextmanager
def _repeatable() -> Iterator[None]:
    """shap draws from NumPy's global generator, and sums depend on the number of threads."""
    with _LOCK, _THREADS.limit(limits=1):
        state = np.random.get_state()
        np.random.seed(SEED)
        try:
            yield
        finally:
            np.random.set_state(state)
