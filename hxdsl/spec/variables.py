"""The labels of each input's variables, and the fact that each label gives the rules."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from hxdsl.bundle.signature import Label, NoFact
from hxdsl.errors import SourceError
from hxdsl.limits import LABELS
from hxdsl.logic.checker import CheckedProgram
from hxdsl.logic.thresholds import comparisons
from hxdsl.spec.inputs import head_relation, heads
from hxdsl.spec.intervals import cut
from hxdsl.spec.mistakes import within
from hxdsl.spec.model import Columns, InputSpec, Real
from hxdsl.syntax.scallop.tree import Constant, walk
from hxdsl.values import Value


@dataclass(frozen=True, slots=True)
class Alternative:
    label: Label
    relation: str | None = None  # None gives no fact
    value: Value = 0


Alternatives = tuple[Alternative, ...]


def head_alternatives(spec: InputSpec, checked: CheckedProgram) -> dict[str | None, Alternatives]:
    """By head, for each of the inputs that one statement declares."""
    absent = (Alternative(NoFact.ABSENT),) if spec.up_to else ()
    if isinstance(spec.kind, Real):
        intervals = _intervals(checked, spec.name, spec.kind.low, spec.kind.high)
        return {None: (*intervals, Alternative(NoFact.MISSING), *absent)}
    listed = {}
    for head in heads(spec):
        relation = head_relation(spec, head)
        given = (Alternative(label, relation, label) for label in head.labels)
        listed[head.name] = (*given, *absent)
    return listed


def column_alternatives(spec: InputSpec, checked: CheckedProgram) -> dict[str, Alternatives]:
    """A bundle is shared, so a column keeps rare symbols only if the rules need them."""
    assert isinstance(spec.kind, Columns)
    table = spec.kind.table
    used = {*checked.needed, *(name for name, by in checked.uses.readers.items() if by)}
    read = {n: r for n, r in spec.kind.relations.items() if used & {r.numbers, r.symbols}}
    tested = {name: _tested(checked, relations.symbols) for name, relations in read.items()}
    # Symbols that are joined or passed on count one by one, and may come from any such column.
    passed_on = [table.column(name) for name in read if tested[name] is None]
    every = {symbol for column in passed_on for symbol in column.symbols}
    every |= _strings(checked) if passed_on else set()
    found: dict[str, Alternatives]
    found = dict.fromkeys(spec.kind.relations, (Alternative(NoFact.OTHER),))
    for name, relations in read.items():
        compared, numbers = tested[name], relations.numbers
        symbols = every if compared is None else {*table.column(name).common_symbols(), *compared}
        within(LABELS, len(symbols), spec.span)
        # One stand-in cannot serve for every unseen symbol once the rules do more than test it.
        other = Alternative(NoFact.OTHER, relations.symbols, _unlike(symbols, name))
        found[name] = (
            *(_intervals(checked, numbers, -math.inf, math.inf) if numbers else ()),
            *(Alternative(symbol, relations.symbols, symbol) for symbol in sorted(symbols)),
            *(() if compared is None else (other,)),
        )
    return found


def _intervals(
    checked: CheckedProgram, relation: str, low: float, high: float
) -> Iterator[Alternative]:
    types = checked.types[relation]
    compared = [(op, float(c)) for op, c in comparisons(checked, relation, len(types) - 1)]
    for interval, member in cut(low, high, compared, single=types[-1] == "f32").items():
        yield Alternative(interval, relation, member)


def _tested(checked: CheckedProgram, relation: str) -> set[str] | None:
    """The symbols that the rules compare a column with, unless they do more with it."""
    if relation in checked.needed:
        return None
    try:
        return {str(symbol) for _, symbol in comparisons(checked, relation, 0)}
    except SourceError:
        return None


def _strings(checked: CheckedProgram) -> set[str]:
    constants = (
        node for item in checked.items for node in walk(item) if isinstance(node, Constant)
    )
    return {constant.value for constant in constants if isinstance(constant.value, str)}


def _unlike(symbols: set[str], column: str) -> str:
    """A symbol to stand for all that are not listed, so that `job != "x"` holds for them."""
    symbol = f"any other {column}"
    while symbol in symbols:
        symbol += "?"
    return symbol
