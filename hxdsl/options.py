"""The options of one call to `explain`, laid over a spec's `explain` block."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from hxdsl.bundle.policy import Policy
from hxdsl.errors import HxError, did_you_mean
from hxdsl.explain.question import Question

_POLICY = tuple(field.name for field in fields(Policy))
_QUESTION = tuple(field.name for field in fields(Question))
NAMES = (*_POLICY, *_QUESTION, "workers")


@dataclass(frozen=True, slots=True)
class Options:
    policy: Policy
    question: Question
    workers: int | None  # None is every core

    @classmethod
    def over(cls, policy: Policy, given: Mapping[str, Any]) -> "Options":
        """An option that is None is not given."""
        for name in given.keys() - NAMES:
            hint = did_you_mean(name, NAMES) or f"the options are {', '.join(NAMES)}"
            raise HxError(f"unknown option `{name}`; {hint}")
        given = {name: value for name, value in given.items() if value is not None}
        changes = {name: given[name] for name in _POLICY if name in given}
        if "epsilon" in changes:
            changes.setdefault("epsilons", {})
        if changes.get("claim") == "exactly":
            changes.setdefault("or_none", False)
        workers = given.get("workers")
        if workers is not None and not (isinstance(workers, int) and workers > 0):
            raise HxError(f"`workers` must be a positive whole number, not {workers!r}")
        question = Question(**{name: given[name] for name in _QUESTION if name in given})
        return cls(replace(policy, **changes), question, workers)
