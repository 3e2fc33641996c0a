"""A `network` block checked: what it reads, its labels, and the shapes through its layers."""

from math import prod

from hxdsl.bundle.signature import Head, Reader, Space
from hxdsl.limits import LABELS, LAYER_WIDTH, PARAMETERS, PIXELS
from hxdsl.spec import vocabulary
from hxdsl.spec.forms import Arguments
from hxdsl.spec.mistakes import Mistakes, mistake, within
from hxdsl.spec.model import LayerSpec, NetworkSpec
from hxdsl.syntax.spec import tree

Shape = tuple[int, ...]

_DEFAULT_SPACE = Space("image", (28, 28, 1))
_DEFAULT_WIDTH = 32
# Formats that users bring in place of ONNX, with the call that exports each.
_EXPORTS = {
    (".pt", ".pth", ".ckpt", ".safetensors"): 'torch.onnx.export(model, (example,), "model.onnx")',
    (".h5", ".keras"): 'model.export("model.onnx", format="onnx")',
    (".pkl", ".joblib"): "skl2onnx.to_onnx(model, example)",
}


def check_network(node: tree.Network, log: Mistakes) -> NetworkSpec | None:
    """None if its labels are unknown. Other mistakes leave enough to check the rules against."""
    given = vocabulary.NETWORK.bind(node.block.settings, node.name.span, log)
    _check_combination(given, log)
    space, outputs = _DEFAULT_SPACE, None
    normalization: tuple[tuple[float, ...], tuple[float, ...]] = (0.0,), (1.0,)
    with log.noted():
        if not given.wrong("input"):
            space = _space(given.values["input"]) if "input" in given.values else space
            with log.noted():
                normalization = _normalization(given, space)
            outputs = _outputs(given, space)
    heads = _heads(given, outputs, log)
    if heads is None:
        return None
    reader = Reader(node.name.text, space, heads)
    with log.noted():
        _check_outputs(given, reader, outputs)
    weights, threshold = given.values.get("weights"), given.values.get("threshold", 0.5)
    layers: tuple[LayerSpec, ...] = ()
    with log.noted():
        layers = () if weights else _layers(given, reader)
    return NetworkSpec(reader, node.name.span, layers, weights, *normalization, threshold)


def _check_combination(given: Arguments, log: Mistakes) -> None:
    for first, second in (("weights", "layers"), ("labels", "heads")):
        if first in given.nodes and second in given.nodes:
            message = f"a network has `{first}` or `{second}`, not both"
            log.add(given.nodes[second].name.span, message, "remove one of them")
    for suffixes, call in _EXPORTS.items():
        if "weights" in given.values and given.values["weights"].suffix.lower() in suffixes:
            hint = f"export the model with `{call}`"
            log.add(given.span_of("weights"), "`weights` takes an ONNX file", hint)
    for name in ("normalize", "threshold"):
        if name in given.nodes and "weights" not in given.nodes:
            hint = "it restores a step of a network that was trained elsewhere"
            log.add(given.nodes[name].name.span, f"`{name}` needs `weights`", hint)


def _space(given: Arguments) -> Space:
    values = given.values
    if given.form == "image":
        space = Space("image", (values["height"], values["width"], values.get("channels", 1)))
        within(PIXELS, space.size, given.span)
        return space
    size, low, high = values["n"], values.get("low", (0.0,)), values.get("high", (1.0,))
    within(PARAMETERS, size, given.span)
    for name, bounds in (("low", low), ("high", high)):
        if len(bounds) not in (1, size):
            message = f"`{name}` has {len(bounds)} numbers, but the vector has {size}"
            raise mistake(given.span_of(name), message, "give one number, or one for each entry")
    for entry in range(max(len(low), len(high))):
        least, most = low[entry % len(low)], high[entry % len(high)]
        if least >= most:
            raise mistake(given.span, f"`low` ({least:g}) must be below `high` ({most:g})")
    return Space("vector", (size,), low, high)


