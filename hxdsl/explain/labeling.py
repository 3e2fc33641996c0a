"""From an instance's values to the label of each variable."""

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.instance import InputValue, Instance
from hxdsl.bundle.signature import NoFact, Signature
from hxdsl.errors import HxError
from hxdsl.explain.symbolic.goal import Labels
from hxdsl.network.labels import read_labels
from hxdsl.reading.labels import label_of


def absent_inputs(signature: Signature, instance: Instance) -> frozenset[int]:
    """Those past the end of an `x[..n]`."""
    absent = set()
    for group in signature.groups:
        for index in reversed(group.inputs if group.up_to else ()):
            if instance.values[index] is not None:
                break
            absent.add(index)
    return frozenset(absent)


def read_instance(bundle: Bundle, instance: Instance) -> Labels:
    signature = bundle.plan.signature
    absent = absent_inputs(signature, instance)
    labels = [0] * len(signature.variables)
    for index, (source, value) in enumerate(zip(signature.inputs, instance.values, strict=True)):
        if index in absent:
            read = [signature.variables[v].labels.index(NoFact.ABSENT) for v in source.variables]
        else:
            read = read_input(bundle, index, value)
        for variable, label in zip(source.variables, read, strict=True):
            labels[variable] = label
    return tuple(labels)


def read_input(bundle: Bundle, index: int, value: InputValue) -> list[int]:
    """The label of each variable of one input."""
    signature = bundle.plan.signature
    source = signature.inputs[index]
    if source.network is None:
        assert not isinstance(value, np.ndarray)
        return [label_of(signature.variables[source.variables[0]], value)]
    sizes = signature.readers[source.network].head_sizes
    labels: list[int] = read_labels(logits_of(bundle, index, value), sizes).tolist()
    return labels


def logits_of(bundle: Bundle, index: int, value: InputValue) -> Floats:
    source = bundle.plan.signature.inputs[index]
    if not isinstance(value, np.ndarray) or source.network is None:
        raise HxError(f"{source.name}: has no value")
    logits: Floats = bundle.networks[source.network].logits(value[None])[0]
    if not np.isfinite(logits).all():
        raise HxError(f"{source.name}: network `{source.network}` gives logits that are not finite")
    return logits
