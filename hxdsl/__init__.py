"""A compiler for neuro-symbolic models that can prove why they decided."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hxdsl.errors import HxError
    from hxdsl.explain.result import Explanation, Prediction
    from hxdsl.induction.estimator import FoldClassifier
    from hxdsl.model import Model, build, load, rules

__all__ = [
    "Explanation",
    "FoldClassifier",
    "HxError",
    "Model",
    "Prediction",
    "build",
    "load",
    "rules",
]

# Imported on first use, so that `hxc --help` and `hxc check` load nothing heavy.
_HOMES = {
    "Explanation": "explain.result",
    "FoldClassifier": "induction.estimator",
    "HxError": "errors",
    "Model": "model",
    "Prediction": "explain.result",
    "build": "model",
    "load": "model",
    "rules": "model",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'hxdsl' has no attribute {name!r}")
    return getattr(import_module(f"hxdsl.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
