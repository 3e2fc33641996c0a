"""A stored network as a torch module with its own parameters."""

import torch
from torch import Tensor

from hxdsl.network.layers import AvgPool, Conv, Dense, Layer, MaxPool, Network, Scale, Window


class TorchNetwork(torch.nn.Sequential):
    """(batch, values) -> (batch, logits), with values flat as a `Network` takes them."""

    def __init__(self, network: Network) -> None:
        super().__init__(*map(_TorchLayer, network.layers))


class _TorchLayer(torch.nn.Module):
    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.layer = layer
        if isinstance(layer, Dense | Conv | Scale):
            pair = (
                (layer.factor, layer.shift)
                if isinstance(layer, Scale)
                else (layer.weight, layer.bias)
            )
            self.weight, self.bias = (torch.nn.Parameter(torch.tensor(a).float()) for a in pair)

    def forward(self, x: Tensor) -> Tensor:
        match self.layer:
            case Dense():
                return torch.nn.functional.linear(x, self.weight, self.bias)
            case Scale():
                return x * self.weight + self.bias
            case Conv(window):
                patches = _gather(x, window, 0.0)
                return (
                    torch.einsum("bpkc,ock->bpo", patches, self.weight.flatten(2)) + self.bias
                ).flatten(1)
            case MaxPool(window):
                return _gather(x, window, -torch.inf).amax(dim=2).flatten(1)
            case AvgPool(window):
                divisors = x.new_tensor(self.layer.divisors)[:, None]
                return (_gather(x, window, 0.0).sum(dim=2) / divisors).flatten(1)
            case _:
                return torch.relu(x)


def _gather(x: Tensor, window: Window, padding: float) -> Tensor:
    """As `Window.gather`: a tap of -1 reads the extra pixel at the end."""
    pixels = x.reshape(len(x), -1, window.source[2])
    return torch.nn.functional.pad(pixels, (0, 0, 0, 1), value=padding)[:, window.taps.copy()]
