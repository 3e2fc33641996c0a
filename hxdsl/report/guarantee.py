"""Exactly what an explanation proves, in plain words."""

from collections.abc import Sequence

import numpy as np

from hxdsl.explain.result import Explanation
from hxdsl.explain.wording import describe_claim
from hxdsl.phrases import listed
from hxdsl.report import words
from hxdsl.report.readings import Reading, feature_noun


def guarantee(result: Explanation, readings: Sequence[Reading]) -> str:
    selected = [each for each in readings if each.reason.selected]
    sentences = _why_not(result, selected) if result.change else _why(result, readings, selected)
    return " ".join(filter(None, sentences))


def _why(result: Explanation, readings: Sequence[Reading], selected: list[Reading]) -> list[str]:
    claim, assuming = claimed(result), _assuming(result)
    if not selected:
        return [f"Proved: {claim} whatever the inputs are{assuming}."]
    others = len(readings) - len(selected)
    rest = f"the other {others:,} inputs are" if others > 1 else "the other input is"
    whatever = f", whatever {rest}" if others else ""
    read = [each for each in selected if each.space and each.reason.features is not None]
    if not read or result.policy.neural != "formal":
        these = "this input stays" if len(selected) == 1 else "these inputs stay"
        return [
            f"Proved: {claim} as long as {these} as stated{whatever}{assuming}.",
            _fewest(result),
            f"The {_noun(read)} come from SHAP: they are attributions, and prove nothing."
            if read
            else "",
        ]
    plain = [each.name for each in selected if each.space is None]
    conditions = [_kept(read)] if any(each.reason.features for each in read) else []
    if moves := _moves(result, read):
        conditions.append(f"the {'other ' * bool(conditions)}{_noun(read)} {moves}")
    elif conditions:
        whatever = f", whatever the other {_noun(read)}{' and inputs' * bool(others)} are"
    if plain:
        conditions.append(f"{listed(plain)} {'stays' if len(plain) == 1 else 'stay'} as stated")
    condition = f" as long as {listed(conditions)}" if conditions else ""
    return [
        f"Proved: {claim}{condition}{whatever}{assuming}.",
        _fewest(result),
        _spare(result, read),
    ]


def _assuming(result: Explanation) -> str:
    """All that the proof takes as given."""
    given = list(result.guarantee.assumed)
    present = {reason.input for reason in result.inputs}
    for group in result.plan.signature.groups:
        if group.up_to:
            given.append(f"{group.name} has length {len(present.intersection(group.inputs))}")
    return f", assuming {listed(given)}" if given else ""


def _noun(read: Sequence[Reading]) -> str:
    nouns = {feature_noun(each.space)[1] for each in read if each.space}
    return " and ".join(sorted(nouns, reverse=True))


def _kept(read: Sequence[Reading]) -> str:
    total = sum(len(each.reason.features or ()) for each in read)
    if total > 1:
        return f"these {total:,} {_noun(read)} keep their values"
    only = next(each.space for each in read if each.space and each.reason.features)
    return f"this one {feature_noun(only)[0]} keeps its value"


def _moves(result: Explanation, read: Sequence[Reading]) -> str:
    """Empty where epsilon spans the whole range of every value."""
    names: dict[float, list[str]] = {}
    limited = False
    for each in read:
        network = result.plan.signature.inputs[each.reason.input].network
        if network and each.space:
            epsilon = result.policy.epsilon_of(network)
            names.setdefault(epsilon, []).append(each.name)
            limited |= bool(np.any(epsilon < np.subtract(each.space.high, each.space.low)))
    if not limited:
        return ""
    if len(names) == 1:
        return f"of {listed([each.name for each in read])} move by at most {min(names):g}"
    return "move by at most " + listed([f"{e:g} in {listed(n)}" for e, n in names.items()])


def _fewest(result: Explanation) -> str:
    signature = result.plan.signature
    one_with_heads = len(signature.inputs) == 1 < len(signature.variables)
    things = "heads" if one_with_heads and not result.change else "inputs"
    # A why-not passes over labels that a network cannot be brought to read.
    sought = result.change and result.plan.networks and result.policy.neural == "formal"
    reach = " within epsilon" * bool(sought)
    if result.guarantee.smallest:
        return f"No fewer {things} would do{reach}."
    floor = result.guarantee.fewest_inputs
    return f"Fewer {things} may do" + f", but no fewer than {floor}{reach}" * (floor > 1) + "."


def _spare(result: Explanation, read: Sequence[Reading]) -> str:
    if not any(each.reason.features for each in read):
        return ""
    if not result.guarantee.minimal:
        return f"It is not proved that all of these {_noun(read)} are needed."
    if result.policy.scope == "input":
        return f"None of these {_noun(read)} can be freed with its input's label kept."
    return f"None of these {_noun(read)} can be spared."


def _why_not(result: Explanation, selected: list[Reading]) -> list[str]:
    change, assuming = result.change, _assuming(result)
    assert change is not None
    if change.outcome == "unknown":
        return ["The search ended before it found a change, or proved that there is none."]
    if change.decision is None:
        return [f"Proved: no labels of the inputs {goal(result)}{assuming}."]
    outcome = words.decision(result.plan, change.decision)
    if not selected:
        return [f"Nothing has to change: {outcome} already."]
    if change.outcome == "labels_only":
        found = f"no change {'exists' if change.out_of_reach else 'was found'} within epsilon"
        if result.policy.neural != "formal":
            found = "no change to the networks' inputs was sought"
        return [
            f"Labels only: {found}. These labels would give {outcome}{assuming}, "
            "but the networks are not shown to read them.",
        ]
    read = [each for each in selected if each.space and each.reason.features is not None]
    # A part of them might still give some other label that does it.
    least = f"No part of an input's changed {_noun(read)} gives its new label."
    changes = "this change" if len(selected) == 1 else "these changes"
    return [
        f"Checked: with {changes}, the whole model gives {outcome}{assuming}.",
        _fewest(result),
        least * bool(read and result.guarantee.minimal),
    ]


def goal(result: Explanation) -> str:
    """What a why-not is after, to follow "to"."""
    if result.change and result.change.wanted is not None:
        return f"give {words.decision(result.plan, result.change.wanted)}"
    if result.claim.fact is None and result.plan.columns == 0:
        return f"make {result.claim.relation} {'false' if result.claim.rows else 'true'}"
    return f"break the claim that {claimed(result)}"


def claimed(result: Explanation) -> str:
    claim = result.claim
    if claim.fact is None and result.plan.columns == 0:
        return f"{claim.relation} is {'true' if claim.rows else 'false'}"
    return describe_claim(claim)
