"""Writing a bundle: at every moment the old one or the new one is there, whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock

from hxdsl.bundle import manifest, store
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.swap import flush, swap_folders
from hxdsl.circuit.cnf import dimacs
from hxdsl.errors import HxError, writing
from hxdsl.network.layers import Network
from hxdsl.network.storage import save_network


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold `folder` against other builds, having made sure that it is ours to replace."""
    with writing(folder):
        _refuse_foreign(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.with_name(f".{folder.name}.lock")).acquire()
    with lock:
        yield


def write_bundle(folder: Path, bundle: Bundle, scallop: str) -> None:
    """The caller has `claimed` the folder, and is `writing` to it."""
    draft = folder.with_name(f".{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)  # of a build that was killed
    draft.mkdir()
    try:
        _fill(draft, bundle, scallop)
        _refuse_foreign(folder)
        if folder.exists():
            _copy_users_files(folder, draft)
            swap_folders(draft, folder)
        else:
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _fill(draft: Path, bundle: Bundle, scallop: str) -> None:
    plan = bundle.plan
    clauses = dimacs(bundle.program, plan.signature, plan.output, plan.assumptions)
    (draft / store.SCALLOP).write_bytes(scallop.encode())
    (draft / store.DIMACS).write_bytes(clauses.encode())
    bundle.program.save(draft)
    for name, network in bundle.networks.items():
        from hxdsl.network.onnx.export import to_onnx  # a model of rules alone needs no onnx

        (draft / store.onnx_file(name)).write_bytes(to_onnx(network, plan.signature.readers[name]))
        np.save(draft / store.mean_file(name), bundle.means[name])
        if isinstance(network, Network):
            save_network(network, draft / store.weights_file(name))
    files = {path.name: store.hash_file(path) for path in sorted(draft.iterdir())}
    (draft / store.PLAN).write_bytes(manifest.encode(plan, bundle.origin, files).encode())
    flush(draft)


def _refuse_foreign(folder: Path) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    # Two marks, so that a bundle with one damaged file can still be built again.
    marks = (store.PLAN, store.SCALLOP, store.DIMACS)
    if not (all((folder / name).is_file() for name in marks) or _listed_files(folder)):
        raise HxError(f"{folder}: exists and is not a bundle; choose another folder with --out")


def _listed_files(folder: Path) -> list[str]:
    try:
        return list(manifest.decode((folder / store.PLAN).read_bytes()).files)
    except (OSError, ValueError, manifest.NewerFormatError):
        return []


def _copy_users_files(old: Path, draft: Path) -> None:
    """What the user put in the bundle's folder, such as a saved explanation, stays there."""
    ours = {*_listed_files(old), *(path.name for path in draft.iterdir())}
    shutil.copytree(
        old,
        draft,
        symlinks=True,
        ignore=lambda parent, names: ours if Path(parent) == old else (),
        dirs_exist_ok=True,
    )
