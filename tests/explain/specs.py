"""Bundles of rules alone, straight from a spec: the symbolic step starts from labels."""

from pathlib import Path
from tempfile import TemporaryDirectory

from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.plan import Plan
from hxdsl.spec.loader import load_spec
from hxdsl.spec.lowering import lower


def rules_of(path):
    spec = load_spec(path)
    lowered = lower(spec)
    plan = Plan(
        path.stem, lowered.signature, {}, spec.output, 0, spec.assumptions, spec.policy, None
    )
    return Bundle(plan, lowered.program, {}, {})


def rules_of_text(text, files=None):
    with TemporaryDirectory() as folder:
        for name, content in {"rules.hx": text, **(files or {})}.items():
            (Path(folder) / name).write_text(content)
        return rules_of(Path(folder) / "rules.hx")
