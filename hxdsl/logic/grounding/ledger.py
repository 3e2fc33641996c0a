"""Every fact found so far, with the ground rules that derive it and the wire that says when.

A fact is an even number, and one more is its negation; either is a premise.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeAlias

from hxdsl import limits
from hxdsl.circuit.builder import Builder
from hxdsl.circuit.circuit import FALSE, TRUE, Wire
from hxdsl.logic.clauses import Origin
from hxdsl.logic.library.scalars import FAILURES

Values: TypeAlias = tuple[Any, ...]
Premises: TypeAlias = tuple[int, ...]
GroundRule: TypeAlias = tuple[Origin, Premises]

PENDING: Wire = -1
ALWAYS = 0  # the premise that stands in for the negation of a row that can never hold

# A step is about the time of one match in a join.
FACT_STEPS = 5
GATE_STEPS = 26


class OverLimitError(Exception):
    def __init__(self, limit: limits.Limit) -> None:
        self.limit = limit


class Budget:
    __slots__ = ("_left",)

    def __init__(self) -> None:
        self._left = limits.GROUND_STEPS.value

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise OverLimitError(limits.GROUND_STEPS)


class Index:
    """A table's entries by a key. It catches up when it is read."""

    def __init__(self, key: Callable[[Values], Hashable]) -> None:
        self._key = key
        self._buckets: defaultdict[Hashable, list[Values]] = defaultdict(list)
        self._seen = 0

    def buckets(self, entries: list[Values], budget: Budget) -> dict[Hashable, list[Values]]:
        if self._seen < len(entries):
            budget.spend(2 * (len(entries) - self._seen))
            key, buckets = self._key, self._buckets
            for entry in entries[self._seen :]:
                try:
                    buckets[key(entry)].append(entry)
                except FAILURES:
                    continue
            self._seen = len(entries)
        return self._buckets


class Table:
    __slots__ = ("entries", "facts", "indexes")

    def __init__(self) -> None:
        self.facts: dict[Values, int] = {}
        self.entries: list[Values] = []  # a row, then its fact
        self.indexes: dict[Hashable, Index] = {}


class Ledger:
    def __init__(self, builder: Builder, traced: bool) -> None:
        self.builder = builder
        self.budget = Budget()
        self.tables: defaultdict[str, Table] = defaultdict(Table)
        self.wires: list[Wire] = [TRUE, FALSE]  # by premise
        self.rules: dict[int, list[GroundRule]] = {}
        self.traced = traced  # whether certain facts keep a ground rule too
        self._room = 2 * limits.GROUND_FACTS.value

    def derive(
        self,
        table: Table,
        origin: Origin,
        bindings: Iterable[Values],
        row_of: Callable[[Values], Values],
        premises_of: Callable[[Values], Premises],
    ) -> None:
        """Add the row of each binding. Its wire stays PENDING unless every premise is certain."""
        facts, entries, wires, rules = table.facts, table.entries, self.wires, self.rules
        spend, traced = self.budget.spend, self.traced
        for binding in bindings:
            row = row_of(binding)
            fact = facts.get(row)
            if fact is None:
                fact = facts[row] = len(wires)
                if fact > self._room:
                    raise OverLimitError(limits.GROUND_FACTS)
                entries.append(row + (fact,))  # noqa: RUF005 (twice as fast)
                wires += (PENDING, PENDING)
                spend(FACT_STEPS + len(row) // 2)
            elif wires[fact] == TRUE:
                continue
            premises = premises_of(binding)
            for premise in premises:
                if wires[premise] != TRUE:
                    spend(GATE_STEPS + len(premises))
                    rules.setdefault(fact, []).append((origin, premises))
                    break
            else:
                wires[fact], wires[fact + 1] = TRUE, FALSE
                if traced:
                    spend(FACT_STEPS)
                    rules[fact] = [(origin, premises)]

    def state(self, wire: Wire, rules: list[GroundRule]) -> int:
        """A new fact, in no table yet, whose wire is known."""
        fact = len(self.wires)
        if fact > self._room:
            raise OverLimitError(limits.GROUND_FACTS)
        self.wires += (wire, wire ^ 1)
        if self.traced:
            self.rules[fact] = rules
        return fact

    def enter(self, table: Table, row: Values, fact: int) -> None:
        table.facts[row] = fact
        table.entries.append((*row, fact))

    def drop_impossible(self, table: Table) -> None:
        possible = [entry for entry in table.entries if self.wires[entry[-1]] != FALSE]
        if len(possible) < len(table.entries):
            table.entries, table.indexes = possible, {}
            table.facts = {entry[:-1]: entry[-1] for entry in possible}
