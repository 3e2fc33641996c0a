"""Graphs written by hand: the shapes that Keras exports, and files that must be refused."""

from contextlib import suppress

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from hxdsl.errors import HxError
from hxdsl.network.layers import Conv, Dense, Network, Relu
from hxdsl.network.margin import measure_margin
from hxdsl.network.onnx.graph import Writer
from hxdsl.network.onnx.importer import import_onnx
from hxdsl.network.opaque import OpaqueNetwork
from tests.fuzz.targets import onnx as fuzzed
from tests.network.models import image, points, reader, vector

SPACE = image(6, 5, 3)
THREE = reader(SPACE, 3)


def keras_like(auto_pad="SAME_UPPER"):
    rng = np.random.default_rng(0)
    source = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", *SPACE.shape])
    graph = helper.make_graph([], "keras", [source], [onnx.ValueInfoProto(name="z")])
    add = Writer(graph).add
    y = add("Transpose", "x", perm=[0, 3, 1, 2])
    y = add("Conv", y, rng.normal(size=(4, 3, 3, 2)), strides=[2, 2], auto_pad=auto_pad)
    y = add("Transpose", add("Relu", y), perm=[0, 2, 3, 1])
    y = add("Add", add("Mul", y, rng.normal(size=4)), rng.normal(size=4))
    batch = add("Slice", add("Cast", add("Shape", y), to=TensorProto.INT32), [0], [1])
    y = add("Reshape", y, add("Concat", add("Cast", batch, to=TensorProto.INT64), [-1], axis=0))
    add("MatMul", y, rng.normal(size=(36, 3)), output="z")
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 15)], ir_version=8)


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER"])
def test_channels_last_with_uneven_padding(auto_pad, tmp_path):
    onnx.save(keras_like(auto_pad), tmp_path / "m.onnx")
    network, x = import_onnx(tmp_path / "m.onnx", THREE), points(SPACE)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert [type(layer) for layer in network.layers] == [Conv, Relu, Dense]
    expected = session.run(None, {"x": x.reshape(-1, *SPACE.shape)})[0]
    assert network.logits(x) == pytest.approx(expected, abs=1e-4)


def test_layers_that_disagree_with_onnxruntime_are_never_used(tmp_path, monkeypatch):
    from hxdsl.network.onnx.operators import OPERATORS

    monkeypatch.setitem(OPERATORS, "Relu", lambda call: call.x)
    onnx.save(keras_like(), tmp_path / "m.onnx")
    assert not isinstance(import_onnx(tmp_path / "m.onnx", THREE), Network)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "is damaged, or is not an ONNX model"),
        (keras_like().SerializeToString()[:-90], "is damaged"),
    ],
    ids=["empty", "text", "cut"],
)
def test_other_bytes_are_refused(content, message, tmp_path):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(HxError, match=rf"m\.onnx: {message}"):
        import_onnx(tmp_path / "m.onnx", THREE)


@pytest.mark.parametrize("what", ["IR version", "opset"])
def test_a_newer_format_asks_for_a_newer_onnxruntime(what, tmp_path):
    model = keras_like()
    if what == "opset":
        model.opset_import[0].version = 99
    else:
        model.ir_version = 99
    onnx.save(model, tmp_path / "new.onnx")
    with pytest.raises(
        HxError, match=rf"new.onnx: has ONNX {what} 99, .* \d+; upgrade onnxruntime"
    ):
        import_onnx(tmp_path / "new.onnx", THREE)


def test_changed_bytes_import_or_are_refused(tmp_path):
    rng, content, refused = np.random.default_rng(0), keras_like().SerializeToString(), 0
    for _ in range(200):
        changed = bytearray(content)
        changed[rng.integers(len(changed))] = rng.integers(256)
        (tmp_path / "m.onnx").write_bytes(changed)
        try:
            assert import_onnx(tmp_path / "m.onnx", THREE).outputs == 3
        except HxError:
            refused += 1
    assert 0 < refused < 200


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_weights_that_are_not_finite_are_named(value, tmp_path):
    model = keras_like()
    weight = model.graph.initializer[0]
    weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight) * value, weight.name))
    onnx.save(model, tmp_path / "m.onnx")
    with pytest.raises(HxError, match=f"NaN or infinite weights, in `{weight.name}`"):
        import_onnx(tmp_path / "m.onnx", THREE)


