"""The Python API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hxdsl import options
from hxdsl.bundle import store
from hxdsl.bundle.examples import Examples, examples_folder
from hxdsl.bundle.freshness import Stamp
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.manifest import Origin
from hxdsl.bundle.plan import Plan
from hxdsl.errors import HxError, Source, did_you_mean
from hxdsl.explain.explainer import Explainer
from hxdsl.explain.result import Explanation, Prediction
from hxdsl.options import Options
from hxdsl.reading.fields import names_of
from hxdsl.reading.instances import from_values

if TYPE_CHECKING:
    import pandas as pd
    import torch

    from hxdsl.bundle.report import BuildReport
    from hxdsl.training.goal import Goal
    from hxdsl.training.modules.rules_layer import RulesLayer
    from hxdsl.training.modules.scallop import ScallopModel

AnyPath: TypeAlias = str | PathLike[str]
Given: TypeAlias = "Instance | Mapping[str, object] | pd.Series[Any] | pd.DataFrame | None"


class Model:
    """A bundle, ready to predict and explain."""

    def __init__(self, folder: AnyPath, report: "BuildReport | None" = None) -> None:
        self.folder = Path(folder).resolve()
        self.report = report  # of the build, if this process made it
        self.bundle = store.load_bundle(Path(folder))
        self.explainer = Explainer(self.bundle)

    def __repr__(self) -> str:
        return f"<hxdsl.Model {self.plan.name!r} in {str(self.folder)!r}>"

    def __reduce__(self) -> tuple[object, ...]:
        """So that joblib and multiprocessing can send a model to their workers."""
        return Reference.open, (self.reference,)

    @property
    def reference(self) -> "Reference":
        return Reference(self.folder, self.bundle.digest, self.bundle.origin)

    @property
    def plan(self) -> Plan:
        return self.bundle.plan

    @property
    def accuracy(self) -> float | None:
        """Of the decision on held-out tasks, if the spec has data."""
        return self.plan.accuracy

    @cached_property
    def examples(self) -> Sequence[Instance]:
        """Held-out instances. A bundle that was moved without them has none."""
        return Examples(self.folder, self.bundle.origin.recipe, self.plan.signature)

    def example(self, number: int = 0) -> Instance:
        if not self.examples:
            names = " ".join(f"{group.name}=…" for group in self.plan.signature.groups)
            raise HxError(
                f"{examples_folder(self.folder)}: there are no held-out examples, as the spec has "
                f"no data or the bundle was moved without them; name the inputs: {names}"
            )
        if options.whole_number("an example's number", number) >= len(self.examples):
            raise HxError(f"there is no example {number}: they are 0 to {len(self.examples) - 1}")
        return self.examples[number]

    def predict(self, instance: Given = None, /, **inputs: Any) -> Prediction:
        """The decision. Beside the inputs, `probabilities=N` asks for the N likeliest ones."""
        instance, settings = self._part(instance, inputs, ("probabilities",))
        return self.explainer.predict(
            instance, options.likeliest(settings.get("probabilities") or 0)
        )

    def explain(self, instance: Given = None, /, **inputs: Any) -> Explanation:
        """The decision, and why. Beside the inputs, it takes the options of `hxc explain`."""
        instance, settings = self._part(instance, inputs, options.NAMES)
        chosen = Options.over(self.plan, settings)
        return self.explainer.explain(instance, chosen.policy, chosen.question, chosen.workers)

    def rules(self, *, logits: bool = False) -> "RulesLayer":
        """The compiled rules as a torch module."""
        from hxdsl.training.modules.rules_layer import RulesLayer

        return RulesLayer(self.plan.signature, self._goal(), logits=logits)

    def to_scallopy(self) -> "ScallopModel":
        """The trained networks, joined to a `scallopy.Module` that runs `rules.scl`."""
        from hxdsl.logic.handover import require_self_contained
        from hxdsl.training.modules.scallop import ScallopModel

        if store.read_manifest(self.folder).digest != self.bundle.digest:
            raise HxError(f"{self.folder}: was built again; load it anew")
        bundle, source = self.bundle, Source.read(self.folder / store.SCALLOP)
        require_self_contained(source)
        signature, facts = self.plan.signature, bundle.program.inputs
        return ScallopModel(signature, self._goal(), bundle.networks, source.text, facts)

    def _goal(self) -> "Goal":
        from hxdsl.training.goal import Goal

        plan = self.plan
        return Goal.of(self.bundle.program, plan)

    def _part(
        self, instance: Given, keywords: Mapping[str, Any], known: Sequence[str]
    ) -> tuple[Instance, dict[str, Any]]:
        """Part inputs from options. Without a first argument, an input's name wins over theirs."""
        signature = self.plan.signature
        names = names_of(signature)
        taken = names if instance is None else set()
        settings = {k: v for k, v in keywords.items() if k in known and k not in taken}
        inputs = {k: v for k, v in keywords.items() if k not in settings}
        for name in inputs.keys() - names:
            if hint := did_you_mean(name, known):
                raise HxError(f"`{name}` is neither an input nor an option; {hint}")
        if instance is None:
            return from_values(signature, inputs, None) if inputs else self.example(), settings
        if inputs:
            raise HxError(f"`{min(inputs)}` is not an option, and the inputs are already given")
        return from_values(signature, instance, None), settings


