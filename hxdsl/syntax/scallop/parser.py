"""Scallop text to its tree."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from hxdsl import limits
from hxdsl.errors import Diagnostic, Source, SourceError
from hxdsl.syntax.driver import Driver, UnexpectedTokenError
from hxdsl.syntax.headroom import headroom
from hxdsl.syntax.lexer import END, UNCLOSED_COMMENT, Lexer, Token
from hxdsl.syntax.scallop import tree
from hxdsl.syntax.scallop.reductions import PRECEDENCE, Reductions
from hxdsl.syntax.scallop.tokens import ITEM_WORDS, RESERVED
from hxdsl.syntax.tables import tables_of

_MOST_MISTAKES = 50
_CONNECTIVES = ("and", "or", "implies", "/\\", "\\/", "=>")
_EXPECTED = {
    "RPAR": "`)`", "RBRACE": "`}`", "RSQB": "`]`", "THEN": "`then`", "ELSE": "`else`",
    "WILDCARD": "a value or an atom", "NAME": "a name", "STRING": "a string", "COLON": "`:`",
    "LPAR": "`(`", "EQUAL": "`=`", "DOTS": "`..`", "IS": "`is`",
}  # fmt: skip


def is_scallop(name: str) -> bool:
    """Whether a file of this name holds Scallop, and not a spec."""
    return name.lower().endswith(".scl")


@cache
def _front_end() -> tuple[Lexer, Driver]:
    return Lexer(tables_of("scallop")), Driver(tables_of("scallop"), Reductions())


@headroom
def parse_scallop(
    source: Source, start: int = 0, end: int | None = None, line: int | None = None
) -> tree.Program:
    """Parse `source.text[start:end]`, or raise SourceError with each item's first mistake.

    `line` is that of `start`. A caller that parses many slices saves counting it for each.
    """
    end = len(source.text) if end is None else end
    limits.SOURCE_BYTES.check(end - start, source.name)
    lexer, driver = _front_end()
    line = line or source.text.count("\n", 0, start) + 1
    deepest = limits.NESTING.value
    items: list[tree.Item] = []
    mistakes: list[Diagnostic] = []
    for tokens in _item_tokens(lexer.tokens(source, source.text, start, end, line)):
        try:
            item = _parse_item(driver, tokens)
            if len(tokens) > deepest and not isinstance(item, tree.FactSet):
                _check_depth(item, deepest)
            items.append(item)
        except SourceError as error:
            mistakes += error.diagnostics
            if len(mistakes) >= _MOST_MISTAKES:
                break
    if mistakes:
        raise SourceError(mistakes)
    return tree.Program(tuple(items))


def _item_tokens(tokens: Iterator[Token]) -> Iterator[list[Token]]:
    """Items are parsed one by one, so that a mistake in one does not hide those in the next."""
    item: list[Token] = []
    for token in tokens:
        if token.value in ITEM_WORDS and item and _ends_item(item[-1], token):
            yield item
            item = []
        item.append(token)
    if item:
        yield item


def _ends_item(last: Token, word: Token) -> bool:
    used_as_name = last.line == word.line and last.value in ("(", ",", "rel")
    return last.value != "extern" and not used_as_name


def _parse_item(driver: Driver, tokens: list[Token]) -> tree.Item:
    last = tokens[-1]
    tokens.append(last.end())
    try:
        item: tree.Item = driver.parse(tokens)[0]
    except UnexpectedTokenError as error:
        position = tokens.index(error.token)
        raise SourceError([_unexpected(driver, tokens[:position], tokens[position])]) from None
    if isinstance(item, tree.Rule | tree.AggregateRule) and last.line > item.span.line:
        return replace(item, last_line=last.line)
    return item


def _check_depth(item: tree.Node, deepest: int) -> None:
    level = [item]
    for _ in range(deepest):
        level = [child for node in level for child in tree.children(node)]
    if level:
        raise SourceError([Diagnostic(level[0].span, limits.NESTING.refusal, limits.NESTING.hint)])


def _unexpected(driver: Driver, before: list[Token], token: Token) -> Diagnostic:
    if token.type == UNCLOSED_COMMENT:
        return Diagnostic(replace(token.span, width=2), "this comment is never closed")
    if token.value == '"':
        return Diagnostic(token.span, "this string is never closed")
    found = f"unexpected `{token.value[:40]}`" if token.value else "this item ends too early"
    hint = _advice(before, token) or _expected(driver.accepted(before))
    return Diagnostic(token.span, found, hint)


def _advice(before: list[Token], token: Token) -> str | None:
    texts = ["", "", *(earlier.value for earlier in before[-2:])]
    if not before:
        return "an item starts with `rel`, `type`, `const`, `query` or `import`"
    if token.value == ".":
        return "a rule does not end with a full stop, and a float has digits on both sides"
    if token.value == "'":
        return "a char holds one character; write a string in double quotes"
    if texts[-1] == "_" and token.type == "NAME":
        return "a name starts with a letter"
    assigned = "=" in texts[-2:] and sum(t.value in ("=", ":-") for t in before) > 1
    if assigned and (texts[-1] == "=" or token.value in (*PRECEDENCE, ",", "and", "")):
        return "write `==` to compare or to bind; `=` is for aggregates"
    if token.value in (",", *_CONNECTIVES) and before[-1].value not in ("(", ",", *_CONNECTIVES):
        return "a comma cannot share a level with `and`, `or` or `implies`: add parentheses"
    if token.value in RESERVED and texts[-1] in ("(", ",", "rel", "type", "const"):
        return f"`{token.value}` is a reserved word"
    return None


def _expected(accepted: set[str]) -> str:
    if END in accepted:
        return "expected `,`, `and`, `or` or the next item, which starts with a word such as `rel`"
    return "expected " + next((text for k, text in _EXPECTED.items() if k in accepted), "more")
