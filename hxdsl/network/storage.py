"""A network in an `.npz` file: its layers described in JSON, beside their arrays."""

import json
from dataclasses import asdict, fields
from math import prod
from pathlib import Path
from typing import Any, get_args

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.errors import HxError
from hxdsl.limits import PARAMETERS
from hxdsl.network.layers import (
    AvgPool,
    Conv,
    Dense,
    Layer,
    MaxPool,
    Network,
    Relu,
    Scale,
    Window,
    gathered,
    width_after,
)
from hxdsl.reading.archives import DAMAGE, load_archive

_LARGEST = float(np.finfo(np.float32).max)
_KINDS = {kind.__name__: kind for kind in get_args(Layer)}


def save_network(network: Network, path: Path) -> None:
    arrays: dict[str, Any] = {}
    layers = []
    for index, layer in enumerate(network.layers):
        settings: dict[str, Any] = {"kind": type(layer).__name__}
        for field in fields(layer):
            value = getattr(layer, field.name)
            if isinstance(value, np.ndarray):
                arrays[f"{index}.{field.name}"] = value
            else:
                settings[field.name] = asdict(value) if isinstance(value, Window) else value
        layers.append(settings)
    description = json.dumps({"inputs": network.inputs, "layers": layers}, default=int)
    with path.open("wb") as file:
        np.savez(file, description=np.frombuffer(description.encode(), np.uint8), **arrays)


def load_network(path: Path) -> Network:
    """The kernels trust a network's shapes, so a file that breaks them never gets past here."""
    arrays = load_archive(path, PARAMETERS)
    try:
        description = json.loads(arrays["description"].tobytes())
        layers = [_layer(i, entry, arrays) for i, entry in enumerate(description["layers"])]
        network = Network(int(description["inputs"]), tuple(layers))
        check_network(network, path)
    except (*DAMAGE, TypeError, AttributeError):
        raise HxError(f"{path}: is damaged: it does not describe a network") from None
    return network


def _layer(index: int, settings: dict[str, Any], arrays: dict[str, Any]) -> Layer:
    kind = _KINDS[settings["kind"]]
    arguments: dict[str, Any] = {}
    for field in fields(kind):
        if field.name == "window":
            window = settings["window"].items()
            arguments["window"] = Window(**{name: _whole(sizes) for name, sizes in window})
        elif field.name == "count_pads":
            arguments["count_pads"] = bool(settings["count_pads"])
        else:
            array = arrays[f"{index}.{field.name}"]
            arguments[field.name] = array.astype(np.float64, "C", "safe", copy=False)
    layer: Layer = kind(**arguments)
    return layer


def _whole(sizes: list[Any]) -> Any:
    return tuple(map(int, sizes))


def check_network(network: Network, place: object) -> None:
    """Refuse layers that do not fit together, are too large, or hold NaN or infinity."""
    width = network.inputs
    for number, layer in enumerate(network.layers, 1):
        name = f"{place}: layer {number} ({type(layer).__name__})"
        if not _fits(layer, width):
            raise HxError(f"{name} does not fit the {width:,} values that it reads")
        width = width_after(layer, width)
        PARAMETERS.check(max(width, gathered(layer) // 8), name)
        if _reads_only_padding(layer):
            raise HxError(f"{name} has a window that lies wholly in the padding")
        for field in fields(layer):
            value = getattr(layer, field.name)
            if isinstance(value, np.ndarray) and not _is_within_float32(value):
                raise HxError(f"{name} has NaN or infinite weights, or ones too large for float32")


def _is_within_float32(values: Floats) -> bool:
    return bool(values.min(initial=0) >= -_LARGEST and values.max(initial=0) <= _LARGEST)


def _reads_only_padding(layer: Layer) -> bool:
    """Such a window has no largest value, and a mean only if the padding counts."""
    if isinstance(layer, MaxPool) or (isinstance(layer, AvgPool) and not layer.count_pads):
        return bool((layer.window.taps < 0).all(axis=1).any())
    return False


def _fits(layer: Layer, width: int) -> bool:
    match layer:
        case Relu():
            return width > 0
        case Scale(factor, shift):
            return factor.shape == shift.shape == (width,)
        case Dense(weight, bias):
            return bias.ndim == 1 and len(bias) > 0 and weight.shape == (len(bias), width)
        case Conv(window, weight, bias):
            shape = (len(bias), window.source[2], *window.kernel)
            return _slides(window, width) and bias.ndim == 1 and weight.shape == shape
        case _:
            return _slides(layer.window, width)


def _slides(window: Window, width: int) -> bool:
    sizes = (window.source, window.kernel, window.stride, window.dilation)
    return (
        [*map(len, sizes), len(window.pads)] == [3, 2, 2, 2, 4]
        and min(map(min, sizes)) > 0
        and min(window.pads) >= 0
        and prod(window.source) == width
        and min(window.grid) > 0
    )
