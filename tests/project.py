"""A small project that builds without training. Its labels are markup, and a formula."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

LABELS = ["<b>one", "[/x]", "=1+1"]
SPEC = """\
network bars {
  weights = "bars.onnx"
  input   = image(6, 6)
  labels  = ["<b>one", "[/x]", "=1+1"]
}

input card[2]: bars
input turn: 0..1

rules {
  rel played(l) = turn(i), card(i, l)
}

output played

data { bars = npz("bars.npz") }

explain { neural = formal(epsilon = 1.0) }
"""


def bars(label, rng):
    """The label says which third of the picture is bright."""
    picture = rng.integers(0, 60, (6, 6), dtype=np.uint8)
    picture[2 * label : 2 * label + 2] += 190
    return picture


def write_network(path, seed=0):
    rng = np.random.default_rng(seed)
    hidden = np.kron(np.eye(3), np.ones(12)) + rng.normal(0, 0.05, (3, 36))
    arrays = {"w": hidden, "b": np.full(3, -2), "v": np.eye(3), "c": np.zeros(3)}
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", ["x", "w", "b"], ["h"], transB=1),
            helper.make_node("Relu", ["h"], ["r"]),
            helper.make_node("Gemm", ["r", "v", "c"], ["y"], transB=1),
        ],
        "bars",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 36])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 3])],
        [numpy_helper.from_array(a.astype(np.float32), name) for name, a in arrays.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.save(model, path)


def write_project(folder):
    """Writes game.hx with its files, and 0.png to 2.png, one for each label."""
    rng = np.random.default_rng(0)
    write_network(folder / "bars.onnx")
    labels = np.arange(90) % 3
    np.savez(folder / "bars.npz", x=np.stack([bars(label, rng) for label in labels]), y=labels)
    for label in range(3):
        Image.fromarray(bars(label, rng)).save(folder / f"{label}.png")
    (folder / "game.hx").write_text(SPEC)
    return folder / "game.hx"


def write_instances(path, count, broken=(), wrong=()):
    lines = []
    for number in range(count):
        cards = [number % 3, number // 3 % 3]
        answer = LABELS[(cards[number % 2] + (number in wrong)) % 3]
        names = ["nowhere.png" if number in broken else f"{card}.png" for card in cards]
        lines.append(json.dumps({"card": names, "turn": number % 2, "answer": answer}))
    path.write_text("\n".join(lines) + "\n")
    return path


def without_times(data):
    if isinstance(data, dict):
        return {key: without_times(value) for key, value in data.items() if key != "seconds"}
    return [without_times(each) for each in data] if isinstance(data, list) else data


def results(text):
    return [without_times(json.loads(line)) for line in text.splitlines()]
