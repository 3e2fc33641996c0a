"""How often each label is to be expected, and a loss that holds a network to that."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from hxdsl.arrays import Floats
from hxdsl.network.labels import head_slices
from hxdsl.training.probability.loss import task_gradients
from hxdsl.training.trainer.objective import Objective

_SHARP = 0.3  # the weight of clear labels, beside even shares


def fit_priors(objective: Objective, networks: Iterable[str]) -> dict[str, Floats]:
    """The log-frequencies that the answers and assumptions imply, by a few damped EM steps.

    Starting there spares the networks a rush towards the commonest label, which they do not
    recover from.
    """
    batch, layout = objective.probe, objective.data.layout
    sizes = {name: layout.signature.readers[name].head_sizes for name in networks}
    shares = {name: np.repeat(1 / np.array(own), own) for name, own in sizes.items()}
    for _ in range(4):
        logits = objective.constant(batch, {name: np.log(p) for name, p in shares.items()})
        slopes = task_gradients(objective.likelihood, batch, logits)[1]
        for name, p in shares.items():
            uses = max(1, np.count_nonzero(batch.slots[:, layout.networks[name].inputs] >= 0))
            p[:] = np.maximum(p - slopes[name].sum(axis=0) / uses, p / 3)
            for head in head_slices(sizes[name]):
                p[head] /= p[head].sum()
    return {name: np.log(p) for name, p in shares.items()}


def spread_loss(logits: torch.Tensor, prior: Floats, head_sizes: Sequence[int]) -> torch.Tensor:
    """Least when every label gets its share of the batch, and each example a clear label.

    The first brings back labels that fell silent. The second leaves the even start, where a
    rule such as parity has no gradient. It only guides: the answers alone have the last word.
    """
    log_p = torch.cat([logits[:, head].log_softmax(dim=1) for head in head_slices(head_sizes)], 1)
    unused = -(logits.new_tensor(np.exp(prior)) * log_p.logsumexp(dim=0)).sum()
    return unused - _SHARP * (log_p.exp() * log_p).sum(dim=1).mean()