def _normalization(given: Arguments, space: Space) -> tuple[tuple[float, ...], tuple[float, ...]]:
    pair, span = given.values.get("normalize", ((0.0,), (1.0,))), given.span_of("normalize")
    if len(pair) != 2:
        raise mistake(span, "`normalize` is a pair", "write `(mean, std)`; each may be a list")
    if any(len(numbers) not in (1, space.shape[-1]) for numbers in pair):
        part = "channel" if space.kind == "image" else "entry"
        message = f"`normalize` takes one mean and std, or one for each {part} ({space.shape[-1]})"
        raise mistake(span, message)
    if min(pair[1]) <= 0:
        raise mistake(span, "the std of `normalize` must be above 0")
    return pair[0], pair[1]


def _heads(given: Arguments, outputs: int | None, log: Mistakes) -> tuple[Head, ...] | None:
    if given.wrong("labels", "heads"):
        return None
    if "labels" in given.values:
        return (Head(None, given.values["labels"]),)
    if "heads" in given.values:
        if not given.values["heads"]:
            log.add(given.span_of("heads"), "there are no heads", "write `{ name = labels, … }`")
        return tuple(Head(*head) for head in given.values["heads"].items()) or None
    if "layers" not in given.nodes:
        return (Head(None, (0, 1)),)
    if outputs is not None and not 2 <= outputs <= LABELS.value:
        log.add(given.span, f"this network has {outputs:,} outputs and no `labels`")
        return None
    return None if outputs is None else (Head(None, tuple(range(outputs))),)


def _layers(given: Arguments, reader: Reader) -> tuple[LayerSpec, ...]:
    if "layers" in given.nodes:
        return tuple(map(_layer, given.values.get("layers", ())))
    outputs = sum(reader.head_sizes)
    within(PARAMETERS, (reader.space.size + outputs) * _DEFAULT_WIDTH, given.span)
    return LayerSpec("dense", _DEFAULT_WIDTH), LayerSpec("relu"), LayerSpec("dense", outputs)


def _layer(given: Arguments) -> LayerSpec:
    values = given.values
    match given.form:
        case "dense":
            return LayerSpec("dense", values["n"])
        case "conv":
            stride, padding = values.get("stride", 1), values.get("padding", 0)
            return LayerSpec("conv", values["channels"], values["kernel"], stride, padding)
        case "maxpool" | "avgpool" as pool:
            return LayerSpec(pool, kernel=values["k"], stride=values["k"])
    return LayerSpec("relu")


def _outputs(given: Arguments, space: Space) -> int | None:
    """How many values the layers end in, if there are layers."""
    if "layers" not in given.values:
        return None
    shape, parameters = space.shape, 0
    for written in given.values["layers"]:
        layer = _layer(written)
        if layer.kind == "dense":
            parameters += (prod(shape) + 1) * layer.size
            shape = (layer.size,)
        elif layer.kind != "relu":
            parameters += (shape[-1] * layer.kernel**2 + 1) * layer.size
            shape = _after_window(layer, shape, written)
        within(PARAMETERS, parameters, written.span)
        within(LAYER_WIDTH, layer.size, written.span)
        within(PIXELS, prod(shape), written.span)
    if not parameters:
        raise mistake(given.span_of("layers"), "these layers have nothing to train", "add `dense`")
    return prod(shape)


def _after_window(layer: LayerSpec, shape: Shape, written: Arguments) -> Shape:
    if len(shape) != 3:
        hint = "it goes before any `dense`, in a network that reads an `image`"
        raise mistake(written.span, f"`{layer.kind}` needs a picture, but gets a flat list", hint)
    height, width = (side + 2 * layer.padding for side in shape[:2])
    if layer.kernel > min(height, width):
        message = f"a window of {layer.kernel} does not fit the {height}x{width} picture here"
        raise mistake(written.span, message)
    sides = ((side - layer.kernel) // layer.stride + 1 for side in (height, width))
    return (*sides, layer.size or shape[2])


def _check_outputs(given: Arguments, reader: Reader, outputs: int | None) -> None:
    labels = sum(reader.head_sizes)
    if outputs not in (None, labels):
        wanted = "its heads have {} labels in all" if reader.heads[0].name else "it has {} labels"
        message = f"`{reader.name}` ends in {outputs} outputs, but {wanted.format(labels)}"
        hint = f"end the layers with `dense({labels})`"
        raise mistake(given.values["layers"][-1].span, message, hint)
    if "threshold" in given.values and reader.head_sizes != (2,):
        raise mistake(given.nodes["threshold"].name.span, "`threshold` needs exactly two labels")
