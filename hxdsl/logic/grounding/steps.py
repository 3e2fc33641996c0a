"""The steps of a plan. Each maps a stream of bindings, which are flat tuples, to another."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeAlias

from hxdsl.circuit.circuit import TRUE
from hxdsl.logic.clauses import Apply, Const, Term
from hxdsl.logic.grounding.ledger import ALWAYS, Budget, Index, Ledger, Table, Values
from hxdsl.logic.library import scalars
from hxdsl.logic.library.functions import FUNCTIONS
from hxdsl.logic.library.hashing import entity
from hxdsl.logic.library.scalars import FAILURES, Function
from hxdsl.values import Row

Getter: TypeAlias = Callable[[Values], Any]
Stream: TypeAlias = Iterable[Values]
Step: TypeAlias = Callable[[Stream], Stream]

_CHARACTERS_A_STEP = 8
_HASH_STEPS = 100


def picker(positions: Sequence[int]) -> Getter:
    """Like `itemgetter`, but always a tuple."""
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


def _function(term: Apply, budget: Budget) -> Function:
    name, kinds = term.operator, tuple(slot.type for slot in term.operand_slots)
    if term.function:
        return _charged(term.function, budget, 10 * _HASH_STEPS)
    if name.startswith("new "):
        return _charged(lambda *values: entity(name[4:], values, kinds), budget, _HASH_STEPS)
    if name.startswith("$"):
        function = FUNCTIONS[name[1:]].make(kinds)
    elif name == "as":
        function = scalars.cast(kinds[0], term.slot.type) or str
    elif len(kinds) == 1:
        function = scalars.unary_operator(name, kinds[0])
    else:
        function = scalars.binary_operator(name, kinds[0])
    if name == "$hash" or ("String" in (term.slot.type, *kinds) and name not in ("==", "!=")):
        return _charged(function, budget, _HASH_STEPS if name == "$hash" else 8)
    return function


def _charged(function: Function, budget: Budget, steps: int) -> Function:
    """Strings cost by their length, or a short rule could fill the memory."""

    def apply(*values: Any) -> Any:
        length = sum([len(value) for value in values if type(value) is str])
        budget.spend(steps + length // _CHARACTERS_A_STEP)
        result = function(*values)
        if type(result) is str and len(result) > length:
            budget.spend(len(result) // _CHARACTERS_A_STEP)
        return result

    return apply


def evaluator(term: Term, positions: Mapping[str, int], budget: Budget) -> Getter:
    if isinstance(term, str):
        return itemgetter(positions[term])
    if isinstance(term, Const):
        value = term.value
        return lambda _: value
    operands = [evaluator(operand, positions, budget) for operand in term.operands]
    if term.operator == "if":
        condition, then, otherwise = operands
        return lambda binding: then(binding) if condition(binding) else otherwise(binding)
    function = _function(term, budget)
    match operands, term.operands:
        case [left, _], [_, Const(value=constant)]:
            return lambda binding: function(left(binding), constant)
        case [left, right], _:
            return lambda binding: function(left(binding), right(binding))
    return lambda binding: function(*[operand(binding) for operand in operands])


def keep(condition: Getter) -> Step:
    def step(stream: Stream) -> Iterator[Values]:
        for binding in stream:
            try:
                if condition(binding):
                    yield binding
            except FAILURES:
                continue

    return step


def extend(value: Getter) -> Step:
    def step(stream: Stream) -> Iterator[Values]:
        for binding in stream:
            try:
                yield binding + (value(binding),)  # noqa: RUF005 (twice as fast)
            except FAILURES:
                continue

    return step


def present(table: Table, row_of: Getter) -> Step:
    """Appends the fact of a row whose every column is known."""

    def step(stream: Stream) -> Iterator[Values]:
        find = table.facts.get
        for binding in stream:
            if fact := find(row_of(binding)):
                yield binding + (fact,)  # noqa: RUF005

    return step


def absent(table: Table, row_of: Getter, ledger: Ledger) -> Step:
    def step(stream: Stream) -> Iterator[Values]:
        find, wires = table.facts.get, ledger.wires
        for binding in stream:
            if (fact := find(row_of(binding))) is None:
                yield (*binding, ALWAYS)
            elif wires[fact] != TRUE:
                yield (*binding, fact + 1)

    return step


@dataclass(slots=True)
class Source:
    """A step that can give more bindings than it takes. It pays for the steps that follow it."""

    budget: Budget
    weight: int


@dataclass(slots=True)
class Join(Source):
    table: Table
    index: Index | None  # None takes every entry
    key_of: Callable[[Values], Hashable]

    def __call__(self, stream: Stream) -> Iterator[Values]:
        entries = self.table.entries
        whole: dict[Hashable, list[Values]] = {(): entries}
        find = (self.index.buckets(entries, self.budget) if self.index else whole).get
        key_of, spend, weight = self.key_of, self.budget.spend, self.weight
        for binding in stream:
            if bucket := find(key_of(binding)):
                spend(weight * len(bucket))
                for entry in bucket:
                    yield binding + entry


@dataclass(slots=True)
class Produce(Source):
    rows: Callable[..., Iterable[Row]]
    given_of: Getter

    def __call__(self, stream: Stream) -> Iterator[Values]:
        for binding in stream:
            given = self.given_of(binding)
            self.budget.spend(4 + len(str(given[0])) // _CHARACTERS_A_STEP)
            for row in self.rows(*given):
                self.budget.spend(self.weight)
                yield binding + row
