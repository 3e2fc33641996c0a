"""The stored tables, our lexer and our driver against Lark itself."""

from pathlib import Path

import pytest
from lark import Lark, Tree

from hxdsl.errors import Source
from hxdsl.syntax import tables
from hxdsl.syntax.driver import Driver
from hxdsl.syntax.lexer import Lexer
from hxdsl.syntax.spec.parser import _Parser

ROOT = Path(__file__).parents[2]


def samples(name):
    if name == "hx":
        return [_Parser(Source.read(path)).text for path in ROOT.glob("specs/*.hx")]
    cases = ROOT.glob("tests/logic/cases/*.scl")
    return [path.read_text("utf-8") for path in cases if "reject" not in path.name]


class Plain:
    def __getattr__(self, rule):
        return lambda *parts: Tree(rule, list(parts))


def shape(node):
    if isinstance(node, Tree):
        return node.data, [shape(child) for child in node.children]
    return node and (node.type, node.value, node.line, node.column)


@pytest.mark.parametrize("name", tables.GRAMMARS)
def test_the_stored_tables_are_those_of_the_grammar(name):
    fresh = tables.as_stored(tables.generate(tables.grammar_text(name)))
    is_fresh = tables.stored_path(name).read_text("utf-8") == fresh
    assert is_fresh, "run `python -m hxdsl.syntax.tables`"


@pytest.mark.parametrize("name", tables.GRAMMARS)
def test_the_grammar_has_no_conflict_and_we_build_the_tree_that_lark_does(name):
    lark = Lark(tables.grammar_text(name), parser="lalr", lexer="basic", strict=True)
    lexer, driver = Lexer(tables.tables_of(name)), Driver(tables.tables_of(name), Plain())
    for text in samples(name):
        tokens = list(lexer.tokens(Source("", text), text, 0, len(text), 1))
        assert shape(driver.parse([*tokens, tokens[-1].end()])) == shape(lark.parse(text))


def test_an_edited_grammar_counts_at_once(monkeypatch):
    edited = tables.grammar_text("hx").replace('"assume"', '"suppose"')
    monkeypatch.setattr(tables, "grammar_text", lambda _: edited)
    assert tables.tables_of.__wrapped__("hx")["words"]["suppose"] == "ASSUME"
