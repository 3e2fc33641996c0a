from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import hxdsl
from hxdsl.bundle.signature import Space
from hxdsl.report import picture
from hxdsl.report.canvas import caption
from hxdsl.report.escaping import printable, spreadsheet_cell
from hxdsl.report.screen import Screen
from hxdsl.report.story import tell
from hxdsl.report.terminal import render
from hxdsl.report.tiles import FIXED, tile


@pytest.fixture
def explain(game):
    model = hxdsl.load("build/game")
    return lambda **options: model.explain(card=["0.png", "1.png"], turn=1, **options)


def test_the_guarantee_says_what_was_proved_and_no_more(explain):
    result = explain()
    size = len(result.inputs[1].features)
    assert tell(result).guarantee == (
        f'Proved: played is "[/x]" as long as these {size} pixels keep their values and turn stays '
        "as stated, whatever the other pixels and inputs are. No fewer inputs would do. "
        "None of these pixels can be spared."
    )
    assert "pixels of card[1] move by at most 0.5" in tell(explain(epsilon=0.5)).guarantee
    weaker = replace(result, guarantee=replace(result.guarantee, minimal=False, smallest=False))
    assert "not proved that all" in tell(weaker).guarantee
    assert "Fewer inputs may do" in tell(weaker).guarantee
    assert "prove nothing" in tell(explain(neural="shap")).guarantee


def test_an_empty_reason_is_said_in_words(tmp_path):
    spec = tmp_path / "always.hx"
    spec.write_text("input x: 0..3\nrules { rel small() = x(n), n < 9 }\noutput small\n")
    text = str(hxdsl.build(spec, tmp_path / "always").explain(x=1))
    assert "No input is needed" in text
    assert "small is true whatever the inputs are" in text


def built(folder, text):
    (folder / "model.hx").write_text(text)
    return hxdsl.build(folder / "model.hx", folder / "model")


def test_a_weaker_claim_is_not_said_to_force_the_decision(explain):
    assert tell(explain()).lead == "Forced by 2 of the 3 inputs:"
    lead = tell(explain(about='card(0, "<b>one")')).lead
    assert lead == 'That card(0, "<b>one") holds is forced by 1 of the 3 inputs:'


def test_no_lower_bound_is_stated_that_was_not_proved(explain):
    result = explain()
    for floor, words in ((0, "Fewer inputs may do. "), (2, "but no fewer than 2. ")):
        weaker = replace(result.guarantee, smallest=False, fewest_inputs=floor)
        assert words in tell(replace(result, guarantee=weaker)).guarantee


def test_the_guarantee_names_the_length_that_it_takes_as_fixed(tmp_path):
    rules = "rules { rel short() = n := count(i: x(i, _)), n < 3 }"
    model = built(tmp_path, f"input x[..3]: 0..1 {rules} output short")
    assert model.predict(x=[0, 0, 0]).decision == ()
    assert tell(model.explain(x=[0, 1])).guarantee == (
        "Proved: short is true whatever the inputs are, assuming x has length 2."
    )


def test_a_why_not_gives_one_way_and_says_how_far_it_looked(explain):
    story = tell(explain(why_not=True))
    assert story.lead.startswith("One way to break the claim")
    assert "must" not in story.lead + story.selected[0].role
    assert "No fewer inputs would do within epsilon." in story.guarantee
    unsought = tell(explain(to=[["=1+1"]], neural="none")).guarantee
    assert unsought.startswith("Labels only: no change to the networks' inputs was sought.")


def test_a_mistyped_cell_is_pointed_out(tmp_path):
    (tmp_path / "t.csv").write_text("home,age\nowns,30\nrents,40\n")
    model = built(tmp_path, 'input x: table("t.csv") rules { rel ok() = x_home("owns") } output ok')
    for typed in ("OWNS", "own"):
        assert tell(model.predict(home=typed)).notes == (
            f'x.home is "{typed}", which counts as any other value; did you mean `owns`?',
        )
    assert tell(model.predict(home="boat")).notes == ()


def test_a_caption_has_letters_beyond_ascii():
    drawn = {caption(letter, 40).tobytes() for letter in "éöΩж"}
    assert len(drawn) == 4  # a font without them draws one box for all


@pytest.mark.parametrize("width", [24, 50, 100])
def test_the_terminal_report_fits_and_keeps_labels_as_text(explain, width):
    text = render(explain(reasons="all"), Screen(width))
    assert max(map(len, text.splitlines())) <= width
    assert "[/x]" in text
    assert "<b>one" in text
    assert "\x1b" not in text


def test_no_color_is_honoured(monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert Screen.of_stdout().styled
    monkeypatch.setenv("NO_COLOR", "1")
    assert not Screen.of_stdout().styled


def test_text_stays_text():
    assert printable("a\x1b[2J\nb") == "a\\x1b[2J\\nb"
    cells = ["=1+1", " @sum", "-2.5", "-x", "é"]
    assert list(map(spreadsheet_cell, cells)) == ["'=1+1", "' @sum", "-2.5", "'-x", "é"]


def test_a_tile_frames_the_fixed_pixels_and_keeps_their_values():
    drawn = np.asarray(tile(Space("image", (2, 3, 1)), np.arange(6) / 5, fixed=[4], side=60))
    assert (drawn[::10, ::10] == FIXED).all(axis=2).ravel().tolist() == [n == 4 for n in range(6)]
    assert drawn[5::10, 5::10, 0].ravel().tolist() == [0, 51, 102, 153, 204, 255]


@pytest.mark.parametrize("options", [{}, {"why_not": True}, {"neural": "none"}])
def test_the_picture_marks_features_only_where_there_are_some(explain, options):
    result = explain(**options)
    result.to_png("out/picture.png")
    marked = (np.asarray(Image.open("out/picture.png")) == FIXED).all(axis=2).any()
    assert marked == any(reason.features for reason in result.inputs)
    assert picture.draw(result).size == Image.open("out/picture.png").size


def test_a_notebook_gets_a_picture_and_escaped_text(explain):
    shown = explain(about='card(0, "<b>one")')._repr_html_()
    assert "data:image/png" in shown
    assert "&lt;b&gt;one" in shown
    assert "<b>" not in shown


def test_a_caption_in_a_script_that_the_usual_font_lacks_is_no_row_of_boxes():
    # Matplotlib's STIX has these script letters, and DejaVu Sans has neither.
    assert caption("\U0001d49c", 40).tobytes() != caption("\U0001d49e", 40).tobytes()
