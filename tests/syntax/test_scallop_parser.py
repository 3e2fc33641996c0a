import gc
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hxdsl.errors import HxError, Source, SourceError
from hxdsl.logic.checker import check
from hxdsl.logic.grounder import evaluate
from hxdsl.logic.printer import to_scallop
from hxdsl.syntax.formatter import format_source
from hxdsl.syntax.scallop import tree
from hxdsl.syntax.scallop.parser import parse_scallop
from hxdsl.syntax.scallop.tokens import quote

CASES = [p.read_text("utf-8") for p in sorted(Path(__file__).parents[1].glob("logic/cases/*.scl"))]


def parsed(text):
    return parse_scallop(Source("a.scl", text))


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("rel r(a-1, b - -2)", "rel r((a) - (1), b - (-2))"),
        ("rel r(a + b * c as u8 - d)", "rel r((a + (b * (c as u8))) - d)"),
        ("rel r(a || b && c < d)", "rel r((a || b) && (c < d))"),
        ("rel r() = a() and b() or c() implies d()", "rel r() :- ((a(), b()) \\/ c()) => d()"),
        ("rel r(a ? 1 : 2)", "rel\tr(if a then 1 else 2)"),
        ('rel r = {(1, -2.5, "a, b")}', 'rel r = {(1, /* a */ -2.5, "a, b",),}'),
        ('@demand("b", 1) rel r($max(1, 2))', '@demand("b",\n1) rel r($max(1,\n2))'),
        ("rel r(x) = x in 0..3", "rel r(x) = range<i32>(0, 3, x)"),
    ],
)
def test_two_spellings_give_one_tree(text, same):
    assert parsed(text) == parsed(same)


def test_a_slice_keeps_its_positions():
    text = 'rules { // é\n  rel a(1, "x") =\n    b(yy) }'
    (rule,) = parse_scallop(Source("m.hx", text), 7, len(text) - 1).items
    places = {(n.span.line, n.span.column, n.span.width) for n in tree.walk(rule)}
    assert places == {(2, 7, 1), (2, 9, 1), (2, 12, 3), (3, 5, 1), (3, 7, 2)}
    assert rule.last_line == 3


@given(st.text())
def test_any_text_can_be_quoted(text):
    assert (
        parsed(f"rel r({quote(text)}, {quote(text)})").items[0].heads[0].arguments[1].value == text
    )


def test_each_item_reports_its_own_mistake_with_a_hint():
    lines = {
        "rel a(x) = b(x).": "does not end with a full stop",
        "rel a(y) = b(x), y = x + 1": "write `==`",
        "rel a(x) = b(x), c(x) or d(x)": "add parentheses",
        "rel a(x) = b(x), c(type)": "`type` is a reserved word",
        "rel a(_y)": "a name starts with a letter",
        "rel a('ab')": "a char holds one character",
        "rel a(x) = b(x": "expected `)`",
    }
    with pytest.raises(SourceError) as raised:
        parsed("\n".join(lines))
    for number, (mistake, hint) in enumerate(
        zip(raised.value.diagnostics, lines.values(), strict=True)
    ):
        assert (mistake.span.line, hint in mistake.hint) == (number + 1, True)


def test_limits_on_size_and_nesting(monkeypatch):
    with pytest.raises(SourceError, match="more than 200 levels of nesting"):
        parsed(f"rel r({'-' * 5000}x)")
    monkeypatch.setenv("HXDSL_MAX_NESTING", "700")
    deep = check(parsed(f"rel r({' + '.join(['1'] * 600)})"), crisp=False)
    assert to_scallop(deep).count("+") == 599
    monkeypatch.setenv("HXDSL_MAX_SOURCE_BYTES", "5")
    with pytest.raises(HxError, match=r"a\.scl: more than 5 bytes of source"):
        parsed("rel a()")


@settings(max_examples=400)
@given(st.sampled_from(CASES), st.sampled_from(CASES), st.randoms())
def test_spliced_programs_are_checked_or_refused_with_a_place(first, second, random):
    words, others = first.split(" "), second.split(" ")
    words[random.randrange(len(words))] = random.choice(others)
    try:
        printed = to_scallop(check(parsed(" ".join(words)), crisp=False))
    except SourceError as error:
        assert str(error).startswith("a.scl:")
    else:
        assert parsed(printed).items or not printed


@pytest.mark.parametrize(
    "rule",
    [
        f"rel r({'-' * 195}x) = n(x)",
        f"rel r({'$abs(' * 195}x{')' * 195}) = n(x), n(y), y < x",
        f"rel r(x) = n(x), {'exists(x: n(x), ' * 97}n(1){')' * 97}",
        f"rel r(x) = {'n(x) and (n(2) or ' * 97}n(1){')' * 97}",
        f"type E = Z() | S(E) const T = {'S(' * 195}Z(){')' * 195}",
    ],
    ids=["signs", "calls", "aggregates", "formulas", "terms"],
)
def test_the_deepest_rules_work_and_leave_the_interpreter_as_it_was(rule):
    before = sys.getrecursionlimit(), gc.isenabled()
    source = Source("a.scl", f"rel n = {{1, 2}}\n{rule}\n")
    checked = check(parse_scallop(source), crisp=False)
    assert evaluate(checked)["n"] == [(1,), (2,)]
    assert parsed(to_scallop(checked)).items
    assert format_source(source) == source.text
    assert (sys.getrecursionlimit(), gc.isenabled()) == before
