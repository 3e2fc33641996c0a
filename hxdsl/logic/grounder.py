"""Grounds a checked program to one circuit over the labels of its inputs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from hxdsl.circuit.builder import Builder
from hxdsl.circuit.program import GroundProgram, InputFact, Relation
from hxdsl.errors import Diagnostic, SourceError
from hxdsl.logic.checker import CheckedProgram
from hxdsl.logic.grounding.engine import Engine
from hxdsl.logic.grounding.ledger import Ledger, Values
from hxdsl.logic.grounding.stand_ins import Intervals, StandIns
from hxdsl.logic.grounding.tracing import pack
from hxdsl.logic.library import scalars
from hxdsl.syntax.headroom import headroom
from hxdsl.values import Row


@headroom
def ground(
    checked: CheckedProgram,
    sizes: Sequence[int],
    facts: Iterable[InputFact],
    intervals: Intervals | None = None,
) -> GroundProgram:
    """`sizes` has the number of labels of each variable. Raises SourceError past a limit."""
    ledger = Ledger(Builder(sizes), traced=True)
    _enter_inputs(ledger, checked, facts)
    engine = _run(ledger, checked)
    relations, named = {}, {}
    for name, types in checked.types.items():
        table = ledger.tables[name].facts
        rows = sorted(table)
        named[name] = [table[row] for row in rows]
        wires = map(ledger.wires.__getitem__, named[name])
        relations[name] = Relation(types, dict(zip(_printed(rows, types), wires, strict=True)))
    trace = pack(ledger, engine, named, checked, StandIns(checked, intervals or {}))
    return GroundProgram(ledger.builder.finish(), relations, checked.inputs, trace)


@headroom
def evaluate(checked: CheckedProgram) -> dict[str, list[Row]]:
    """The sorted rows of the shown relations of a program without inputs."""
    ledger = Ledger(Builder(()), traced=False)
    _run(ledger, checked)
    return {
        name: _printed(sorted(ledger.tables[name].facts), checked.types[name])
        for name in checked.shown
    }


def _run(ledger: Ledger, checked: CheckedProgram) -> Engine:
    engine = Engine(ledger)
    for stratum in checked.strata:
        engine.run(stratum)
    return engine


def _enter_inputs(ledger: Ledger, checked: CheckedProgram, facts: Iterable[InputFact]) -> None:
    leaves = defaultdict(list)
    for fact in facts:
        types = checked.types[fact.relation]
        try:
            row = tuple(map(scalars.fit, fact.row, types))
        except (ValueError, TypeError):
            message = f"the row {fact.row} does not fit `{fact.relation}({', '.join(types)})`"
            raise SourceError([Diagnostic(checked.spans[fact.relation], message)]) from None
        leaves[fact.relation, row].append(ledger.builder.leaf(fact.variable, fact.label))
    for (relation, row), wires in leaves.items():
        ledger.enter(ledger.tables[relation], row, ledger.state(ledger.builder.any_of(wires), []))


def _printed(rows: list[Values], types: tuple[str, ...]) -> list[Row]:
    return [scalars.printed(row, types) for row in rows] if "f32" in types else rows
