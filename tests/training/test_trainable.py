import numpy as np
import pytest
import torch

from hxdsl.training.modules.torch_network import TorchNetwork
from hxdsl.training.trainer.trainable import Trainable
from tests.training.support import compile_text

IMAGE = "image(9, 7, channels = 2)"
NETWORKS = [
    (IMAGE, "dense(5), relu, dense(3)"),
    (IMAGE, "conv(4, 3, padding = 1), relu, maxpool(2), dense(3)"),
    (IMAGE, "conv(4, 3, stride = 2), relu, conv(2, 2, padding = 1), avgpool(2), dense(3)"),
    (IMAGE, "avgpool(2), conv(3, 2, padding = 1), relu, dense(3)"),
    (IMAGE, "maxpool(2), relu, dense(3), relu"),
    ("image(4, 4)", "conv(3, 3), maxpool(2)"),
    ("vector(3, low = [-50, 0, 2], high = [50, 0.01, 2.5])", "dense(4), relu, dense(3)"),
]


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize(("space", "layers"), NETWORKS)
def test_the_exported_network_computes_what_was_trained(tmp_path, space, layers, gated):
    text = f"""network n {{ input = {space} layers = [{layers}] labels = 0..2 }}
        input x: n
        rules {{ rel out(l) = x(l) }}
        output out"""
    spec = compile_text(tmp_path, text)[0].networks["n"]
    rng, space = np.random.default_rng(0), spec.reader.space
    values = rng.uniform(space.low, space.high, (20, space.size)).astype(np.float32)
    trainable = Trainable(spec, values, np.log([0.2, 0.3, 0.5]), rng, torch.device("cpu"))
    trainable.order = np.array([2, 0, 1])
    if gated:
        trainable.gates = torch.tensor(rng.choice([0, 0.5, 1], space.features)).float()
    network = trainable.export()
    logits = network.logits(values.astype(np.float64))
    assert logits.std(axis=0).min() > 1e-3
    np.testing.assert_allclose(logits, trainable.logits(values), atol=2e-5)
    np.testing.assert_allclose(
        logits, TorchNetwork(network)(torch.tensor(values)).detach(), atol=2e-5
    )
    if gated:
        closed = np.repeat(trainable.gates.numpy() == 0, space.channels)
        assert (network.logits(np.where(closed, 1.0, values.astype(np.float64))) == logits).all()
