"""ONNX classifiers. The bytes choose a graph's operators and settings, and then damage its file.

Whatever imports must agree with onnxruntime on the user's own file, at points that the import
never saw. An undamaged graph must not fall back on onnxruntime because we misread an operator.
"""

import numpy as np
import onnxruntime

from hxdsl.errors import HxError
from hxdsl.network.onnx.importer import import_onnx
from tests.network.graphs import LABELS, SHAPE, Choices, random_graph
from tests.network.models import image, points, reader

READER = reader(image(SHAPE[1], SHAPE[2], SHAPE[0]), LABELS)
POINTS = points(READER.space, 6) ** np.float32([[1], [1], [0.02], [0.2], [5], [50]])


def seeds():
    return [bytes([0, 0, 2, step] + [0] * 60) for step in range(16)]


def attempt(data, folder):
    choices = Choices(data)
    content = bytearray(random_graph(choices).SerializeToString())
    damaged = choices.pick([False, False, False, True])
    for _ in range(choices.pick([1, 2, 3]) if damaged else 0):
        content[(256 * choices.byte() + choices.byte()) % len(content)] = choices.byte()
    path = folder / "net.onnx"
    path.write_bytes(content)
    try:
        network = import_onnx(path, READER)
    except HxError as error:
        assert damaged or "NaN" in str(error) or not runs(bytes(content)), error
        raise
    ours = network.logits(POINTS.astype(float))
    if not damaged:
        assert "differs" not in getattr(network, "operator", "")
        agree(ours, bytes(content))


def outputs(content):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(content, options, enable_fallback=False)
    planes = POINTS.reshape(-1, 1, *READER.space.shape).transpose(0, 1, 4, 2, 3)
    return [session.run(None, {"x": x})[0].ravel() for x in planes]


def runs(content):
    try:
        return bool(outputs(content))
    except Exception:
        return False


def agree(ours, content):
    for logits, scores in zip(ours, outputs(content), strict=True):
        if scores.dtype.kind == "i":
            assert logits[scores[0]] >= logits.max() - 1e-3 * (1 + abs(logits).max())
        elif np.isfinite(scores).all():
            assert scores[logits.argmax()] >= scores.max() - 1e-3 * (1 + abs(scores).max())
