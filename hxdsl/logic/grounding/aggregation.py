"""Aggregates over rows that may or may not hold, by dynamic programming over their states."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

from hxdsl.circuit.circuit import FALSE, TRUE, Wire
from hxdsl.logic.clauses import Aggregation
from hxdsl.logic.grounding.ledger import FACT_STEPS, GATE_STEPS, Ledger, Values
from hxdsl.logic.library.aggregators import AGGREGATORS
from hxdsl.logic.library.scalars import FAILURES


class Member(NamedTuple):
    row: Values  # keys, then values
    wire: Wire
    fact: int


class Result(NamedTuple):
    row: Values
    wire: Wire
    witness: int | None = None  # the one member behind it


States: TypeAlias = dict[Any, Wire]  # at most one of them holds


class Aggregate:
    """Each public method is a `method` of `AGGREGATORS`, and gives the results of one group."""

    def __init__(self, definition: Aggregation, ledger: Ledger) -> None:
        self._definition = definition
        self._aggregator = AGGREGATORS[definition.operator]
        self._ledger = ledger
        self._all_of, self._any_of = ledger.builder.all_of, ledger.builder.any_of
        self._spend = ledger.budget.spend

    def run(self) -> Iterator[int]:
        """Fill the aggregate's table, and yield the fact of each group."""
        definition, ledger = self._definition, self._ledger
        table, origin = ledger.tables[definition.relation], definition.origin
        method: Callable[[list[Member]], Iterable[Result]] = getattr(self, self._aggregator.method)
        for key, members in self._groups().items():
            self._spend(8 * FACT_STEPS + 2 * FACT_STEPS * len(members))
            occupied = self._any_of([member.wire for member in members])
            group = ledger.state(occupied, [(origin, (member.fact,)) for member in members])
            # A group that no `where` lists exists only while it has rows.
            exists = occupied if key and definition.domain is None else TRUE
            for row, wire, witness in self._merged(method(members)):
                if (wire := self._all_of((wire, exists))) != FALSE:
                    premises = (group, witness) if witness else (group,)
                    ledger.enter(table, key + row, ledger.state(wire, [(origin, premises)]))
            yield group

    def _groups(self) -> dict[Values, list[Member]]:
        definition, tables = self._definition, self._ledger.tables
        width = definition.group_width
        groups: dict[Values, list[Member]] = defaultdict(list, {} if width else {(): []})
        for entry in sorted(tables[definition.source].entries):
            member = Member(entry[width:-1], self._ledger.wires[entry[-1]], entry[-1])
            groups[entry[:width]].append(member)
        if definition.domain is None:
            return groups
        return {entry[:width]: groups[entry[:width]] for entry in tables[definition.domain].entries}

    def _merged(self, results: Iterable[Result]) -> Iterator[Result]:
        by_row = defaultdict(list)
        for result in results:
            by_row[result.row].append(result)
        for row, (first, *others) in by_row.items():
            yield Result(row, self._any_of([r.wire for r in (first, *others)])) if others else first

    def _projected(self, member: Member, position: int = 0) -> Values:
        keys = self._definition.key_width
        parts = {"keys": member.row[:keys], "values": member.row[keys:], "usize": (position,)}
        return tuple(value for part in self._aggregator.results for value in parts[part])

    def every(self, members: list[Member]) -> Iterable[Result]:
        return [Result(*member) for member in members]

    def exists(self, members: list[Member]) -> Iterable[Result]:
        some = self._any_of([member.wire for member in members])
        return Result((False,), some ^ 1), Result((True,), some)

    def extreme(self, members: list[Member]) -> Iterable[Result]:
        ordered = self._by_value(members, descending=self._definition.operator.endswith("max"))
        results, none_better = [], TRUE
        for _, run in groupby(ordered, self._value):
            tied = list(run)
            self._spend(2 * GATE_STEPS * len(tied))
            for member in tied:
                wire = self._all_of((member.wire, none_better))
                results.append(Result(self._projected(member), wire, member.fact))
            none_better = self._all_of([none_better, *(member.wire ^ 1 for member in tied)])
            if none_better == FALSE:
                break
        if not self._definition.key_width:
            self._ledger.builder.declare_exclusive([result.wire for result in results])
        return results

    def _value(self, member: Member) -> Values:
        return member.row[self._definition.key_width :]

    def _by_value(self, members: list[Member], descending: bool) -> list[Member]:
        return sorted(members, key=self._value, reverse=descending)

    def position(self, members: list[Member]) -> Iterable[Result]:
        """The state is how many earlier members hold."""
        operator, parameters = self._definition.operator, self._definition.parameters
        if operator.endswith("sort"):
            members = self._by_value(
                members, not parameters.get("asc", not parameters.get("desc", True))
            )
        wanted = {"top": parameters.get(""), "unique": 1}.get(operator, len(members))
        states: States = {0: TRUE}
        for block in self._blocks(members):
            states = {count: wire for count, wire in states.items() if count < wanted}
            for count, before in states.items():
                for member in block:
                    wire = self._all_of((before, member.wire))
                    yield Result(self._projected(member, count), wire, member.fact)
            states = self._advance(states, block, lambda count, _: count + 1)

    def fold(self, members: list[Member]) -> Iterable[Result]:
        assert self._aggregator.fold is not None
        fold = self._aggregator.fold(self._definition.slot.type, self._definition.parameters)
        if fold.any_order:
            members = sorted(members, key=lambda m: self._ledger.builder.first_variable(m.wire))
        states: States = {fold.start: TRUE}
        for block in self._blocks(members):
            states = self._advance(states, block, fold.step)
        self._ledger.builder.declare_exclusive(list(states.values()))
        return [Result(row, wire) for state, wire in states.items() for row in fold.results(state)]

    def _blocks(self, members: list[Member]) -> Iterator[list[Member]]:
        """Runs of members of which at most one holds, such as the labels of one input."""
        builder = self._ledger.builder
        block: list[Member] = []
        labels: set[Wire] = set()  # of the block, while all of it is leaves of one variable
        for member in members:
            is_label = bool(block) and builder.are_siblings(block[0].wire, member.wire)
            if is_label and len(labels) == len(block) and member.wire not in labels:
                labels.add(member.wire)
            elif not block or not self._excludes_all(member, block):
                if block:
                    yield block
                block, labels = [], {member.wire}
            block.append(member)
        if block:
            yield block

    def _excludes_all(self, member: Member, block: list[Member]) -> bool:
        self._spend(2 * len(block))
        excludes = self._ledger.builder.excludes
        return member.wire != TRUE and all(excludes(other.wire, member.wire) for other in block)

    def _advance(
        self, states: States, block: list[Member], step: Callable[[Any, Values], Any]
    ) -> States:
        following = defaultdict(list)
        none = self._all_of([member.wire ^ 1 for member in block])
        for state, before in states.items():
            choices = defaultdict(list, {} if none == FALSE else {state: [none]})
            for member in block:
                try:
                    choices[step(state, member.row)].append(member.wire)
                except FAILURES:
                    continue
            is_certain = before == TRUE and none == FALSE
            self._spend(
                (1 if is_certain else GATE_STEPS) * (len(block) + len(choices)) + _length(state)
            )
            for after, wires in choices.items():
                following[after].append(self._all_of((before, self._any_of(wires))))
        merged = {state: self._any_of(wires) for state, wires in following.items()}
        return {state: wire for state, wire in merged.items() if wire != FALSE}


def _length(state: Any) -> int:
    """The steps that the text in a state costs."""
    if isinstance(state, tuple):
        return len(state) + sum(map(_length, state))
    return len(state) // 64 if isinstance(state, str) else 0
