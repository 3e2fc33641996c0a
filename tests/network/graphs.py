"""Small ONNX classifiers, whose operators and settings are chosen by a string of bytes."""

from math import prod

import numpy as np
from onnx import GraphProto, TensorProto, ValueInfoProto, helper, shape_inference
from onnx.numpy_helper import from_array

SHAPE, LABELS = (2, 5, 4), 3


class Choices:
    """Past the end of the bytes, each choice is the first."""

    def __init__(self, data):
        self._bytes = iter(data)

    def byte(self):
        return next(self._bytes, 0)

    def pick(self, options):
        return options[self.byte() % len(options)]


class Builder:
    def __init__(self, choices):
        self.pick, self.rng = choices.pick, np.random.default_rng(0)
        self.opset, batch = self.pick([13, 9, 11, 18, 19, 21]), self.pick([1, "N"])
        source = helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, *SHAPE])
        self.graph = GraphProto(name="g", input=[source])
        self.x, self.shape, self.earlier = "x", SHAPE, {SHAPE: ["x"]}

    def model(self):
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=9)

    def weights(self, *shape):
        return self.rng.normal(size=shape).astype(np.float32)

    def constant(self):
        """One that broadcasts."""
        return self.weights(*self.pick([(), self.shape, self.shape[-1:], self.by_channel]))

    @property
    def by_channel(self):
        return self.shape[:1] + (1,) * (len(self.shape) - 1)

    def node(self, operator, *operands, **settings):
        names = [x if isinstance(x, str) else self._stored(x) for x in operands]
        output = f"t{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(operator, names, [output], **settings))
        return output

    def apply(self, operator, *operands, **settings):
        self.advance(self.node(operator, self.x, *operands, **settings))

    def moved_in(self, opset, operator, settings, **others):
        """`settings` are attributes before `opset`, and operands from then on."""
        if self.opset < opset:
            self.apply(operator, **settings, **others)
        else:
            operands = (np.float32(v) if isinstance(v, float) else v for v in settings.values())
            self.apply(operator, *operands, **others)

    def advance(self, output):
        model = self.model()
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
        known = {v.name: v for v in shape_inference.infer_shapes(model).graph.value_info}
        dims = known.get(output, ValueInfoProto()).type.tensor_type.shape.dim
        shape = tuple(axis.dim_value for axis in dims)
        if len(shape) < 2 or shape[0] != 1 or min(shape) < 1 or prod(shape) > 400:
            del self.graph.node[-1]
            return
        self.x, self.shape = output, shape[1:]
        self.earlier.setdefault(self.shape, []).append(output)

    def _stored(self, values):
        name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(from_array(np.asarray(values), name))
        return name

    def axis(self):
        return self.pick(range(1, len(self.shape) + 1))

    def window(self, dilated, rounded):
        sides = self.shape[1:]
        kernel = [self.pick(range(1, min(3, side) + 1)) for side in sides]
        settings = {"kernel_shape": kernel, "strides": [self.pick([1, 2, 3]) for _ in sides]}
        mode = self.pick(["NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
        if mode != "NOTSET":
            settings["strides"] = list(map(min, settings["strides"], kernel))
            return settings | {"auto_pad": mode}
        settings["pads"] = [self.pick(range(size)) for size in kernel * 2]
        if dilated:
            room = zip(kernel, sides, strict=True)
            settings["dilations"] = [self.pick([1, 2]) if 2 * k <= n else 1 for k, n in room]
        if rounded and not any(settings["pads"][len(sides) :]):
            fitting = list(map(min, settings["strides"], kernel))
            settings |= {"ceil_mode": self.pick([0, 1]), "strides": fitting}
        return settings


def arithmetic(b):
    operator = b.pick(["Add", "Sub", "Mul", "Div", "Sum", "Max", "Min"])
    operands = [b.x, b.pick([b.constant(), b.pick(b.earlier[b.shape])])][:: b.pick([1, -1])]
    if operator in ("Sum", "Max", "Min"):
        operands = [*operands, b.constant()][: b.pick([2, 3, 1])]
    b.advance(b.node(operator, *operands))


def activation(b):
    b.apply(b.pick(["Relu", "Abs", "Neg", "Identity", "Dropout", "LeakyRelu", "Tanh"]))


def sloped(b):
    if b.pick([True, False]):
        b.apply("PRelu", b.weights(*b.by_channel))
    else:
        b.apply("LeakyRelu", alpha=b.pick([0.2, -1.0, 3.0]))


def clip(b):
    low, high = b.pick([0.0, -np.inf, 0.4, -3.4e38]), b.pick([6.0, 0.3, np.inf])
    b.moved_in(11, "Clip", {"min": low, "max": high})


def batch_norm(b):
    scale, bias, mean, spread = b.weights(4, b.shape[0])
    b.apply("BatchNormalization", scale, bias, mean, abs(spread), epsilon=b.pick([1e-5, 0.5]))


def conv(b):
    if len(b.shape) > 1:
        settings, groups = b.window(dilated=True, rounded=False), b.pick([1, b.shape[0]])
        count = groups * b.pick([1, 2])
        filters = b.weights(count, b.shape[0] // groups, *settings["kernel_shape"])
        b.apply("Conv", *[filters, b.weights(count)][: b.pick([2, 1])], group=groups, **settings)


def max_pool(b):
    if len(b.shape) > 1:
        b.apply("MaxPool", **b.window(dilated=b.opset > 9, rounded=b.opset > 9))


def average_pool(b):
    if len(b.shape) > 1:
        settings = b.window(dilated=b.opset > 18, rounded=b.opset > 9)
        b.apply("AveragePool", count_include_pad=b.pick([0, 1]), **settings)


def global_pool(b):
    if len(b.shape) > 1:
        b.apply(b.pick(["GlobalAveragePool", "GlobalMaxPool"]))


def reduction(b):
    operator, opset = b.pick([("ReduceSum", 13), ("ReduceMean", 18), ("ReduceMax", 18)])
    axes = sorted({b.axis(), b.axis()})
    axes[0] -= (len(b.shape) + 1) * b.pick([0, b.opset > 9])
    b.moved_in(opset, operator, {"axes": axes}, keepdims=b.pick([1, 0]))


def product(b):
    if len(b.shape) > 1 and b.pick([False, True]):
        b.advance(b.node("MatMul", b.weights(3, b.shape[-2]), b.x))
    else:
        b.apply("MatMul", b.weights(b.shape[-1], *b.pick([[4], [1], []])))


def gemm(b, width=4):
    b.apply("Flatten")
    turned, bias = b.pick([0, 1]), b.weights(*b.pick([[width], [1, width], []]))
    weight = b.weights(*[b.shape[0], width][:: 1 - 2 * turned])
    b.apply("Gemm", weight, bias, transB=turned, alpha=b.pick([1.0, -0.5]), beta=b.pick([1.0, 2.0]))


def pad(b):
    mode = b.pick(["constant", "edge", "reflect"])
    sizes = [0, 1, -1] if mode == "constant" else [0, 1]
    before, after = ([0, *(b.pick(sizes) * (n > 2) for n in b.shape)] for _ in range(2))
    b.moved_in(11, "Pad", {"pads": before + after, "value": b.pick([0.0, 0.0, 0.5])}, mode=mode)


def rearranged(b):
    match b.pick(["Transpose", "Reshape", "Gather", "Slice", "Tile", "Concat"]), b.axis():
        case "Transpose", axis:
            b.apply("Transpose", perm=[0, *np.roll(range(1, len(b.shape) + 1), axis).tolist()])
        case "Reshape", axis:
            b.apply("Reshape", [0, *b.pick([[b.shape[axis - 1], -1], [1, -1, b.shape[-1]]])])
        case "Gather", axis:
            b.apply("Gather", b.pick([0, [0, 0], [b.shape[axis - 1] - 1, 0]]), axis=axis)
        case "Slice", axis:
            ends = {"starts": [b.pick([0, 1, -2])], "ends": [b.pick([99, -1])], "axes": [axis]}
            b.moved_in(10, "Slice", ends)
        case "Tile", axis:
            b.apply("Tile", [1 + (i == axis) for i in range(len(b.shape) + 1)])
        case _, axis:
            b.apply("Concat", b.pick(b.earlier[b.shape]), axis=axis)


STEPS = (
    arithmetic, activation, sloped, clip, batch_norm, conv, max_pool, average_pool, global_pool,
    reduction, product, gemm, pad, rearranged, rearranged, arithmetic,
)  # fmt: skip
TAILS = (
    [], ["Softmax"], ["LogSoftmax"], ["Sigmoid"], ["Softmax", "Log"], ["LogSoftmax", "Exp"],
    ["Softmax", "Neg"], ["ArgMax"], ["Softmax", "ArgMax"], ["Cast"],
)  # fmt: skip


def random_graph(choices):
    b = Builder(choices)
    for _ in range(choices.pick(range(7))):
        choices.pick(STEPS)(b)
    gemm(b, LABELS)
    for operator in choices.pick(TAILS):
        settings = {"to": TensorProto.DOUBLE} if operator == "Cast" else {}
        b.x = b.node(operator, b.x, **({"axis": 1} if operator == "ArgMax" else settings))
    b.graph.output.append(ValueInfoProto(name=b.x))
    return b.model()
