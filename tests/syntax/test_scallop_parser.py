from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Lark

from hxdsl.errors import HxError, Source, SourceError
from hxdsl.logic.checker import check
from hxdsl.logic.printer import to_scallop
from hxdsl.syntax import scallop_tree as tree
from hxdsl.syntax.scallop_parser import grammar_text, parse_scallop
from hxdsl.syntax.scallop_tokens import Lexer, quote

CASES = [p.read_text("utf-8") for p in sorted(Path(__file__).parents[1].glob("logic/cases/*.scl"))]


def parsed(text):
    return parse_scallop(Source("a.scl", text))


def test_the_grammar_has_no_conflict_and_our_lexer_agrees_with_larks():
    lark = Lark(grammar_text(), parser="lalr", lexer="basic", strict=True)
    text = "\n".join(CASES)
    ours = Lexer(lark.terminals).tokens(Source("", text), 0, len(text))
    assert [(t.value, t.line, t.column) for t in ours] == [
        (t.value, t.line, t.column) for t in lark.lex(text)
    ]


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
