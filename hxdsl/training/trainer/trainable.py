"""A network being trained: torch tensors that become a `Network` at the end."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hxdsl.arrays import Floats, Floats32, Ints
from hxdsl.network.layers import (
    AvgPool,
    Conv,
    Dense,
    Layer,
    MaxPool,
    Network,
    Relu,
    Scale,
    Shape,
    Window,
)
from hxdsl.spec.model import LayerSpec, NetworkSpec
from hxdsl.training.labels.orders import reordered

_SHRINK = 1e-3  # for up to ten units; wider layers lose accuracy unless it is less
_WIDE = 12  # a wider first layer starts smaller: its random start is what makes proofs hard
_TWIN_NOISE = 0.1
_LAST_GAIN = 0.1  # so that a new network says little but the prior


@dataclass(frozen=True, slots=True, eq=False)
class Stage:
    spec: LayerSpec
    window: Window | None
    weights: tuple[Tensor, ...] = ()  # the weight and the bias, if it has them


class Trainable:
    """The first layer with weights reads standardised values; `export` folds that step into it."""

    def __init__(
        self,
        spec: NetworkSpec,
        sample: Floats32,
        prior: Floats,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        """`sample` holds typical inputs, and `prior` the logits to start from."""
        self.space, self.device = spec.reader.space, device
        self.order: Ints = np.arange(len(prior))  # logit i is the last layer's output order[i]
        self.gates: Tensor | None = None  # for each feature: how far it counts, from 0 to 1
        self.jitter = 0  # the most pixels by which its training pictures are shifted
        self.mean = self._tensor(sample.mean(axis=0))
        self.stages = self._stages(spec.layers, prior, rng)
        self._first = next(at for at, stage in enumerate(self.stages) if stage.weights)
        self._centre, self._scale = self._statistics(self._tensor(sample))

    def __call__(self, values: Floats32) -> Tensor:
        x = self._tensor(values)
        if self.gates is not None:
            x = self.mean + (x - self.mean) * self.gates.repeat_interleave(self.space.channels)
        for at, stage in enumerate(self.stages):
            x = self._apply(stage, x, standardise=at == self._first)
        return x[:, self.order]

    def logits(self, values: Floats32) -> Floats:
        with torch.no_grad():
            return _array(self(values))

    @property
    def has_a_unit_for_each_label(self) -> bool:
        """Not so if the logits are the places of a convolution."""
        return len(self._last_weights[0]) == len(self.order)

    def copy_label(self, source: int, target: int, rng: np.random.Generator) -> None:
        """With a little noise, as equal units would get equal gradients for ever."""
        weight, bias = map(Tensor.detach, self._last_weights)
        source, target = self.order[[source, target]]
        noise = self._tensor(rng.normal(0, _TWIN_NOISE, weight.shape[1:]))
        weight[target], bias[target] = weight[source] * (1 + noise), bias[source]

    @property
    def _last_weights(self) -> tuple[Tensor, ...]:
        return next(stage.weights for stage in reversed(self.stages) if stage.weights)

    def shrink_first_layer(self) -> None:
        """Add the gradient of a mild L1 penalty.

        Without it, weights on pixels that say nothing keep their random start, and an explanation
        has to fix all of those pixels.
        """
        stage = self.stages[self._first]
        weight = stage.weights[0]
        if stage.window is None and weight.grad is not None:
            weight.grad.add_(
                weight.detach().sign(), alpha=_SHRINK * min(1, 10 / len(weight)) ** 1.4
            )

    def export(self) -> Network:
        """Weights are float32 numbers held in float64, so that ONNX stores them exactly."""
        layers = [_layer(stage) for stage in self.stages]
        first = layers[self._first]
        assert isinstance(first, Dense | Conv)
        per_input = (1, -1) + (1,) * (first.weight.ndim - 2)
        factor, centre = _array(self._scale), _array(self._centre)
        front: list[Layer] = []
        if self.gates is not None:
            gates = np.repeat(_array(self.gates), self.space.channels)
            if isinstance(first, Dense) and self._first == 0:
                factor = factor * gates
            else:
                front.append(Scale(gates, _rounded(_array(self.mean) * (1 - gates))))
        weight = _rounded(first.weight * factor.reshape(per_input))
        shift = (weight * centre.reshape(per_input)).reshape(len(weight), -1).sum(axis=1)
        layers[self._first] = replace(first, weight=weight, bias=_rounded(first.bias - shift))
        return reordered(Network(self.space.size, (*front, *layers)), self.order)

    def _apply(self, stage: Stage, x: Tensor, standardise: bool) -> Tensor:
        """Values are flat between stages, as they are in a `Network`."""
        kind, window = stage.spec.kind, stage.window
        if kind == "relu":
            return torch.relu(x)
        if window is None:
            x = (x - self._centre) * self._scale if standardise else x
            return functional.linear(x, *stage.weights)
        x, padding = x.view(len(x), *window.source), stage.spec.padding
        if standardise:  # padding stands for zeros of the picture as it was
            x = (functional.pad(x, (0, 0, *window.pads)) - self._centre) * self._scale
            padding = 0
        x = x.permute(0, 3, 1, 2)
        if kind == "conv":
            weight, bias = stage.weights
            x = functional.conv2d(x, weight, bias, window.stride, padding)
        elif kind == "maxpool":
            x = functional.max_pool2d(x, window.kernel, window.stride)
        else:
            x = functional.avg_pool2d(x, window.kernel, window.stride)
        return x.permute(0, 2, 3, 1).flatten(1)

    def _stages(
        self, layers: tuple[LayerSpec, ...], prior: Floats, rng: np.random.Generator
    ) -> list[Stage]:
        sizes = self.space.shape
        shape: Shape = (sizes[0], sizes[1], sizes[2]) if len(sizes) == 3 else (1, 1, sizes[0])
        last = max(at for at, layer in enumerate(layers) if layer.kind in ("dense", "conv"))
        stages: list[Stage] = []
        for at, layer in enumerate(layers):
            window, weight, shape = _fit(layer, shape)
            weights: tuple[Tensor, ...] = ()
            if weight:
                spread = (_LAST_GAIN if at == last else 1.0) / prod(weight[1:]) ** 0.5
                if window is None and not any(stage.weights for stage in stages):
                    spread *= min(1.0, _WIDE / layer.size) ** 0.5
                bias = np.zeros(layer.size)
                if at == last and layer.size == len(prior):
                    bias = prior - prior.min() + 1  # positive, in case a `relu` follows
                weights = self._tensor(rng.normal(0, spread, weight)), self._tensor(bias)
            stages.append(Stage(layer, window, tuple(w.requires_grad_() for w in weights)))
        return stages

    def _statistics(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Pixels share one scale, lest rare ones be blown up; a vector's entries have their own."""
        for stage in self.stages[: self._first]:
            x = self._apply(stage, x, standardise=False)
        if window := self.stages[self._first].window:
            x = x.reshape(-1, window.source[2])
        centre = x.mean(dim=0)
        spread = (x - centre).square().mean(dim=0)
        low, high = np.array(self.space.low), np.array(self.space.high)
        width = self._tensor(high - low)
        if self.space.kind == "image":
            spread, width = spread.mean().expand_as(centre), width.max()
        spread = torch.where(spread.sqrt() > 1e-6 * width, spread.sqrt(), width)
        return centre, torch.where(spread > 0, 1 / spread, 0.0)

    def _tensor(self, array: Floats | Floats32) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)


def _fit(layer: LayerSpec, shape: Shape) -> tuple[Window | None, tuple[int, ...], Shape]:
    """A layer's window, the shape of its weight, and the shape that it gives."""
    if layer.kind == "relu":
        return None, (), shape
    if layer.kind == "dense":
        return None, (layer.size, prod(shape)), (1, 1, layer.size)
    kernel, pad = (layer.kernel, layer.kernel), layer.padding
    window = Window(shape, kernel, (layer.stride, layer.stride), (pad, pad, pad, pad))
    if layer.kind == "conv":
        return window, (layer.size, shape[2], *kernel), (*window.grid, layer.size)
    return window, (), (*window.grid, shape[2])


def _layer(stage: Stage) -> Layer:
    weights = [_array(tensor) for tensor in stage.weights]
    if stage.window is None:
        return Dense(*weights) if weights else Relu()
    if weights:
        return Conv(stage.window, *weights)
    return MaxPool(stage.window) if stage.spec.kind == "maxpool" else AvgPool(stage.window)


def _array(tensor: Tensor) -> Floats:
    return np.array(tensor.detach().cpu().numpy(), dtype=np.float64, order="C")


def _rounded(array: Floats) -> Floats:
    return array.astype(np.float32).astype(np.float64)
