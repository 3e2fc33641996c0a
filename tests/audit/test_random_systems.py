"""True explanations are confirmed; changed ones get the verdict that brute force gives."""

import random
from copy import deepcopy

import pytest

from hxdsl.errors import HxError
from hxdsl.explain import to_json
from tests.audit.saving import audited, places, random_explanation, refutation, remove_feature
from tests.explain.systems import BruteForce

SEEDS = range(40)
KINDS = {
    "why": ({}, {}),
    "input scope": ({}, {"scope": "input", "symbolic": "minimal"}),
    "labels alone": ({}, {"neural": "none"}),
    "why not": ({"why_not": True}, {}),
    "why not labels": ({"why_not": True}, {"neural": "none"}),
    "to": ({"to": ((0,),)}, {}),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_true_explanation_is_confirmed(seed, kind, tmp_path):
    question, settings = KINDS[kind]
    bundle, result = random_explanation(seed, question, **settings)
    found = audited(bundle, result.to_saved(), tmp_path)
    assert found.verdict == "confirmed", found.findings


def without_boasts(saved):
    saved = deepcopy(saved)
    saved["guarantee"] |= {"minimal": False, "smallest": False, "fewest_inputs": 0}
    return saved


@pytest.mark.parametrize("seed", SEEDS)
def test_no_feature_or_input_can_be_taken_out(seed, tmp_path):
    bundle, result = random_explanation(seed)
    for number, entry in enumerate(result.to_saved()["inputs"]):
        if entry.get("witnesses"):
            saved = without_boasts(result.to_saved())
            remove_feature(saved["inputs"][number])
            assert "it can reach" in refutation(bundle, saved, tmp_path)
        if entry["selected"]:
            saved = without_boasts(result.to_saved())
            saved["inputs"][number]["selected"] = False
            assert "it is broken by" in refutation(bundle, saved, tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_wider_allowed_sets_are_judged_as_by_brute_force(seed, tmp_path):
    bundle, result = random_explanation(seed, neural="none", scope="input")
    truth, variables = BruteForce(bundle, result), bundle.plan.signature.variables
    box = {truth.variables(r)[h]: r.allowed[h] for r in result.inputs for h in r.heads}
    for number, reason in enumerate(result.inputs):
        variable, *other_heads = truth.variables(reason)
        if not reason.selected or other_heads:
            continue
        for label in {world[variable] for world in truth.worlds} - set(box[variable]):
            saved = without_boasts(result.to_saved())
            saved["guarantee"]["scope"] = "system"
            saved["inputs"][number]["allowed"].append(
                to_json.label(variables[variable].labels[label])
            )
            safe = truth.safe(box | {variable: (*box[variable], label)})
            assert (audited(bundle, saved, tmp_path).verdict == "confirmed") == safe


@pytest.mark.parametrize("seed", SEEDS)
def test_selecting_every_input_is_neither_minimal_nor_smallest(seed, tmp_path):
    bundle, result = random_explanation(seed, neural="none", scope="input")
    truth, saved = BruteForce(bundle, result), without_boasts(result.to_saved())
    for entry in saved["inputs"]:
        label = entry["label"]
        heads = isinstance(label, dict) and "h0" in label
        entry.pop("heads", None)
        entry |= {"selected": True, "allowed": {h: [label[h]] for h in label} if heads else [label]}
    assert audited(bundle, saved, tmp_path).verdict == "confirmed"
    facts = {
        "minimal": frozenset(truth.free) in truth.reasons(),
        "smallest": min(map(truth.cost, truth.reasons())) == truth.cost(truth.free),
    }
    for flag, true in facts.items():
        boasting = saved | {"guarantee": saved["guarantee"] | {flag: True}}
        assert audited(bundle, boasting, tmp_path).verdict == ("confirmed" if true else "refuted")


@pytest.mark.parametrize("seed", SEEDS)
def test_minimal_for_each_input_is_not_minimal_for_the_system(seed, tmp_path):
    """The claim is confirmed only where it gives up nothing against the system's own reason."""
    bundle, narrow = random_explanation(seed, scope="input")
    saved, truth = narrow.to_saved(), BruteForce(bundle, narrow)
    saved["guarantee"]["scope"] = "system"
    box = {truth.variables(r)[h]: r.allowed[h] for r in narrow.inputs for h in r.heads}
    harmless = [
        truth.safe(box | {v: (label,) for v, label in pairs if v in box})
        for reason in narrow.inputs
        for witness in reason.witnesses.values()
        for pairs in [zip(truth.variables(reason), witness.labels, strict=True)]
    ]
    if not any(harmless):
        assert audited(bundle, saved, tmp_path).verdict == "confirmed"
    elif all(len(reason.labels) == 1 for reason in narrow.inputs):
        assert "only reaches labels that keep the claim" in refutation(bundle, saved, tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_why_not_cannot_overstate(seed, tmp_path):
    bundle, result = random_explanation(seed, {"why_not": True})
    saved = result.to_saved()
    if saved["change"]["outcome"] == "impossible":
        assert not BruteForce(bundle, result).broken
        return
    saved["guarantee"]["fewest_inputs"] += 1
    assert "no change has fewer inputs" in refutation(bundle, saved, tmp_path)
    saved = result.to_saved()
    saved["change"]["out_of_reach"] = True
    replayed = saved["change"]["outcome"] == "replayed"
    assert audited(bundle, saved, tmp_path).verdict == ("refuted" if replayed else "confirmed")


JUNK = [None, True, -1, 0, 1, 10**30, 0.5, float("nan"), "x", [], [0], [[1]], [None], {}, {"h0": 9}]


@pytest.mark.parametrize("seed", range(12))
def test_junk_anywhere_gets_a_verdict_or_an_error(seed, tmp_path):
    bundle, result = random_explanation(seed, {"why_not": seed % 3 == 0})
    rng, outcomes = random.Random(seed), set()
    for _ in range(40):
        saved = result.to_saved()
        holder, key = rng.choice(list(places(saved)))
        holder[key] = rng.choice(JUNK)
        try:
            outcomes.add(audited(bundle, saved, tmp_path).verdict)
        except HxError:
            outcomes.add("damaged")
    assert {"refuted", "damaged"} <= outcomes


def changed_lists(listed, names, rng):
    """Each says something other than `listed`, which may still be true."""
    found, name = listed["found"], rng.choice(names)
    yield {"complete": True}
    yield {"found": found[1:]}
    yield {"found": found[1:], "complete": False}
    yield {"found": found[::-1]}
    yield {"found": [sorted({name}.symmetric_difference(found[0]))], "complete": False}
    for key in ("in_every", "in_none"):
        yield {key: sorted({name}.symmetric_difference(listed[key]))}
    yield {"found": [], "complete": False, "in_none": [name]}


@pytest.mark.parametrize("seed", SEEDS)
def test_lists_of_reasons_are_judged_as_by_brute_force(seed, tmp_path):
    bundle, result = random_explanation(seed, {"reasons": 2}, neural="none")
    saved, truth = without_boasts(result.to_saved()), BruteForce(bundle, result)
    named = {truth.signature.variables[v].name: v for v in truth.free}
    reasons = truth.reasons()

    def is_true(found, complete, in_order, in_every, in_none):
        sets = [frozenset(map(named.get, names)) for names in found]
        return (
            set(sets) <= set(reasons)
            and (len(sets) == len(reasons) or not complete)
            and list(map(truth.cost, sets)) == sorted(map(truth.cost, reasons))[: len(sets)]
            and set(map(named.get, in_every)) == frozenset.intersection(*reasons)
            and frozenset.union(*reasons).isdisjoint(map(named.get, in_none))
        )

    for change in [{}, *changed_lists(saved["reasons"], list(named), random.Random(seed))]:
        listed = saved["reasons"] | change
        verdict = audited(bundle, saved | {"reasons": listed}, tmp_path).verdict
        assert verdict == ("confirmed" if is_true(**listed) else "refuted"), change
