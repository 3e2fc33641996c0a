"""The SHAP values of one selected input, in place of a proved reason."""

import time
from dataclasses import replace

from hxdsl.explain.case import Allowed, Case
from hxdsl.explain.neural.shap_values import attribute
from hxdsl.explain.result import InputReason


def attributed(case: Case, index: int, allowed: Allowed) -> InputReason:
    started, name = time.monotonic(), case.input(index).network
    assert name is not None
    bundle, reader = case.bundle, case.bundle.plan.signature.readers[name]
    network, mean = bundle.networks[name], bundle.means[name]
    labels = [own[0] if own else None for own in allowed]
    found = attribute(network, reader.space, mean, case.point(index), labels, reader.head_sizes)
    return replace(
        case.selected(index, allowed),
        features=tuple(found.features.tolist()),
        attributions=found.values,
        shap=found.record,
        seconds=time.monotonic() - started,
    )
