"""The options of one call to `explain`, laid over a spec's `explain` block."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from hxdsl.bundle.plan import Plan
from hxdsl.bundle.policy import Policy
from hxdsl.errors import HxError, did_you_mean
from hxdsl.explain.question import Question

LIKELIEST = 5  # decisions, where probabilities are asked for without a number

_POLICY = tuple(field.name for field in fields(Policy) if field.name != "epsilons")
_QUESTION = tuple(field.name for field in fields(Question))
_SWITCHES = {field.name for field in (*fields(Policy), *fields(Question)) if field.type is bool}
NAMES = (*_POLICY, *_QUESTION, "workers")


@dataclass(frozen=True, slots=True)
class Options:
    policy: Policy
    question: Question
    workers: int | None  # None is every core

    @classmethod
    def over(cls, plan: Plan, given: Mapping[str, Any]) -> "Options":
        """Its keys are among `NAMES`. An option that is None is not given."""
        given = {name: _plain(value) for name, value in given.items() if value is not None}
        for name in _SWITCHES.intersection(given):
            if given[name] not in (True, False):
                raise HxError(f"`{name}` must be True or False, not {given[name]!r}")
        if not isinstance(about := given.get("about", ""), str):
            raise HxError(f"`about` must be a fact as text, such as 'sum(7)', not {about!r}")
        changes = {name: given[name] for name in _POLICY if name in given}
        if "epsilon" in changes:
            changes |= _epsilons(plan, changes["epsilon"])
        if changes.get("claim") == "exactly":
            changes.setdefault("or_none", False)
        question = Question(**{name: given[name] for name in _QUESTION if name in given})
        workers = whole_number("`workers`", given["workers"], 1) if "workers" in given else None
        return cls(replace(plan.policy, **changes), question, workers)


def likeliest(probabilities: object) -> int:
    """How many decisions a prediction lists."""
    return LIKELIEST if probabilities is True else whole_number("`probabilities`", probabilities)


def whole_number(name: str, given: object, least: int = 0) -> int:
    number = _plain(given)
    if not (isinstance(number, int) and number >= least):
        raise HxError(f"{name} must be a whole number, {least} or more; not {number!r}")
    return number


def _epsilons(plan: Plan, given: object) -> dict[str, object]:
    """One number serves every network; a mapping names some, and the rest keep the spec's."""
    if not isinstance(given, Mapping):
        return {"epsilons": {}}
    for name in given.keys() - plan.networks.keys():
        hint = did_you_mean(str(name), plan.networks) or "name networks, not inputs"
        raise HxError(f"`epsilon`: the model has no network `{name}`; {hint}")
    own = {name: _plain(epsilon) for name, epsilon in given.items()}
    return {"epsilon": plan.policy.epsilon, "epsilons": plan.policy.epsilons | own}


def _plain(value: Any) -> Any:
    """A NumPy or torch scalar, as Python's own."""
    return value.item() if getattr(value, "ndim", None) == 0 else value
