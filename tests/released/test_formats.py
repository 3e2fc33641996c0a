"""What users stored with a release keeps opening. Never regenerate these files."""

import json
from pathlib import Path

import pytest

import hxdsl
from tests.project import without_times

FORMATS = sorted(Path(__file__).parent.glob("format*"))
pytestmark = pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)


def test_a_stored_bundle_gives_the_stored_decision_and_reason(folder):
    saved = json.loads((folder / "why.json").read_text(encoding="utf-8"))
    inputs = {each["name"]: each.get("value", each["label"]) for each in saved["inputs"]}
    result = hxdsl.load(folder / "bundle").explain(inputs)
    found = without_times(result.to_dict())
    assert found["decision"] == saved["decision"] == [["[/x]"]]
    for key in ("label", "selected"):
        assert [each[key] for each in found["inputs"]] == [each[key] for each in saved["inputs"]]
    assert "game.hx:12" in str(result)


@pytest.mark.parametrize("name", ["why.json", "why-not.json"])
def test_a_stored_explanation_verifies(folder, name, hxc):
    assert hxc("verify", folder / "bundle", folder / name).returncode == 0
