"""How wide a gap between logits a proof must show, so that float32 inference agrees with it."""

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.bundle.signature import Head, Reader, Space
from hxdsl.errors import HxError
from hxdsl.network.layers import Classifier, Network
from hxdsl.network.onnx.export import to_onnx
from hxdsl.network.onnx.runtime import Session

LEAST_MARGIN = 1e-4
_SAFETY = 10
_MOST_SAMPLES, _MOST_VALUES = 512, 1 << 22


def probe_points(space: Space, count: int, seed: int = 0) -> Floats:
    """Points all over the input's range: inside it, at its corners, and sparse as digits are."""
    generator = np.random.default_rng(seed)
    shares = generator.random((count, space.size))
    shares[1::3] = shares[1::3] < generator.random((len(shares[1::3]), 1))
    shares[2::3] *= generator.random(shares[2::3].shape) < 0.2
    points = space.low + shares * np.subtract(space.high, space.low)
    return np.asarray(points.astype(np.float32), dtype=np.float64)


def measure_margin(network: Classifier, space: Space, samples: Floats | None = None) -> float:
    """Ten times the largest error that onnxruntime's float32 makes, and at least 1e-4."""
    if not isinstance(network, Network):
        return LEAST_MARGIN  # nothing is proved of it
    points = probe_points(space, 48)
    if samples is not None:
        count = min(_MOST_SAMPLES, max(16, _MOST_VALUES // space.size))
        points = np.concatenate([points, samples[:count].reshape(-1, space.size)])
    reader = Reader("network", space, (Head(None, tuple(range(network.outputs))),))
    single = Session(to_onnx(network, reader), "network").run(points)[0]
    error = float(np.abs(single - network.logits(points)).max())
    if not np.isfinite(error):
        raise HxError("a network's logits overflow float32 within its input's range")
    return max(LEAST_MARGIN, _SAFETY * error, _SAFETY * network.rounding)