@dataclass(frozen=True, slots=True)
class Reference:
    """Lets another process open the very same model."""

    folder: Path
    digest: str
    origin: Origin

    @lru_cache(maxsize=2)  # noqa: B019  a worker opens it once, not for each task
    def open(self) -> Model:
        if not self.folder.is_dir():
            raise HxError(f"{self.folder}: is not there; workers must share this file system")
        model = Model(self.folder)
        if model.reference != self:
            raise HxError(f"{self.folder}: was built again while it was in use")
        return model


def load(bundle: AnyPath) -> Model:
    """Open a bundle. None of its content is run as code."""
    return Model(bundle)


def build(
    spec: AnyPath,
    out: AnyPath | None = None,
    *,
    networks: "Mapping[str, torch.nn.Module] | None" = None,
) -> Model:
    """Compile a spec to the bundle `out`, by default `build/<name>`. Runs the spec's Python.

    `networks` are taken as they are, in place of training those of the same names.
    """
    from hxdsl import compiler

    if not isinstance(networks or {}, Mapping):
        raise HxError('`networks` must give each module by its name in the spec: {"name": module}')
    path = _spec_path(spec)
    folder = store.default_folder(path) if out is None else Path(out)
    return Model(folder, compiler.build(path, folder, networks))


def rules(spec: AnyPath, *, logits: bool = False) -> "RulesLayer":
    """A spec's rules as a torch module, for one's own training loop. Nothing is trained."""
    from hxdsl.spec.loader import load_spec
    from hxdsl.spec.lowering import lower
    from hxdsl.training.goal import Goal
    from hxdsl.training.modules.rules_layer import RulesLayer

    checked = load_spec(_spec_path(spec))
    lowered = lower(checked)
    goal = Goal.of(lowered.program, checked)
    return RulesLayer(lowered.signature, goal, logits=logits)


def _spec_path(spec: AnyPath) -> Path:
    if "\n" in str(spec):
        raise HxError("give the path of a spec's file, not its text")
    return Path(spec)


def open_model(target: AnyPath) -> Model:
    """Open a bundle, or a spec's bundle, built first if it is missing or stale."""
    path = Path(target)
    if not path.exists() and Path(f"{path}.hx").is_file():
        raise HxError(f"{path}: no such bundle or spec; did you mean `{path}.hx`?")
    if path.is_dir() or (path.suffix != ".hx" and not path.exists()):
        return Model(path)
    folder = store.default_folder(path)
    stamp = Stamp.read(folder.resolve())
    if stamp and stamp.untouched(path.resolve()):
        try:
            model = Model(folder)
        except HxError:
            pass  # damaged or gone: it is built again below
        else:
            if model.bundle.origin == stamp.origin:
                return model
    from hxdsl import compiler

    return Model(folder, compiler.refresh(path, folder))
