"""Imports of torch's exports, compared with the torch module itself."""

import pickle

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from hxdsl.bundle.signature import Head, Reader
from hxdsl.errors import HxError
from hxdsl.network.labels import read_labels
from hxdsl.network.layers import Conv, Dense, Network, Relu
from hxdsl.network.onnx.export import to_onnx
from hxdsl.network.onnx.importer import import_onnx
from hxdsl.network.opaque import OpaqueNetwork
from tests.network.models import image, points, reader, vector

pytestmark = pytest.mark.filterwarnings("ignore")
PICTURE = image(9, 8, 3)


class Model(nn.Module):
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


def cnn(*layers):
    return nn.Sequential(*layers, nn.Flatten(), nn.LazyLinear(4))


def mlp(*layers):
    return nn.Sequential(nn.Flatten(), nn.LazyLinear(6), *layers, nn.LazyLinear(4))


def conv(*arguments, **settings):
    return nn.LazyConv2d(6, *arguments, **settings)


def residual_cnn():
    block = Model(
        lambda x, f: x + f(x),
        nn.Sequential(conv(3, padding=1), nn.ReLU(), conv((1, 2), padding="same")),
    )
    return cnn(conv(3), nn.LeakyReLU(0.2), block, nn.Hardtanh(-0.1, 0.2), nn.MaxPool2d(2))


MEAN = torch.tensor([0.5, 0.4, 0.3]).view(1, 3, 1, 1)
MODELS = {
    "batch norm and dropout": lambda: mlp(nn.ReLU(), nn.BatchNorm1d(6), nn.Dropout()),
    "view and normalise": lambda: Model(
        lambda x, f: f(((x - MEAN) / 0.2).view(x.size(0), -1)), mlp(nn.ReLU())
    ),
    "normalise before padding": lambda: Model(
        lambda x, f: f((x - MEAN) * 3), cnn(conv(3, padding=1), nn.ReLU())
    ),
    "lenet": lambda: cnn(conv(3), nn.MaxPool2d(2), nn.ReLU(), conv(2), nn.ReLU(), nn.AvgPool2d(2)),
    "norm after relu": lambda: cnn(conv(3, 2), nn.ReLU(), nn.BatchNorm2d(6), conv(2, padding=1)),
    "same, dilated, grouped": lambda: cnn(
        conv(2, padding="same"), nn.ReLU(), conv(2, dilation=2, groups=3, bias=False)
    ),
    "padded pools": lambda: cnn(
        conv(1), nn.MaxPool2d(3, 2, 1), nn.AvgPool2d(3, 1, 1),
        nn.AvgPool2d(3, 1, 1, count_include_pad=False),
    ),
    "ceil mode": lambda: cnn(nn.MaxPool2d(2, ceil_mode=True), nn.AvgPool2d(2, ceil_mode=True)),
    "explicit padding": lambda: cnn(
        nn.ZeroPad2d((1, 0, 2, 1)), conv(3), nn.ReLU(), nn.ReflectionPad2d(1), conv(3)
    ),
    "global mean": lambda: cnn(conv(3), nn.ReLU(), nn.AdaptiveAvgPool2d(1)),
    "global max": lambda: Model(lambda x, f: f(x).amax((2, 3)), nn.Conv2d(3, 4, 3)),
    "leaky, relu6, prelu": lambda: mlp(nn.LeakyReLU(0.2), nn.Hardtanh(-0.1, 0.2), nn.PReLU(6)),
    "residual": lambda: Model(
        lambda x, f, g: (y := f(x)) + g(functional.relu(y)), mlp(nn.ReLU()), mlp(nn.ReLU())
    ),
    "residual convolutions": residual_cnn,
    "two branches": lambda: Model(
        lambda x, f, g: torch.cat([f(x[:, :1])[:, :1], g(x.mean(1))[:, 1:]], 1),
        mlp(nn.ReLU(), nn.LazyLinear(3), nn.ReLU()), mlp(),
    ),
    "rows as a sequence": lambda: Model(
        lambda x, f, g: g(f(x.permute(0, 2, 3, 1)).relu()), nn.Linear(3, 2), mlp()
    ),
    "conv1d": lambda: cnn(nn.Flatten(2), nn.Conv1d(3, 2, 5, 2, 1), nn.ReLU(), nn.MaxPool1d(3)),
}  # fmt: skip


def tensor(x, space):
    x = torch.from_numpy(x).view(-1, *space.shape)
    return x.permute(0, 3, 1, 2).contiguous() if space.kind == "image" else x


