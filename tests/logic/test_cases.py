"""Each `cases/NAME.json` is what Scallop 0.2.5 gave for `NAME.scl`."""

import json
from pathlib import Path
from random import Random

import pytest

from hxdsl.errors import Source, SourceError
from hxdsl.logic.checker import check
from hxdsl.logic.grounder import evaluate, ground
from hxdsl.logic.printer import to_scallop
from hxdsl.logic.results import as_json_text
from hxdsl.syntax.scallop.parser import parse_scallop
from tests.logic.optional_facts import assert_grounding_agrees_with_running

CASES = sorted(Path(__file__).with_name("cases").glob("*.scl"))
REJECTED = {
    "reject_arity": "`pair` has 2 columns, not 1",
    "reject_duplicate_type": "the relation `slot` is declared twice",
    "reject_mixed_integer_types": "`y` is `i32`, but `usize` is expected",
    "reject_negative_unsigned": "this is a signed number, but `u32` is expected",
    "reject_recursive_aggregate": "`size` depends on itself through `count`",
    "reject_syntax_unclosed_set": "this item ends too early",
    "reject_unbound_by_comparison": "`x` is never given a value",
    "reject_unbound_head": "`food` is never given a value",
    "reject_unknown_function": "unknown function `$triple`",
    "reject_unknown_query": "unknown relation `elsewhere`",
    "reject_unstratified_negation": "`wins` depends on itself through negation",
    "reject_wildcard_in_head": "`_` stands only as an argument of an atom in a body",
}


def checked(source):
    return check(parse_scallop(source), crisp=False)


@pytest.mark.parametrize("case", [c for c in CASES if c.stem not in REJECTED], ids=lambda c: c.stem)
def test_relations_are_those_of_scallop(case):
    expected = json.loads(case.with_suffix(".json").read_text(encoding="utf-8"))
    original = checked(Source.read(case))
    for program in (original, checked(Source("rules.scl", to_scallop(original)))):
        assert json.loads(as_json_text(evaluate(program), program.types)) == expected
    relations = ground(original, (), ()).relations
    assert {name: list(relations[name].facts) for name in original.shown} == evaluate(original)


@pytest.mark.parametrize("case", [c for c in CASES if c.stem not in REJECTED], ids=lambda c: c.stem)
def test_with_optional_facts_the_circuit_gives_what_each_run_does(case):
    assert_grounding_agrees_with_running(checked(Source.read(case)), Random(0).sample)


@pytest.mark.parametrize("case", [c for c in CASES if c.stem in REJECTED], ids=lambda c: c.stem)
def test_what_scallop_rejects_is_rejected(case):
    assert "error" in json.loads(case.with_suffix(".json").read_text(encoding="utf-8"))
    with pytest.raises(SourceError) as raised:
        checked(Source.read(case))
    assert [mistake.message for mistake in raised.value.diagnostics] == [REJECTED[case.stem]]
