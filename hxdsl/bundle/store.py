"""Opening a bundle. It may come from a stranger, so nothing in it is trusted."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from math import inf, prod
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.bundle import manifest
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.manifest import Manifest, NewerFormatError
from hxdsl.bundle.plan import Plan
from hxdsl.bundle.signature import Group, Input, NoFact, Reader, Signature
from hxdsl.circuit.program import GroundProgram
from hxdsl.circuit.program_file import FILE as PROGRAM
from hxdsl.errors import HxError
from hxdsl.limits import PIXELS
from hxdsl.network.layers import Classifier, Network
from hxdsl.network.storage import load_network
from hxdsl.reading.archives import load_array

if TYPE_CHECKING:
    from hxdsl.network.opaque import OpaqueNetwork

PLAN = "plan.json"
SCALLOP = "rules.scl"
DIMACS = "rules.cnf"


def default_folder(spec: Path) -> Path:
    return Path("build", spec.stem)


def onnx_file(network: str) -> str:
    return f"{network}.onnx"


def weights_file(network: str) -> str:
    return f"{network}.weights.npz"


def mean_file(network: str) -> str:
    return f"{network}.mean.npy"


def hash_file(path: Path | str) -> str:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> Manifest:
    """The plan of a bundle whose every file is as it was written."""
    if not folder.exists():
        raise HxError(f"{folder}: no such bundle or spec")
    if folder.suffix == ".hx" and folder.is_file():
        raise HxError(f"{folder}: is a spec; give its bundle, by default {default_folder(folder)}")
    if not (folder / PLAN).exists():
        raise HxError(f"{folder}: is not a bundle: it has no {PLAN}")
    name = PLAN
    try:
        found = manifest.decode(_own_file(folder, name).read_bytes())
        for name, expected in found.files.items():
            if hash_file(_own_file(folder, name)) != expected:
                raise ValueError("it is not as it was built")
    except NewerFormatError as error:
        raise HxError(f"{folder}: the bundle {error}; upgrade hxdsl") from None
    except (OSError, ValueError, RecursionError) as error:
        raise _damaged(folder / name, error) from None
    return found


def load_bundle(folder: Path) -> Bundle:
    """Read again if a build replaces it meanwhile, or files of the two would be mixed."""
    while True:
        before = _plan_text(folder)
        try:
            bundle = _load(folder)
        except HxError:
            if _plan_text(folder) == before:
                raise
        else:
            if _plan_text(folder) == before:
                return bundle


def _plan_text(folder: Path) -> bytes | None:
    with suppress(OSError, ValueError):
        return _own_file(folder, PLAN).read_bytes()
    return None


def _load(folder: Path) -> Bundle:
    found = read_manifest(folder)
    plan = found.plan
    try:
        _check_signature(plan.signature)
        _require(plan.networks.keys() == plan.signature.readers.keys(), "its networks differ")
        for name in needed_files(plan):  # else it would be read with no hash, or through a link
            _require(name in found.files, f"{PLAN} does not list {name}")
        program = GroundProgram.load(folder)
        _check_program(plan, program)
        networks = {name: _load_network(folder, plan, name) for name in plan.networks}
        means = {name: _load_mean(folder, plan, name) for name in plan.networks}
    except (OSError, ValueError) as error:
        raise _damaged(folder, error) from None
    return Bundle(plan, program, networks, means, found.digest, found.origin)


def needed_files(plan: Plan) -> Iterator[str]:
    yield from (SCALLOP, DIMACS, PROGRAM)
    for name, network in plan.networks.items():
        yield from (onnx_file(name), mean_file(name))
        if network.unbounded is None:
            yield weights_file(name)


def _damaged(path: Path, error: Exception) -> HxError:
    cause = error.strerror if isinstance(error, OSError) else error
    return HxError(f"{path}: the bundle is damaged: {cause}; build it again")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _own_file(folder: Path, name: str) -> Path:
    path = folder / name
    _require(path.name == name and not path.is_symlink(), "it lies outside the bundle")
    _require(path.is_file(), "it is missing")
    return path


def _load_network(folder: Path, plan: Plan, name: str) -> Classifier:
    stored, reader = plan.networks[name], plan.signature.readers[name]
    _require(0 < stored.margin < inf, f"the margin of `{name}` is not positive")
    network: Network | OpaqueNetwork
    if stored.unbounded is not None:
        from hxdsl.network import opaque  # imports onnx

        network = opaque.OpaqueNetwork.load(folder / onnx_file(name), stored.unbounded)
    else:
        network = load_network(folder / weights_file(name))
    sizes = (reader.space.size, sum(reader.head_sizes))
    _require((network.inputs, network.outputs) == sizes, f"`{name}` has another shape")
    return network


def _load_mean(folder: Path, plan: Plan, name: str) -> Floats:
    mean = load_array(folder / mean_file(name), PIXELS)
    fits = mean.shape == (plan.signature.readers[name].space.size,) and mean.dtype.kind == "f"
    _require(fits and bool(np.isfinite(mean).all()), f"the mean of `{name}` does not fit")
    return mean.astype(np.float64)


def _check_program(plan: Plan, program: GroundProgram) -> None:
    sizes = tuple(len(variable.labels) for variable in plan.signature.variables)
    _require(tuple(program.circuit.sizes) == sizes, "its circuit is over other variables")
    for relation in (plan.output, *plan.assumptions):
        _require(relation in program.relations, f"its rules lack `{relation}`")


def _check_signature(signature: Signature) -> None:
    """Kernels do not check their indices, so every position is checked here."""
    for name, reader in signature.readers.items():
        _require(reader.name == name and _is_possible(reader), f"`{name}` has an impossible input")
    grouped = [index for group in signature.groups for index in group.inputs]
    _require(grouped == list(range(len(signature.inputs))), "its inputs are out of order")
    owners = [(v, i) for i, entry in enumerate(signature.inputs) for v in entry.variables]
    expected = [(v, variable.input) for v, variable in enumerate(signature.variables)]
    _require(owners == expected, "its variables are out of order")
    for group in signature.groups:
        inputs = [signature.inputs[position] for position in group.inputs]
        networks = {entry.network for entry in inputs}
        alike = len(networks) == 1 and (None in networks) != (group.kind == "network")
        counted = group.kind == "table" or prod(group.shape) == len(inputs)
        _require(alike and counted and min(group.shape, default=1) > 0, f"`{group.name}` is amiss")
        for entry in inputs:
            _require(_labels_fit(signature, group, entry), f"`{entry.name}` has other labels")


def _is_possible(reader: Reader) -> bool:
    space = reader.space
    return (
        len(space.shape) == (3 if space.kind == "image" else 1)
        and min(*space.shape, len(reader.heads), *reader.head_sizes) > 0
        and {len(space.low), len(space.high)} <= {1, space.size}
        and bool(np.less_equal(space.low, space.high).all())
    )


def _labels_fit(signature: Signature, group: Group, entry: Input) -> bool:
    labels = [signature.variables[variable].labels for variable in entry.variables]
    if entry.network is None:
        return len(labels) == 1 and bool(labels[0])
    reader, absent = signature.readers.get(entry.network), (NoFact.ABSENT,)
    choices = [(), absent] if group.up_to else [()]
    return reader is not None and any(
        labels == [head.labels + more for head in reader.heads] for more in choices
    )
