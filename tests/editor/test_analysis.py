import random
from pathlib import Path

import pytest

from hxdsl.editor.analysis import Analysis
from hxdsl.errors import Source, SourceError
from hxdsl.spec.loader import check_source

START = "network eye { }\ninput x: eye\nrules { const ONE = 1 rel on() = x(ONE) }\n"


def at_cursor(text, name="a.hx"):
    earlier = Analysis(Source("a.hx", START))
    return Analysis(Source(name, text.replace("|", "")), earlier), text.index("|")


@pytest.mark.parametrize(
    ("typed", "offered", "not_offered"),
    [
        ("|", {"network", "explain"}, "eye"),
        ("network n { lay|", {"layers", "labels"}, "epochs"),
        ("network n { layers = [dense(3), |", {"relu", "conv"}, "layers"),
        ("network n { layers = [conv(3, 3, st|)] }", {"stride", "padding"}, "relu"),
        ("network n { layers = [relu] input = |", {"image", "vector"}, "relu"),
        ("input y[3]: |", {"eye", "real", "table"}, "network"),
        ("data { |", {"eye", "tasks"}, "mnist"),
        ("test { eye = |", {"mnist", "folders"}, "csv"),
        ("explain { neural = formal(order = |", {"paper", "raster"}, "shap"),
        ("explain { neural = formal(epsilon = { |", {"eye"}, "order"),
        ("explain { scope = input |", {"claim"}, "system"),
        ("train { compact = |", {"true"}, "seed"),
        ("assume on, |", {"on", "x"}, "ONE"),
        ("rules { rel off() = not o|", {"on", "x", "ONE", "not"}, "network"),
    ],
)
def test_completion_knows_its_place(typed, offered, not_offered):
    analysis, offset = at_cursor(START + typed)
    names = {entry.name for entry in analysis.completions(offset)}
    assert offered <= names and not_offered not in names


@pytest.mark.parametrize("typed", ["// ne|", 'rules from "ne|w"', "train { seed = 1|"])
def test_nothing_is_offered_inside_text_or_numbers(typed):
    analysis, offset = at_cursor(START + typed)
    assert analysis.completions(offset) == []


@pytest.mark.parametrize(
    ("typed", "said", "line"),
    [
        ("network n { in|put = image(2, 2) }", "What it reads", None),
        ("in|put y: eye", "Inputs that a network reads", None),
        ("network n { layers = [co|nv(1, 1)] }", "conv(channels, kernel, stride, padding)", None),
        ("data { ey|e = mnist() }", "network eye { }", 1),
        ("output x|", "rel x(i32)", 2),
        ("rules { rel two() = x(O|NE) }", "const ONE = 1", 3),
    ],
)
def test_hover_and_definition(typed, said, line):
    analysis, offset = at_cursor(START + typed)
    entry = analysis.entry_at(offset)
    assert said in entry.usage + entry.about and (entry.span and entry.span.line) == line


def test_a_scallop_file_is_served_too():
    analysis, offset = at_cursor("rel a(1.5)\nrel b(x) = |a(x)", "a.scl")
    assert analysis.entry_at(offset).usage == "rel a(f32)" and not analysis.diagnostics


def test_every_stage_of_typing_is_survived():
    path = Path(__file__).parents[2] / "specs/triage.hx"
    text, analysis = path.read_text(), None
    for end in range(0, len(text), 3):
        analysis = Analysis(Source(str(path), text[:end]), analysis)
        analysis.completions(end), analysis.entry_at(end)
        assert analysis.diagnostics or "output priority" in text[:end]


def test_reusing_parsed_rules_changes_no_diagnostic():
    path = Path(__file__).parents[2] / "specs/formula.hx"
    rng, clean, analysis, faults = random.Random(0), path.read_text().split("\n"), None, 0
    for _ in range(100):
        lines = list(clean)
        for _ in range(2):
            at = rng.randrange(len(lines))
            edits = ["", "/*", "*/", '"', lines[at].replace("(j", "(j, j"), "  rel a() = b()"]
            lines[at:at] = [rng.choice(edits)]
        source = Source(str(path), "\n".join(lines))
        analysis = Analysis(source, analysis)
        try:
            assert analysis.diagnostics == check_source(source).warnings
        except SourceError as error:
            faults += 1
            assert "\n".join(map(str, analysis.diagnostics)) == str(error)
    assert 20 < faults < 100
