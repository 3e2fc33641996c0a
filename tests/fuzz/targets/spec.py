"""Specs, as `hxc fmt`, `hxc check` and an editor read them."""

import os
from pathlib import Path
from unittest.mock import patch

from hxdsl.editor.analysis import Analysis
from hxdsl.errors import HxError, Source
from hxdsl.spec.loader import check_source
from hxdsl.spec.lowering import lower
from hxdsl.syntax.formatter import format_source
from tests.syntax.edits import Edits

ROOT = Path(__file__).parents[3]
SMALL = {"HXDSL_MAX_GROUND_STEPS": "200000", "HXDSL_MAX_INPUTS": "200", "HXDSL_MAX_LABELS": "200"}
QUICK = ("digit_sum", "driving", "larger", "lex6", "loan", "regexp1_6", "sudoku4", "triage")
EVERY_KIND = """
network n { input = vector(3, low = [0, -1, 2.5], high = 9), heads = { a = [false, true], b = 0..2 } }
network m { input = image(8, 8, 3) layers = [conv(2, 3, padding = 1), maxpool(2), relu, dense(2)] }
input v[..2]: n /* c */ input w[2, 1]: m
input r[2]: real(-1, 1e3) input s: ["a", "b"] // d
rules { type r(u8, f32) rel top(x) = x := max(y: r(_, y)) rel ok() = v_a(0, true) or s("a") }
rules { rel out(n) = n := count(i: v_b(i, k), w(i, 0, k)), top(x), x >= 2.2 }
output out { tolerance = 0.5 } assume ok
train { epochs = 2, device = "cpu", compact = true }
explain { neural = formal({ n = 0.1 }, order = raster) claim = at_least(or_none = true) }
"""  # noqa: E501
EDITS = Edits([EVERY_KIND, *((ROOT / "specs" / f"{n}.hx").read_text("utf-8") for n in QUICK)])
seeds = EDITS.seeds


@patch.dict(os.environ, SMALL)
def attempt(data, folder):
    source = Source(str(ROOT / "specs" / "fuzzed.hx"), EDITS.text(data))
    if sum(data) % 4 == 0:
        analysis = Analysis(source)
        analysis.entry_at(len(source.text) // 2)
        analysis.completions(len(source.text) // 3)
    spec = check_source(source)
    try:
        formatted = Source(source.name, format_source(source))
        assert format_source(formatted) == formatted.text
        assert check_source(formatted).fingerprint == spec.fingerprint
    except HxError as error:
        raise AssertionError("a sound spec cannot be formatted") from error
    lower(spec)
