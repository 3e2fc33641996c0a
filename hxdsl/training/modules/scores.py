"""A batch of the user's tensors and plain values, as a score for each leaf of the circuit."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hxdsl.bundle.signature import Group, Signature, Variable
from hxdsl.errors import HxError
from hxdsl.network.labels import head_slices
from hxdsl.reading.labels import flatten, label_of, plain_value

_FLOOR = 1e-100  # added to probabilities, so that one of 0 still has a gradient


def leaf_scores(signature: Signature, inputs: Mapping[str, Any], *, logits: bool) -> Tensor:
    """(batch, leaves) in float64 on the CPU. Leaves follow the order of the `input` statements."""
    names = [group.name for group in signature.groups]
    if inputs.keys() != set(names):
        raise HxError(f"the rules take {', '.join(names)}, not {', '.join(inputs) or 'nothing'}")
    parts = [
        _read(signature, group, inputs[group.name], logits)
        if group.kind == "network"
        else _given(signature, group, inputs[group.name])
        for group in signature.groups
    ]
    if len({len(part) for part in parts}) > 1:
        sizes = ", ".join(
            f"{name} has {len(part)}" for name, part in zip(names, parts, strict=True)
        )
        raise HxError(f"the inputs' batches differ in size: {sizes}")
    return parts[0] if len(parts) == 1 else torch.cat(parts, dim=1)


def _read(signature: Signature, group: Group, given: Tensor, logits: bool) -> Tensor:
    sizes = signature.readers[signature.inputs[group.inputs[0]].network or ""].head_sizes
    try:
        values = torch.as_tensor(given).to("cpu", torch.float64)
    except (TypeError, ValueError, RuntimeError):
        raise HxError(f"{group.name}: expected one tensor, not {type(given).__name__}") from None
    nothing = -torch.inf if logits else 0.0
    if group.up_to and values.ndim == 3 and values.shape[1] < len(group.inputs):
        padding = 0, 0, 0, len(group.inputs) - values.shape[1]
        values = torch.nn.functional.pad(values, padding, value=nothing)
    if values.shape[1:] not in ((*group.shape, sum(sizes)), (prod(group.shape), sum(sizes))):
        wanted = ", ".join(map(str, ("batch", *group.shape, sum(sizes))))
        raise HxError(f"{group.name}: expected the shape ({wanted}), not {tuple(values.shape)}")
    values = values.reshape(len(values), len(group.inputs), sum(sizes))
    if not logits and (values < 0).any():
        raise HxError(f"{group.name}: expected probabilities; apply softmax, or pass `logits=True`")
    scores = values if logits else torch.log(values + _FLOOR)
    if group.up_to:
        absent = (values == nothing).all(dim=2, keepdim=True)
        scores, last = scores.masked_fill(absent, -torch.inf), absent.double().log()
        scores = torch.cat([x for head in head_slices(sizes) for x in (scores[..., head], last)], 2)
    return scores.flatten(1)


def _given(signature: Signature, group: Group, given: Any) -> Tensor:
    variables = [signature.variables[signature.inputs[at].variables[0]] for at in group.inputs]
    if group.kind == "table":
        columns = [variable.name.removeprefix(f"{group.name}.") for variable in variables]
        if missing := [column for column in columns if column not in given]:
            raise HxError(f"{group.name}: the column `{missing[0]}` is missing")
        given = zip(*(given[column] for column in columns), strict=True)
    elif isinstance(given, Tensor):
        given = given.tolist()
    labels = [
        _labels(group, variables, flatten(list(s) if group.shape or group.kind == "table" else [s]))
        for s in given
    ]
    columns_of_labels = np.array(labels, np.int64).reshape(-1, len(variables)).T
    chosen = [
        np.equal.outer(column, np.arange(len(variable.labels)))
        for variable, column in zip(variables, columns_of_labels, strict=True)
    ]
    return torch.from_numpy(np.concatenate(chosen, axis=1)).double().log()


def _labels(group: Group, variables: list[Variable], values: list[object]) -> list[int]:
    if len(values) > len(variables) or (len(values) < len(variables) and not group.up_to):
        raise HxError(f"{group.name}: expected {len(variables)} values, not {len(values)}")
    labels = [label_of(v, plain_value(v, x)) for v, x in zip(variables, values, strict=False)]
    return labels + [len(variable.labels) - 1 for variable in variables[len(values) :]]
