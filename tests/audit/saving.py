"""Explains, saves, changes and audits."""

import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import replace

import numpy as np

from hxdsl.audit.auditor import audit
from hxdsl.bundle.policy import Policy
from hxdsl.explain.explainer import Explainer
from hxdsl.explain.question import Question
from tests.explain.systems import random_system

CLAIMS = [("exactly", False), ("at_least", False), ("at_most", True), ("at_least", True)]


def explain(bundle, instance, policy=None, **question):
    asked = Question(derivation=False, **question)
    return Explainer(bundle).explain(instance, policy, asked, workers=1)


def random_explanation(seed, question=None, **settings):
    bundle, instance = random_system(seed)
    claim, or_none = CLAIMS[seed // 2 % 4]
    policy = Policy(claim=claim, or_none=or_none, epsilon=[0.15, 0.4, 1.0][seed % 3])
    about = {"about": "out(1)"} if seed % 7 == 0 and "to" not in (question or {}) else {}
    return bundle, explain(
        bundle, instance, replace(policy, **settings), **about | (question or {})
    )


def audited(bundle, saved, folder, timeout=60.0):
    (folder / "saved.json").write_text(json.dumps(saved))
    return audit(bundle, folder / "saved.json", timeout)


def refutation(bundle, saved, folder):
    """What was found false, in words."""
    result = audited(bundle, saved, folder)
    assert result.verdict == "refuted", result.findings
    return f"{result.findings[-1].statement}: {result.findings[-1].detail}"


def witness_points(entry):
    rows = np.frombuffer(zlib.decompress(b64decode(entry["witness_points"])), "<u8")
    first = np.array(entry["value"]).view("<u8")
    return np.bitwise_xor.accumulate([first, *rows.reshape(-1, len(first))]).view("<f8")[1:]


def set_witness_points(entry, points):
    bits = np.array([entry["value"], *points]).view("<u8")
    entry["witness_points"] = b64encode(zlib.compress((bits[1:] ^ bits[:-1]).tobytes())).decode()


def remove_feature(entry):
    """With its witness, so that only the solver can notice."""
    set_witness_points(entry, witness_points(entry)[1:])
    entry["features"].remove(entry["witnesses"].pop(0)["feature"])


def places(content):
    for key in content if isinstance(content, dict) else range(len(content)):
        yield content, key
        if isinstance(content[key], dict | list):
            yield from places(content[key])
