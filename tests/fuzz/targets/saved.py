"""Saved explanations, as `hxc verify` reads and checks them.

The first byte picks a true one. Each five bytes after it are an edit to its JSON.
"""

import json
from contextlib import suppress
from functools import cache

from hxdsl.audit.auditor import audit
from tests.audit.saving import places, random_explanation
from tests.explain.systems import BruteForce

QUESTIONS = [{"reasons": 2}, {"why_not": True}, {"reasons": "all"}, {"to": ((0,),)}]
KINDS = 24
JUNK = [None, True, False, -1, 0, 1, 2, 10**30, -(10**400), 0.5, 1e308, 5e-324, "", "x", "\ud800"]
JUNK += [float("nan"), float("inf"), [], [0], [[1]], [[]], [None], [["a"]], {}, {"h0": [9]}]
JUNK += ["abductive", "contrastive", "exactly", "at_least", "at_most", "about", "input", "shap"]
JUNK += ["none", "replayed", "labels_only", "impossible", "unknown", "out", "assumed0"]
CLAIM = ["kind", "claim", "about", "or_none", "change"]


@cache
def original(kind):
    bundle, result = random_explanation(kind, QUESTIONS[kind % 4])
    return bundle, json.dumps(result.to_saved()), BruteForce(bundle, result)


def seeds():
    return [bytes([kind]) for kind in range(KINDS)]


def edit(saved, where, how, other):
    spots = list(places(saved))
    (holder, key), (source, name) = spots[where % len(spots)], spots[other % len(spots)]
    value, copied = holder[key], json.loads(json.dumps(source[name]))
    if how == 0:
        del holder[key]
    elif how == 1:
        holder[key] = copied
    elif how == 2 and isinstance(value, list):
        value.append(copied)
    elif how == 3 and isinstance(value, dict) and isinstance(name, str):
        value[name] = copied
    elif how > 4 and isinstance(value, bool):
        holder[key] = not value
    elif how > 4 and isinstance(value, int | float):
        with suppress(OverflowError):
            holder[key] += (other % 5 - 2) * (1 if isinstance(value, int) else 0.1)
    else:
        holder[key] = json.loads(json.dumps(JUNK[other % len(JUNK)]))


def attempt(data, folder):
    bundle, text, truth = original(sum(data[:1]) % KINDS)
    saved, before = json.loads(text), json.loads(text)
    for at in range(1, min(len(data), 45) - 4, 5):
        where, other = int.from_bytes(data[at : at + 2]), int.from_bytes(data[at + 3 : at + 5])
        edit(saved, where, data[at + 2] % 8, other)
    (folder / "saved.json").write_text(json.dumps(saved))
    result = audit(bundle, folder / "saved.json", 600)
    json.dumps(result.to_dict(), ensure_ascii=False).encode()  # the command prints it
    assert result.verdict != "undecided"
    if result.verdict == "confirmed" and subject_of(saved) == subject_of(before):
        check_labels(saved, truth)


def subject_of(saved):
    return [saved.get(key) for key in CLAIM], [entry["label"] for entry in saved["inputs"]]


def check_labels(saved, truth):
    """What is confirmed of the same instance and claim is true by brute force."""
    selected = {entry["name"] for entry in saved["inputs"] if entry["selected"]}
    inputs = [each for each in truth.signature.inputs if each.name in selected]
    if saved["kind"] == "abductive":
        assert truth.suffices([variable for each in inputs for variable in each.variables])
        fewest = min(map(truth.cost, truth.reasons()))[0]
        assert saved["guarantee"]["fewest_inputs"] <= fewest
        assert len(selected) == fewest or not saved["guarantee"]["smallest"]
