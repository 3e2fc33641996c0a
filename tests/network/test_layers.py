import json

import numpy as np
import onnxruntime
import pytest

from hxdsl.errors import HxError
from hxdsl.network.labels import read_labels
from hxdsl.network.layers import Dense, MaxPool, Network, Relu
from hxdsl.network.margin import measure_margin
from hxdsl.network.matrices import pool_groups, sparse
from hxdsl.network.onnx.export import to_onnx
from hxdsl.network.onnx.importer import import_onnx
from hxdsl.network.storage import load_network, save_network
from tests.network.models import points, random_network, reader, vector


@pytest.mark.parametrize("seed", range(12))
def test_logits_equal_onnxruntimes_on_the_export(seed, tmp_path):
    network, space = random_network(seed)
    model, x = to_onnx(network, reader(space, 4)), points(space)
    (expected,) = onnxruntime.InferenceSession(model).run(["logits"], {"input": x})
    assert network.logits(x) == pytest.approx(expected, abs=1e-4)
    assert network.logits(x[3]) == pytest.approx(expected[3], abs=1e-4)
    (tmp_path / "net.onnx").write_bytes(model)
    again = import_onnx(tmp_path / "net.onnx", reader(space, 4))
    assert again.logits(x) == pytest.approx(expected, abs=1e-4)


@pytest.mark.filterwarnings("ignore:Tensorflow")
@pytest.mark.parametrize("seed", range(4))
def test_marabou_reads_the_export_as_the_same_function(seed, tmp_path):
    marabou = pytest.importorskip("maraboupy.Marabou")
    network, space = random_network(seed, plain_pools=True)
    (tmp_path / "net.onnx").write_bytes(to_onnx(network, reader(space, 4)))
    x = points(space)[:1].astype(float)
    options = marabou.createOptions(verbosity=0)
    found = marabou.read_onnx(str(tmp_path / "net.onnx")).evaluateWithMarabou([x], "", options)
    assert found[0] == pytest.approx(network.logits(x), abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_matrices_compute_what_the_layers_do(seed):
    network, space = random_network(seed)
    x = points(space).astype(float)
    for layer in network.layers:
        if isinstance(layer, MaxPool):
            groups = pool_groups(layer.window)
            assert (np.where(groups < 0, -np.inf, x[:, groups]).max(axis=2) == layer.apply(x)).all()
        elif not isinstance(layer, Relu):
            assert sparse(layer).dense().apply(x) == pytest.approx(layer.apply(x))
        x = layer.apply(x)


def test_a_tie_goes_to_the_lower_index_in_each_head():
    logits = np.array([[1.0, 1.0, 0.0, 2.0, 2.0], [0.0, 1.0, 3.0, 1.0, 0.0]])
    assert read_labels(logits, (2, 3)).tolist() == [[0, 1], [1, 0]]


def test_the_margin_grows_with_float32s_error():
    def margin(scale):
        weight = np.random.default_rng(0).normal(size=(2, 50)) * scale
        return measure_margin(Network(50, (Dense(weight, np.zeros(2)),)), vector(50))

    assert margin(0.1) == 1e-4
    assert 1e-2 < margin(1e5) < 10


def test_a_saved_network_loads_as_it_was(tmp_path):
    network, space = random_network(3)
    save_network(network, tmp_path / "weights")
    x = points(space)
    assert (load_network(tmp_path / "weights").logits(x) == network.logits(x)).all()


def with_stride_zero(arrays):
    description = json.loads(arrays["description"].tobytes())
    description["layers"][1]["window"]["stride"] = [0, 1]
    return {"description": np.frombuffer(json.dumps(description).encode(), np.uint8)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: {"5.weight": a["5.weight"][:, 1:]}, r"layer 6 \(Dense\) does not fit"),
        (lambda a: {"1.bias": a["1.bias"] * np.nan}, r"layer 2 \(Conv\) has NaN"),
        (lambda a: {"1.bias": np.array([print], object)}, "pickled"),
        (lambda a: {"description": np.frombuffer(b"[1]", np.uint8)}, "damaged"),
        (with_stride_zero, r"layer 2 \(Conv\) does not fit"),
    ],
)
def test_a_changed_file_is_refused(change, message, tmp_path):
    path = tmp_path / "weights.npz"
    save_network(random_network(0)[0], path)
    arrays = dict(np.load(path))
    np.savez(path, **arrays | change(arrays))
    with pytest.raises(HxError, match=message):
        load_network(path)


def test_a_cut_file_is_refused(tmp_path):
    path = tmp_path / "weights.npz"
    save_network(random_network(0)[0], path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(HxError, match=r"weights\.npz: is damaged"):
        load_network(path)
