"""Results as the JSON that docs/explanations.md describes."""

from __future__ import annotations

from dataclasses import asdict
from math import isfinite
from typing import TYPE_CHECKING, Any

from hxdsl.bundle.plan import FORMAT
from hxdsl.bundle.signature import Interval, Label, NoFact, Signature
from hxdsl.circuit.derivation import Derivation
from hxdsl.values import Decision

if TYPE_CHECKING:
    from hxdsl.explain.result import Change, Claim, Explanation, InputReason, Prediction, Reasons

Json = dict[str, Any]
DEFAULT_MARGIN = 1e-4  # stands in the guarantee of a model that has no network


def prediction(result: Prediction) -> Json:
    content: Json = {
        "format": FORMAT,
        "decision": rows(result.decision),
        "inputs": [_reading(result, reason) for reason in result.inputs],
    }
    if likely := result.probabilities:
        content["probabilities"] = [
            {"decision": rows(decision), "probability": probability}
            for decision, probability in likely.decisions
        ]
        content["assumed"] = list(likely.assumed)
        content["assumed_probability"] = likely.assumed_probability
    return content


def explanation(result: Explanation) -> Json:
    content: Json = {
        "format": FORMAT,
        "kind": result.kind,
        "decision": rows(result.decision),
        **_claim(result.claim),
        "inputs": [_reading(result, each) | _reason(result, each) for each in result.inputs],
        "guarantee": _guarantee(result),
    }
    if result.change:
        content["change"] = _change(result.change)
    if result.reasons:
        content["reasons"] = _reasons(result.plan.signature, result.reasons)
    if result.derivations:
        content["derivation"] = [
            _step(*step) for tree in result.derivations for step in tree.walk()
        ]
    if result.stopped:
        content["stopped"] = result.stopped
    if notes := (*result.plan.warnings, *result.instance.notes):
        content["notes"] = list(notes)
    return content | {"seconds": result.seconds}


def rows(decision: Decision) -> list[list[Any]]:
    return [list(row) for row in decision]


def label(value: Label) -> Any:
    if isinstance(value, Interval):
        return {
            "low": value.low if isfinite(value.low) else None,
            "high": value.high if isfinite(value.high) else None,
            "low_closed": value.low_closed,
            "high_closed": value.high_closed,
        }
    if isinstance(value, NoFact):
        return {"other": True} if value is NoFact.OTHER else None
    return value


def labels(signature: Signature, index: int, positions: tuple[int, ...]) -> Any:
    """The label of an input, or an object with the label of each head."""
    variables = signature.inputs[index].variables
    named = {
        head: label(signature.variables[variable].labels[position])
        for head, (variable, position) in enumerate(zip(variables, positions, strict=True))
    }
    return _by_head(signature, index, named)


def _head_names(signature: Signature, index: int) -> list[str]:
    network = signature.inputs[index].network
    heads = signature.readers[network].heads if network else ()
    return [head.name for head in heads if head.name is not None]


def _by_head(signature: Signature, index: int, values: dict[int, Any]) -> Any:
    names = _head_names(signature, index)
    return {names[head]: value for head, value in values.items()} if names else values[0]


def _reading(result: Prediction, reason: InputReason) -> Json:
    signature = result.plan.signature
    source = signature.inputs[reason.input]
    content = {"name": source.name, "label": labels(signature, reason.input, reason.labels)}
    read_as = signature.variables[source.variables[0]].labels[reason.labels[0]]
    if isinstance(read_as, Interval | NoFact):
        content["value"] = result.instance.values[reason.input]
    return content


def _reason(result: Explanation, reason: InputReason) -> Json:
    content: Json = {"selected": reason.selected}
    if not reason.selected:
        return content
    signature = result.plan.signature
    source = signature.inputs[reason.input]
    if names := _head_names(signature, reason.input):
        content["heads"] = [names[head] for head in reason.heads]
    if reason.allowed:
        domains = [signature.variables[variable].labels for variable in source.variables]
        allowed = {h: [label(domains[h][at]) for at in reason.allowed[h]] for h in reason.heads}
        content["allowed"] = _by_head(signature, reason.input, allowed)
    if reason.to is not None:
        content["to"] = labels(signature, reason.input, reason.to)
        if source.network is None:
            content["to_value"] = reason.changed
    if source.network is not None and reason.features is not None:
        content |= _features(result, reason, source.network)
    return content | {"seconds": reason.seconds}


def _features(result: Explanation, reason: InputReason, network: str) -> Json:
    content: Json = {"features": list(reason.features or ()), "undecided": list(reason.undecided)}
    if reason.attributions is not None:
        return content | {"attributions": reason.attributions.tolist(), "shap": reason.shap}
    content["epsilon"] = result.policy.epsilon_of(network)
    content["margin"] = result.plan.networks[network].margin
    if reason.near_tie:
        content["near_tie"] = True
    if reason.lower_bound is not None:
        content["lower_bound"] = reason.lower_bound
    return content


def _claim(claim: Claim) -> Json:
    content: Json = {"claim": claim.kind}
    if claim.fact is not None:
        fact = {"relation": claim.relation, "row": list(claim.fact), "holds": claim.fact_holds}
        content["about"] = fact
    elif claim.kind != "exactly":
        content |= {"bound": claim.bound[0] if claim.bound else None, "or_none": claim.or_none}
    return content


def _guarantee(result: Explanation) -> Json:
    guarantee, policy, networks = result.guarantee, result.policy, result.plan.networks
    epsilons = {name: policy.epsilon_of(name) for name in networks}
    margins = {name: network.margin for name, network in networks.items()}
    return asdict(guarantee) | {
        "assumed": list(guarantee.assumed),
        "dropped": list(guarantee.dropped),
        "epsilon": min(epsilons.values(), default=policy.epsilon),
        "margin": min(margins.values(), default=DEFAULT_MARGIN),
        "epsilons": epsilons,
        "margins": margins,
        "scope": policy.scope,
        "neural": policy.neural,
    }


def _step(depth: int, step: Derivation) -> Json:
    """Flat, as a tree can be deeper than readers of JSON allow."""
    content: Json = {"depth": depth, "fact": step.text, "holds": step.holds, "kind": step.kind}
    extras = {
        "rule": step.rule and asdict(step.rule),
        "omitted": step.omitted,
        "repeated": step.repeated,
    }
    return content | {key: value for key, value in extras.items() if value}


def _change(change: Change) -> Json:
    decisions = {"decision": change.decision, "wanted": change.wanted}
    return asdict(change) | {k: None if d is None else rows(d) for k, d in decisions.items()}


def _reasons(signature: Signature, reasons: Reasons) -> Json:
    def names(variables: tuple[int, ...] | None) -> list[str] | None:
        return None if variables is None else [signature.variables[v].name for v in variables]

    return asdict(reasons) | {
        "found": [names(reason) for reason in reasons.found],
        "in_every": names(reasons.in_every),
        "in_none": names(reasons.in_none),
    }
