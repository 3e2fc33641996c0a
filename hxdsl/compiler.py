"""From a spec to a bundle. What is slow to import waits until the spec has been checked."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from hxdsl.bundle import freshness
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.examples import remove_other_examples, write_examples
from hxdsl.bundle.manifest import Manifest, Origin
from hxdsl.bundle.plan import NetworkPlan, Plan
from hxdsl.bundle.report import BuildReport
from hxdsl.bundle.signature import Reader
from hxdsl.bundle.store import hash_file, load_bundle, read_manifest
from hxdsl.bundle.watch import Watch
from hxdsl.bundle.writer import claimed, write_bundle
from hxdsl.errors import HxError, writing
from hxdsl.network.layers import Classifier
from hxdsl.spec.loader import load_spec
from hxdsl.spec.lowering import Lowered, lower
from hxdsl.spec.model import Columns, Spec

if TYPE_CHECKING:
    import torch

    from hxdsl.training.pipeline import Fitted


def build(
    path: Path, folder: Path, modules: "Mapping[str, torch.nn.Module] | None" = None
) -> BuildReport:
    """`modules` are taken as they are, in place of training the networks of those names."""
    watch, spec = Watch(path, folder), load_spec(path)
    path, folder = path.resolve(), folder.resolve()
    with claimed(folder), TemporaryDirectory() as scratch:
        given: dict[str, Path] = {}
        if modules:
            from hxdsl.training.modules.given import export

            watch.ignore(Path(scratch))
            given = export(spec, modules, Path(scratch))
        origin = replace(_origin(spec, path), given=bool(given))
        return _compile(spec, watch, folder, origin, given)


def refresh(path: Path, folder: Path) -> BuildReport | None:
    """Bring a bundle up to date. Trains, and reports, only if the model itself has changed."""
    watch, spec = Watch(path, folder), load_spec(path)
    path, folder = path.resolve(), folder.resolve()
    with claimed(folder):
        origin, stored = _origin(spec, path), _manifest(folder)
        if stored and stored.origin.recipe == origin.recipe and watch.same_data(stored.origin):
            stamp = watch.stamp(replace(origin, given=stored.origin.given), spec.files)
            if stored.origin == stamp.origin or _reword(spec, folder, stamp.origin):
                stamp.write(folder)
                return None
        if stored and stored.origin.given:
            raise HxError(
                f"{folder}: is stale, and holds networks from your own training loop; bundle them "
                "again, give the bundle in place of the spec, or replace them with `hxc build`"
            )
        return _compile(spec, watch, folder, origin, {})


def _compile(
    spec: Spec, watch: Watch, folder: Path, origin: Origin, given: Mapping[str, Path]
) -> BuildReport:
    started = time.perf_counter()
    lowered = lower(spec)
    from hxdsl.training.pipeline import fit

    with watch.noting():
        imported = _import_networks(spec, given)
        fitted = fit(spec, lowered, imported)
    plan = _plan(spec, lowered, fitted, imported)
    stamp = watch.stamp(origin, spec.files)
    with writing(folder):
        write_examples(folder, origin.recipe, fitted.examples)
        bundle = Bundle(plan, lowered.program, fitted.networks, fitted.means, origin=stamp.origin)
        write_bundle(folder, bundle, lowered.scallop)
        stamp.write(folder)
        remove_other_examples(folder, origin.recipe)
    notes = (*map(str, spec.warnings), *_table_doubts(spec), *fitted.notes)
    return BuildReport(folder, plan, notes, fitted.seconds, time.perf_counter() - started)


def _reword(spec: Spec, folder: Path, origin: Origin) -> bool:
    """Keep the networks; take the new policy, and the lines that the rules now stand on."""
    bundle, lowered = load_bundle(folder), lower(spec)
    if lowered.signature != bundle.plan.signature:  # another release gave the inputs other labels
        return False
    plan = replace(bundle.plan, policy=spec.policy)
    bundle = replace(bundle, plan=plan, program=lowered.program, origin=origin)
    with writing(folder):
        write_bundle(folder, bundle, lowered.scallop)
    return True


def _table_doubts(spec: Spec) -> Iterator[str]:
    for statement in spec.inputs:
        if isinstance(statement.kind, Columns):
            from hxdsl.reading.table_doubts import doubts

            yield from doubts(statement.kind.table)


def _origin(spec: Spec, path: Path) -> Origin:
    return Origin(freshness.content(spec.files, salt=spec.fingerprint), hash_file(path))


def _manifest(folder: Path) -> Manifest | None:
    try:
        return read_manifest(folder)
    except HxError:
        return None


def _import_networks(spec: Spec, given: Mapping[str, Path]) -> dict[str, Classifier]:
    networks: dict[str, Classifier] = {}
    for name, network in spec.networks.items():
        if weights := given.get(name, network.weights):
            from hxdsl.network.onnx.importer import import_onnx

            settings = network.reader, network.mean, network.std, network.threshold
            networks[name] = import_onnx(weights, *settings)
    return networks


def _network_plan(name: str, reader: Reader, fitted: "Fitted", trained: bool) -> NetworkPlan:
    from hxdsl.network.margin import measure_margin
    from hxdsl.network.opaque import OpaqueNetwork

    network = fitted.networks[name]
    return NetworkPlan(
        margin=measure_margin(network, reader.space, fitted.samples.get(name)),
        trained=trained,
        accuracy=fitted.label_accuracy.get(name, ()),
        unbounded=network.operator if isinstance(network, OpaqueNetwork) else None,
    )


def _plan(spec: Spec, lowered: Lowered, fitted: "Fitted", imported: Mapping[str, object]) -> Plan:
    networks = {
        name: _network_plan(name, lowered.signature.readers[name], fitted, name not in imported)
        for name in fitted.networks
    }
    return Plan(
        spec.name,
        lowered.signature,
        networks,
        spec.output,
        spec.tolerance,
        spec.assumptions,
        spec.policy,
        fitted.accuracy,
        fitted.warnings,
        len(lowered.program.relations[spec.output].types),
    )
