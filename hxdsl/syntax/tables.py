"""A grammar in `grammar/` as the tables that `lexer.py` and `driver.py` run.

Lark takes half a second to make them, so they are stored beside the grammars. After an edit to
one, `python -m hxdsl.syntax.tables` stores them again; until then they are made at each start.
"""

import json
from collections import defaultdict
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypedDict
from zlib import crc32

GRAMMARS = ("hx", "scallop")
_FOLDER = Path(import_module("hxdsl.grammar").__path__[0])


class Rule(TypedDict):
    name: str
    length: int
    method: str | None  # that builds its node; None if its parts go to the rule that uses it
    parts: list[tuple[int | None, bool]]  # a position or a gap, and whether it is such a list
    passes_one: bool  # its one part stands for it


class State(TypedDict):
    shifts: dict[str, int]  # the next state, after a terminal or a finished rule
    reductions: list[tuple[int, str]]  # a rule, and the terminals before which it ends


class Tables(TypedDict):
    checksum: int  # of the grammar
    words: dict[str, str]  # the terminal of each fixed text, longest first
    patterns: dict[str, str]  # of the other terminals, in the order to try them
    end: int  # the state that accepts; parsing starts in 0
    rules: list[Rule]
    states: list[State]


def grammar_text(name: str) -> str:
    return (_FOLDER / f"{name}.lark").read_text(encoding="utf-8")


def stored_path(name: str) -> Path:
    return _FOLDER / f"{name}.tables.json"


@cache
def tables_of(name: str) -> Tables:
    text = grammar_text(name)
    stored: Tables = json.loads(stored_path(name).read_bytes())
    return stored if stored["checksum"] == crc32(text.encode()) else generate(text)


def generate(text: str) -> Tables:
    from lark import Lark

    parser = Lark(text, parser="lalr", lexer="basic")
    table = parser.parse_interactive().parser_state.parse_conf
    ranked = sorted(parser.terminals, key=lambda t: (-t.priority, -len(t.pattern.value), t.name))
    order = _in_order(table)
    numbers = {rule: number for number, rule in enumerate(parser.rules)}
    return Tables(
        checksum=crc32(text.encode()),
        words={t.pattern.value: t.name for t in ranked if t.pattern.type == "str"},
        patterns={t.name: t.pattern.value for t in ranked if t.pattern.type == "re"},
        end=order[table.end_state],
        rules=list(map(_rule, parser.rules)),
        states=[_state(table.states[state], order, numbers) for state in order],
    )


def _in_order(table: Any) -> dict[int, int]:
    """Lark's numbers for the states change from run to run. These do not."""
    found = [table.start_state]
    for state in found:
        for _, (_, target) in sorted(table.states[state].items()):
            if isinstance(target, int) and target not in found:
                found.append(target)
    return {state: number for number, state in enumerate(found)}


def _state(actions: dict[str, Any], order: dict[int, int], numbers: dict[Any, int]) -> State:
    shifts, before = {}, defaultdict(list)
    for symbol, (_, target) in sorted(actions.items()):
        if isinstance(target, int):
            shifts[str(symbol)] = order[target]
        else:
            before[numbers[target]].append(symbol)
    return State(shifts=shifts, reductions=[(rule, " ".join(before[rule])) for rule in before])


def _rule(rule: Any) -> Rule:
    """Shaped as Lark shapes its trees: see "Tree Construction" in its reference."""
    options, name = rule.options, str(rule.origin.name)
    parts: list[tuple[int | None, bool]] = []
    symbols = enumerate(rule.expansion)
    for is_gap in options.empty_indices or [False] * len(rule.expansion):
        position, symbol = (None, None) if is_gap else next(symbols)
        if symbol is None or not symbol.is_term:
            parts.append((position, symbol is not None and symbol.name.startswith("_")))
        elif options.keep_all_tokens or not symbol.filter_out:
            parts.append((position, False))
    return Rule(
        name=name,
        length=len(rule.expansion),
        method=None if name.startswith("_") else str(rule.alias or name),
        parts=parts,
        passes_one=options.expand1 and not rule.alias and len(parts) == 1 and not parts[0][1],
    )


def as_stored(tables: Tables) -> str:
    return json.dumps(tables, separators=(",", ":")).replace("},{", "},\n{") + "\n"


if __name__ == "__main__":
    for each in GRAMMARS:
        stored_path(each).write_text(as_stored(generate(grammar_text(each))), encoding="utf-8")
