"""Packs the ground rules of a finished ledger into a Trace."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import accumulate, chain
from pathlib import Path
from textwrap import dedent

import numpy as np

from hxdsl.arrays import Ints32
from hxdsl.circuit.circuit import FALSE
from hxdsl.circuit.program import value_text
from hxdsl.circuit.trace import Role, RuleText, Trace
from hxdsl.logic.checker import CheckedProgram
from hxdsl.logic.clauses import Aggregation, Origin, demand_of, steps_of
from hxdsl.logic.grounding.engine import Engine
from hxdsl.logic.grounding.ledger import ALWAYS, Ledger
from hxdsl.logic.grounding.stand_ins import StandIns
from hxdsl.logic.library.scalars import printed, shortest
from hxdsl.syntax.scallop.text import literal_text

_LONGEST_RULE = 600  # characters


def _array(values: Iterable[int]) -> Ints32:
    return np.fromiter(values, np.int32)


def _rule_texts(origins: Iterable[Origin]) -> Iterator[RuleText]:
    lines_of = cache(lambda source: source.text.split("\n"))
    for origin in origins:
        source, first = origin.span.source, origin.span.line
        lines = lines_of(source)[first - 1 : max(first, origin.last_line)]
        text = dedent("\n".join(line[: 2 * _LONGEST_RULE] for line in lines)).strip()
        clipped = text if len(text) <= _LONGEST_RULE else text[:_LONGEST_RULE] + " …"
        yield RuleText(Path(source.name).name, first, clipped)


def _captions(aggregation: Aggregation, ledger: Ledger, stand_ins: StandIns) -> Iterator[str]:
    width, is_single = aggregation.group_width, aggregation.slot.type == "f32"
    for row in ledger.tables[aggregation.relation].facts:
        cells = (literal_text(shortest(v) if is_single and type(v) is float else v) for v in row)
        texts = stand_ins.shown(aggregation.relation, row, cells)
        group = f" for {', '.join(texts[:width])}" if width else ""
        sign = ">=" if row[-1] == aggregation.parameters.get("cap") else "="
        yield f"{aggregation.operator}{group} {sign} {', '.join(texts[width:])}"


def _with_intervals(
    ledger: Ledger, types: Mapping[str, tuple[str, ...]], stand_ins: StandIns
) -> Iterator[tuple[int, str]]:
    for name in filter(types.__contains__, stand_ins.relations):
        for row, fact in ledger.tables[name].facts.items():
            plain = map(value_text, printed(row, types[name]), types[name])
            cells = stand_ins.shown(name, row, plain)
            yield fact // 2, f"{name}({', '.join(cells)})"


def _as_written(ledger: Ledger, named: Iterable[str]) -> Ints32:
    """Each premise as a reader expects it: one step of a transitive relation as its own row."""
    premises = np.arange(len(ledger.wires), dtype=np.int32)
    for name in named:
        for row, step in ledger.tables[steps_of(name)].facts.items():
            premises[step] = ledger.tables[name].facts[row]
    return premises


def pack(
    ledger: Ledger,
    engine: Engine,
    named: dict[str, list[int]],
    checked: CheckedProgram,
    stand_ins: StandIns,
) -> Trace:
    """`named` holds the facts of each relation that the user named, in the order of its rows."""
    wires = ledger.wires
    roles = np.full(len(wires) // 2, Role.HELPER, np.int32)

    def mark(role: Role, relations: Iterable[str]) -> None:
        facts = chain.from_iterable(ledger.tables[name].facts.values() for name in relations)
        roles[_array(facts) // 2] = role

    mark(Role.NAMED, named)
    mark(Role.INPUT, checked.inputs)
    mark(Role.DEMAND, map(demand_of, named))
    mark(Role.RESULT, (aggregation.relation for aggregation in engine.aggregations))
    roles[_array(engine.groups) // 2] = Role.GROUP

    rules = [
        ledger.rules.get(fact, ()) if wires[fact] != FALSE else ()
        for fact in range(0, len(wires), 2)
    ]
    bodies = list(chain.from_iterable(rules))
    numbers = {origin: number for number, origin in enumerate(dict.fromkeys(o for o, _ in bodies))}
    premises = _as_written(ledger, named)[_array(chain.from_iterable(p for _, p in bodies))]
    real = premises != ALWAYS
    starts = _array(accumulate((len(premises) for _, premises in bodies), initial=0))
    return Trace(
        rules=list(_rule_texts(numbers)),
        numbers={name: _array(facts) // 2 for name, facts in named.items()},
        captions=[text for a in engine.aggregations for text in _captions(a, ledger, stand_ins)],
        texts=dict(sorted(_with_intervals(ledger, checked.types, stand_ins))),
        wires=_array(wires[::2]),
        roles=roles,
        body_starts=_array(accumulate(map(len, rules), initial=0)),
        body_rules=_array(numbers[origin] for origin, _ in bodies),
        premise_starts=np.concatenate(([0], np.cumsum(real)), dtype=np.int32)[starts],
        premises=premises[real],
    )