@pytest.mark.parametrize("route", ["parent", "absolute", "link"])
def test_weights_outside_the_files_folder_are_not_read(route, tmp_path):
    model, folder, outside = keras_like(), tmp_path / "model", tmp_path / "outside.bin"
    weight = model.graph.initializer[0]
    outside.write_bytes(weight.raw_data)
    folder.mkdir()
    (folder / "link").symlink_to(outside)
    location = {"parent": "../outside.bin", "absolute": str(outside), "link": "link"}[route]
    weight.ClearField("raw_data")
    weight.data_location = TensorProto.EXTERNAL
    weight.external_data.add(key="location", value=location)
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(HxError, match="outside its own folder"):
        import_onnx(folder / "m.onnx", THREE)
    with pytest.raises(HxError, match="outside its own folder"):
        OpaqueNetwork.load(folder / "m.onnx", "Tanh")


def test_too_many_parameters_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("HXDSL_MAX_PARAMETERS", "180")
    onnx.save(keras_like(), tmp_path / "m.onnx")
    with pytest.raises(HxError, match="more than 180 network parameters"):
        import_onnx(tmp_path / "m.onnx", THREE)


def tiny(path, write, **settings):
    """A graph from `x`, a vector of two, to `z`."""
    source = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 2])
    graph = helper.make_graph([], "tiny", [source], [onnx.ValueInfoProto(name="z")])
    writer = Writer(graph)
    writer.add("Identity", write(writer.add), output="z")
    opsets = [helper.make_opsetid("", 15), helper.make_opsetid("own", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8, **settings), path)
    return import_onnx(path, reader(vector(2), 2))


@pytest.mark.parametrize(
    ("write", "logits"),
    [
        (lambda add: add("Max", "x", 0.0, 1e-5), [1e-5, 1]),
        (lambda add: add("Min", 2.0, "x", 0.99999), [0, 0.99999]),
        (lambda add: add("Min", "x"), [0, 1]),
        (lambda add: add("Add", "x", add("Clip", "x", 0.5, 0.25)), [0.25, 1.25]),
    ],
)
def test_bounds_in_any_number_and_order(write, logits, tmp_path):
    network = tiny(tmp_path / "m.onnx", write)
    assert isinstance(network, Network)
    assert network.logits(np.array([0.0, 1.0])) == pytest.approx(logits, abs=1e-7)


def test_the_margin_covers_the_files_own_rounding(tmp_path):
    network = tiny(tmp_path / "m.onnx", lambda add: add("Sub", add("Add", "x", 2e3), 2e3))
    x = points(vector(2))
    assert measure_margin(network, vector(2)) > 5 * abs(x + 2e3 - 2e3 - x).max() > 2e-4


def test_a_huge_tensor_is_refused(tmp_path):
    with pytest.raises(HxError, match=r"m\.onnx: needs more .* bytes .*HXDSL_MAX_ONNX_BYTES"):
        tiny(tmp_path / "m.onnx", lambda add: add("Expand", "x", [10**9, 1, 2]))


def test_an_endless_loop_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("HXDSL_MAX_ONNX_SECONDS", "1")
    body = onnx.parser.parse_graph(
        "g (int64 i, bool on, float[n, 2] a) => (bool still, float[n, 2] b)"
        "{ still = Identity(on)  b = Neg(a) }"
    )
    with pytest.raises(HxError, match=r"m\.onnx: needs more than 1 seconds"):
        tiny(tmp_path / "m.onnx", lambda add: add("Loop", 2**62, "", "x", body=body))


@pytest.mark.parametrize("depth", [0, 40], ids=["calls itself", "doubles forty times"])
def test_functions_that_unfold_without_end_are_refused(depth, tmp_path):
    header = '<domain: "own", opset_import: ["": 15, "own": 1]>'
    bodies = [f"t = own.f{i + 1}(a)  b = own.f{i + 1}(t)" for i in range(depth)]
    bodies.append("b = Neg(a)" if depth else "b = own.f0(a)")
    texts = (f"{header} f{i} (a) => (b) {{ {body} }}" for i, body in enumerate(bodies))
    functions = list(map(onnx.parser.parse_function, texts))
    with pytest.raises(HxError, match=r"m\.onnx: its functions unfold"):
        tiny(tmp_path / "m.onnx", lambda add: add("f0", "x", domain="own"), functions=functions)


def test_random_graphs_agree_with_onnxruntime(tmp_path):
    rng, imported = np.random.default_rng(0), 0
    for _ in range(300):
        with suppress(HxError):
            fuzzed.attempt(rng.bytes(80), tmp_path)
            imported += 1
    assert imported > 220
