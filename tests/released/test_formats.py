"""What users stored with a release keeps opening. Never regenerate these files.

`format1-mixed` has heads, a convolution, an absent input, intervals, learned rules and `assume`.
"""

import json
from pathlib import Path

import pytest

import hxdsl

HERE = Path(__file__).parent
STORED = {
    "format1": ([["[/x]"]], "game.hx:12"),
    "format1-mixed": ([["slow"], ["stop"]], "mixed.hx:16"),
}


@pytest.mark.parametrize("name", STORED)
def test_a_stored_bundle_gives_the_stored_decision_and_reason(name):
    decision, source_line = STORED[name]
    saved = json.loads((HERE / name / "why.json").read_text(encoding="utf-8"))
    inputs = {each["name"]: each.get("value", each["label"]) for each in saved["inputs"]}
    result = hxdsl.load(HERE / name / "bundle").explain(inputs)
    found = json.loads(json.dumps(result.to_dict()))
    assert found["decision"] == saved["decision"] == decision
    for key in ("label", "selected"):
        assert [each[key] for each in found["inputs"]] == [each[key] for each in saved["inputs"]]
    assert source_line in str(result)


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("*/*.json")), ids=lambda p: str(p.relative_to(HERE))
)
def test_a_stored_explanation_verifies(path, hxc):
    assert hxc("verify", path.parent / "bundle", path).returncode == 0
