"""Scallop programs: checked, run, printed and run again, and grounded with optional facts."""

import os
from pathlib import Path
from random import Random
from unittest.mock import patch

from hxdsl.errors import HxError, Source, SourceError
from hxdsl.logic.checker import check
from hxdsl.logic.grounder import evaluate
from hxdsl.logic.printer import to_scallop
from hxdsl.logic.results import as_json_text, as_scallop_text
from hxdsl.syntax.formatter import format_source
from hxdsl.syntax.scallop.parser import parse_scallop
from tests.logic.optional_facts import assert_grounding_agrees_with_running
from tests.syntax.edits import Edits

CASES = Path(__file__).parents[2] / "logic" / "cases"
SMALL = {"HXDSL_MAX_GROUND_STEPS": "60000"}
TEXTS = (p.read_text("utf-8") for p in sorted(CASES.glob("*.scl")) if "reject" not in p.name)
EDITS = Edits([text for text in TEXTS if "import " not in text])
seeds = EDITS.seeds


@patch.dict(os.environ, SMALL)
def attempt(data, folder):
    source = Source(str(folder / "fuzzed.scl"), EDITS.text(data))
    checked = check(parse_scallop(source), crisp=False)
    relations = evaluate(checked)
    as_json_text(relations, checked.types)
    as_scallop_text(relations, checked.types)
    try:
        match sum(data) % 3:
            case 0:
                assert_printing_keeps(relations, checked, source)
            case 1:
                assert_grounding_agrees_with_running(checked, Random(data).sample)
            case 2:
                text = format_source(source)
                assert format_source(Source(source.name, text)) == text
    except HxError as error:
        assert isinstance(error, SourceError) and "grounding steps" in str(error), error


def assert_printing_keeps(relations, checked, source):
    again = evaluate(check(parse_scallop(Source(source.name, to_scallop(checked))), crisp=False))
    if " as " not in source.text:  # a cast goes through text, which drops what does not fit
        assert all(again.get(name, rows) == rows for name, rows in relations.items())
