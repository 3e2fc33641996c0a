"""From parted data to trained networks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch

from hxdsl.arrays import Floats32
from hxdsl.errors import HxError
from hxdsl.network.layers import Classifier, Network
from hxdsl.spec.model import Spec
from hxdsl.training.probability.derivable import derivable
from hxdsl.training.probability.likelihood import Likelihood
from hxdsl.training.probability.loss import Engine
from hxdsl.training.tasks.partition import Partition
from hxdsl.training.trainer.compact import compact
from hxdsl.training.trainer.objective import Objective
from hxdsl.training.trainer.progress import progress_bar
from hxdsl.training.trainer.starts import MOST_STARTS, Trainer
from hxdsl.values import Decision

_SMALL = 1_000_000  # parameters, below which more threads only wait for each other


def device_of(name: str) -> torch.device:
    try:
        device = torch.device(name)
    except RuntimeError:
        raise HxError(f'train: "{name}" is not a device; try "cpu" or "cuda"') from None
    if device.type == "cpu":
        return device
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    there = accelerator is not None and accelerator.type == device.type
    if not there or (device.index or 0) >= torch.accelerator.device_count():
        raise HxError(
            f'train: there is no device "{name}" that torch {torch.__version__} can use here; '
            'set `device = "cpu"`'
        )
    return device


def train(
    spec: Spec,
    data: Partition,
    samples: Mapping[str, Floats32],
    imported: Mapping[str, Classifier],
    engine: Engine | None,
) -> dict[str, Network]:
    """Train the networks that `samples` has typical inputs for. Notes go to `data`."""
    likelihood = Likelihood(data.goal, _answers(data))
    tasks = derivable(spec, data, likelihood)
    objective = Objective(spec, data, tasks, imported, likelihood, engine or likelihood)
    with progress_bar() as bar, _steady(spec, samples):
        attempt = Trainer(objective, samples, device_of(spec.train.device), bar).train()
        networks = attempt.networks
        if attempt.collapsed:
            data.warnings.append(
                f"training collapsed on each of {MOST_STARTS} starts: the networks do little "
                "better than ignoring their inputs; check the data, or use `supervise`"
            )
        elif spec.train.compact:
            compacted = compact(objective, networks, bar)
            networks = compacted.networks
            data.notes.append(compacted.note)
    if spec.train.supervise and not any(len(s.rows) for n in samples for s in data.known[n]):
        data.notes.append("`supervise` did nothing, as no training example has a label")
    if not likelihood.exact and engine is None:
        data.notes.append(
            "the rules are too large for exact probabilities; training used product gates"
        )
    return {name: network.export() for name, network in networks.items()}


def _answers(data: Partition) -> list[Decision]:
    sets = (data.train, data.validation, data.test)
    return list(dict.fromkeys(answer for tasks in sets if tasks for answer in tasks.answers))


@contextmanager
def _steady(spec: Spec, samples: Mapping[str, Floats32]) -> Iterator[None]:
    """Settings of torch that make training quick and repeatable, put back afterwards."""
    from threadpoolctl import threadpool_limits

    layers = [layer for name in samples for layer in spec.networks[name].layers]
    widest = max(layer.size for layer in layers) * max(s.shape[1] for s in samples.values())
    small = widest < _SMALL and all(layer.kind != "conv" for layer in layers)
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if small else threads)
    torch.set_flush_denormal(True)  # Adam's averages of a dead unit would crawl
    try:
        with (
            threadpool_limits(1, "blas"),
            torch.inference_mode(False),
            torch.enable_grad(),
            torch.backends.cudnn.flags(enabled=True, deterministic=True),
        ):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
