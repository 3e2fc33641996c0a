"""Networks from the user's own training loop, on their way into a bundle."""

import warnings
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

import torch

from hxdsl.bundle.signature import Space
from hxdsl.errors import HxError
from hxdsl.spec.model import Spec


def export(spec: Spec, modules: Mapping[str, torch.nn.Module], folder: Path) -> dict[str, Path]:
    """Through ONNX, so that they are checked and folded like any imported network."""
    paths = {}
    for name, module in modules.items():
        if name not in spec.networks:
            raise HxError(f"the spec has no network `{name}`, only {', '.join(spec.networks)}")
        if not isinstance(module, torch.nn.Module):
            raise HxError(f"network `{name}` must be a torch module, not {type(module).__name__}")
        module = deepcopy(module).cpu().float().eval()
        sample = _sample(name, module, spec.networks[name].reader.space)
        paths[name] = folder / f"{name}.onnx"
        try:
            with warnings.catch_warnings(action="ignore"):  # this exporter needs no onnxscript
                torch.onnx.export(module, (sample,), paths[name], dynamo=False)
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            raise HxError(f"torch cannot export network `{name}` to ONNX: {cause}") from None
    return paths


def _sample(name: str, module: torch.nn.Module, space: Space) -> torch.Tensor:
    shapes: list[tuple[int, ...]] = [(1, space.size)]
    if space.kind == "image":
        shapes.insert(0, (1, space.channels, *space.shape[:2]))
    for shape in shapes:
        try:
            module(sample := torch.zeros(shape, dtype=torch.float32, device="cpu"))
        except (RuntimeError, ValueError) as error:
            cause = error
        else:
            return sample
    tried = " or ".join(map(str, shapes))
    raise HxError(f"network `{name}` takes no batch of shape {tried}: {cause}")
