"""An explanation's claims about networks, as files for other verifiers."""

import re
from pathlib import Path

import numpy as np

from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.store import onnx_file
from hxdsl.errors import HxError, writing
from hxdsl.explain.case import region_of
from hxdsl.explain.result import Explanation
from hxdsl.network.onnx.export import to_onnx
from hxdsl.verifier.reasons import keeping
from hxdsl.verifier.vnnlib import to_vnnlib

_SECONDS = 300  # that `instances.csv` gives a verifier for each property


def write_vnnlib(bundle: Bundle, explanation: Explanation, folder: Path) -> None:
    """A property for each selected input, its network, and VNN-COMP's list of the pairs."""
    if explanation.kind != "abductive" or explanation.policy.neural != "formal":
        raise HxError(
            "VNN-LIB states a proved reason, so it needs `neural = formal` and no why-not"
        )
    signature = bundle.plan.signature
    files: dict[str, bytes] = {}
    listed = []
    for reason in explanation.inputs:
        source = signature.inputs[reason.input]
        if source.network is None or reason.features is None:
            continue
        region = region_of(bundle, explanation.instance, explanation.policy, reason.input)
        query = keeping(region, reason.allowed)
        if query.threats:
            name = re.sub(r"\W", "-", source.name.removesuffix("]")) + ".vnnlib"
            free = ~np.isin(range(region.features), reason.features)
            files[name] = to_vnnlib(query, free).encode()
            if (model := onnx_file(source.network)) not in files:
                files[model] = to_onnx(region.network, signature.readers[source.network])
            listed.append(f"{model},{name},{_SECONDS}\n")
    files["instances.csv"] = "".join(listed).encode()
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