def export(build, path, space=PICTURE, dynamo=False, batch=None, **options):
    torch.manual_seed(0)
    module, example = build(), tensor(points(space, 8), space)
    module(example)  # fixes the lazy sizes, and gives batch norm statistics
    if batch is None and dynamo:
        options["dynamic_shapes"] = ({0: "batch"},)
    elif batch is None:
        options |= {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
    example = example[: batch or 2]
    torch.onnx.export(module.eval(), (example,), path, dynamo=dynamo, verbose=False, **options)
    return module


def outputs(module, space=PICTURE):
    with torch.no_grad():
        return module(tensor(points(space), space)).numpy()


@pytest.mark.parametrize("batch", [None, 1, 3])
@pytest.mark.parametrize("name", MODELS)
def test_layers_equal_the_module(name, batch, tmp_path):
    module = export(MODELS[name], tmp_path / "m.onnx", batch=batch)
    network = import_onnx(tmp_path / "m.onnx", reader(PICTURE, 4))
    assert isinstance(network, Network), network.operator
    assert network.logits(points(PICTURE)) == pytest.approx(outputs(module), abs=1e-5)


def test_branches_over_a_picture_stay_convolutions(tmp_path):
    export(residual_cnn, tmp_path / "m.onnx")
    *hidden, last = import_onnx(tmp_path / "m.onnx", reader(PICTURE, 4)).layers
    assert isinstance(last, Dense) and not any(isinstance(layer, Dense) for layer in hidden)


def test_the_default_exporter_with_its_side_file(tmp_path):
    pytest.importorskip("onnxscript")

    def build():
        return cnn(conv(3, padding=1), nn.ReLU(), nn.BatchNorm2d(6), nn.AvgPool2d(2))

    module = export(build, tmp_path / "m.onnx", dynamo=True, batch=1)
    network = import_onnx(tmp_path / "m.onnx", reader(PICTURE, 4))
    assert isinstance(network, Network)
    assert network.logits(points(PICTURE)) == pytest.approx(outputs(module), abs=1e-5)
    (tmp_path / "m.onnx.data").unlink()
    with pytest.raises(HxError, match=r"m\.onnx\.data, which is not beside it"):
        import_onnx(tmp_path / "m.onnx", reader(PICTURE, 4))


@pytest.mark.parametrize("last", [nn.Softmax(1), nn.LogSoftmax(1), nn.Sigmoid()])
def test_normalize_is_folded_and_the_last_squashing_cut(last, tmp_path):
    module = export(lambda: nn.Sequential(cnn(conv(3), nn.ReLU()), last), tmp_path / "m.onnx")
    network = import_onnx(tmp_path / "m.onnx", reader(PICTURE, 4), (0.5, 0.4, 0.3), (0.2,))
    assert [type(layer) for layer in network.layers] == [Conv, Relu, Dense]
    expected = outputs(lambda x: module[0]((x - MEAN) / 0.2))
    assert network.logits(points(PICTURE)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("activation", [nn.ReLU(), nn.Tanh()])
@pytest.mark.parametrize(
    ("width", "probability"),
    [
        (1, lambda z: z.sigmoid()),
        (1, lambda z: z.squeeze(1).sigmoid()),
        (2, lambda z: z.softmax(1)),
        (2, lambda z: z.sigmoid()),
        (2, lambda z: z.softmax(1)[:, 1]),
        (1, lambda z: 1 / (1 + (-z).exp())),
        (1, lambda z: z.sigmoid().clamp(1e-6, 1 - 1e-6)),
        (1, lambda z: 1 - z.sigmoid()),
        (2, lambda z: z.sigmoid().mean(1)),
        (2, lambda z: z.log_softmax(1)[:, 1].exp()),
        (2, lambda z: (z.softmax(1) + (2 * z).softmax(1)) / 2),
    ],
)
def test_a_threshold_cuts_the_second_labels_probability(activation, width, probability, tmp_path):
    space = vector(5, -9.0, 9.0)
    body = nn.Sequential(nn.Linear(5, 6), activation, nn.Linear(6, width))
    module = export(lambda: Model(lambda x, f: probability(f(x)), body), tmp_path / "m.onnx", space)
    second = outputs(module, space).reshape(40, -1)[:, -1]
    threshold = float(np.median(second))
    network = import_onnx(tmp_path / "m.onnx", reader(space, 2), threshold=threshold)
    assert (network.logits(points(space)).argmax(axis=1) == (second > threshold)).all()


def heads(combine):
    return lambda: Model(
        lambda x, trunk, lane, red: combine(lane(y := trunk(x)), red(y)[:, :1]),
        mlp(nn.ReLU()), mlp(nn.ReLU()), mlp(),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("combine", "names"),
    [
        (lambda lane, red: torch.cat([lane, red], 1), None),
        (lambda lane, red: torch.cat([lane.softmax(1), red.sigmoid()], 1), None),
        (lambda lane, red: (lane.softmax(1), red.sigmoid()), None),
        (lambda lane, red: (red, lane), ["red", "lane"]),
    ],
)
def test_heads_as_one_output_or_several(combine, names, tmp_path):
    module = export(heads(combine), tmp_path / "m.onnx", output_names=names)
    both = Reader("net", PICTURE, (Head("lane", (0, 1, 2, 3)), Head("red", (False, True))))
    network = import_onnx(tmp_path / "m.onnx", both)
    module.function = heads(lambda lane, red: torch.cat([lane, 0 * red, red], 1))().function
    assert isinstance(network, Network)
    assert network.logits(points(PICTURE)) == pytest.approx(outputs(module), abs=1e-5)


def test_an_ensembles_mean_probability_for_each_head(tmp_path):
    space, mean = vector(5, -9.0, 9.0), lambda x, a, b: (a(x).sigmoid() + b(x).sigmoid()) / 2
    path = tmp_path / "m.onnx"
    module = export(lambda: Model(mean, nn.Linear(5, 3), nn.Linear(5, 3)), path, space)
    logits = import_onnx(path, reader(space, 2, 2, 2)).logits(points(space))
    assert (read_labels(logits, (2, 2, 2)) == (outputs(module, space) > 0.5)).all()


@pytest.mark.parametrize(
    ("shape", "axis", "softmax"),
    [((4, 3), 1, False), ((3, 4), 2, False), ((3, 3), 1, True), ((3, 3), 2, True)],
)
def test_heads_along_either_axis_of_one_output(shape, axis, softmax, tmp_path):
    def forward(x, linear):
        logits = linear(x).view(-1, *shape)
        return logits.softmax(axis) if softmax else logits

    space, sizes, path = vector(5, -9.0, 9.0), [shape[axis - 1]] * 3, tmp_path / "m.onnx"
    module = export(lambda: Model(forward, nn.Linear(5, sum(sizes))), path, space)
    logits = import_onnx(path, reader(space, *sizes)).logits(points(space))
    assert (read_labels(logits, sizes) == outputs(module, space).argmax(axis)).all()


def test_heads_stacked_on_the_last_axis(tmp_path):
    space, stack = vector(5, -9.0, 9.0), lambda x, a, b: torch.stack([a(x), b(x)], 2)
    path = tmp_path / "m.onnx"
    module = export(lambda: Model(stack, nn.Linear(5, 3), nn.Linear(5, 3)), path, space)
    logits = import_onnx(path, reader(space, 3, 3)).logits(points(space))
    assert (read_labels(logits, (3, 3)) == outputs(module, space).argmax(1)).all()


def test_a_flat_input_that_the_graph_reshapes_to_planes(tmp_path):
    flat = vector(PICTURE.size)
    module = export(
        lambda: Model(lambda x, f: f(x.view(x.size(0), 3, 9, 8)), cnn(conv(3))),
        tmp_path / "m.onnx", flat,
    )  # fmt: skip
    network = import_onnx(tmp_path / "m.onnx", reader(PICTURE, 4))
    assert network.logits(points(PICTURE)) == pytest.approx(outputs(module.parts[0]), abs=1e-5)


@pytest.mark.parametrize(
    ("layer", "operator"),
    [(nn.Tanh(), "Tanh"), (nn.Sigmoid(), "Sigmoid"), (nn.LayerNorm(6), "LayerNormalization")],
)
@pytest.mark.parametrize("batch", [None, 3])
def test_an_unboundable_operator_is_named_and_still_runs(layer, operator, batch, tmp_path):
    path, four = tmp_path / "m.onnx", reader(PICTURE, 4)
    module = export(lambda: nn.Sequential(mlp(layer), nn.Softmax(1)), path, batch=batch)
    network = import_onnx(path, four)
    assert network.operator == operator
    path.write_bytes(to_onnx(network, four))
    loaded = OpaqueNetwork.load(path, operator)
    assert loaded.logits(points(PICTURE)) == pytest.approx(outputs(module[0]), abs=1e-5)
    copy = pickle.loads(pickle.dumps(loaded))  # as for a worker process
    labels = read_labels(copy.logits(points(PICTURE)), (4,))
    assert (labels[:, 0] == outputs(module).argmax(axis=1)).all()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (reader(PICTURE, 3), "gives 4 outputs, but `net` has 3 labels"),
        (reader(PICTURE, 2, 3), r"gives 4 outputs, but the heads of `net` add up to 2 \+ 3 = 5"),
        (reader(PICTURE, 3, 3), r"gives 4 outputs, but the heads of `net` add up to 3 \+ 3 = 6"),
        (reader(image(8, 9, 3), 4), r"takes \(N, 3, 9, 8\), which does not fit .*image\(8, 9, 3"),
    ],
)
def test_a_declaration_that_does_not_fit_is_refused(wrong, message, tmp_path):
    export(mlp, tmp_path / "m.onnx")
    with pytest.raises(HxError, match=message):
        import_onnx(tmp_path / "m.onnx", wrong)
