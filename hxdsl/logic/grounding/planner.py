"""Orders the literals of a clause, and cuts it into stages wherever bindings can merge."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf
from operator import itemgetter
from typing import NamedTuple

from hxdsl.logic.binding import assignment, is_known
from hxdsl.logic.checking.inference import Slot
from hxdsl.logic.clauses import (
    Apply,
    Argument,
    Clause,
    Const,
    Generate,
    Match,
    Term,
    equation,
    variables_in,
)
from hxdsl.logic.grounding import projection, steps
from hxdsl.logic.grounding.ledger import Index, Ledger, Table
from hxdsl.logic.grounding.steps import Getter, Step, evaluator, picker

_STEPS_TO_WEIGH = 15  # a literal, each time that the next one is chosen


class Probe(NamedTuple):
    """An equation of which one side is known."""

    equation: Apply
    known: Term
    unknown: Term


@dataclass(frozen=True, slots=True)
class Stage:
    """The rows of the last stage are the head's. Those of another are the next one's bindings."""

    steps: list[Step]
    weight: int  # of each binding that it starts from
    row_of: Getter
    premises_of: Getter


def plan(clause: Clause, ledger: Ledger, first: Match | None = None) -> list[Stage]:
    """The first stage starts from entries of `first`, or else from one empty binding."""
    return _Planner(clause, ledger).plan(first)


def _size(term: Term) -> int:
    return 1 + sum(map(_size, term.operands)) if isinstance(term, Apply) else 0


def _computed_keys(atom: Match, probes: Iterable[Probe]) -> list[Probe]:
    """Those whose other side the atom's row determines, so that an index can answer them."""
    return [probe for probe in probes if is_known(probe.unknown, atom.variables)]


class _Planner:
    def __init__(self, clause: Clause, ledger: Ledger) -> None:
        self._ledger = ledger
        self._span = clause.origin.span
        self._head = clause.head
        self._pending = list(clause.body)
        self._places: dict[object, int] = {literal: at for at, literal in enumerate(clause.body)}
        conditions = [literal for literal in clause.body if isinstance(literal, Apply)]
        self._ranks = projection.evaluation_order([*conditions, *clause.head])
        self._names = (f"#plan{number}" for number in count())
        self._stages: list[Stage] = []
        self._begin([])

    def _begin(self, variables: list[str]) -> None:
        self._positions = {name: position for position, name in enumerate(variables)}
        self._width = len(variables)
        self._varying = set(variables)  # those in which two bindings of this stage can differ
        self._premises: list[tuple[int, int]] = []  # the place in the rule, and in the binding
        self._steps: list[Step] = []
        self._start = self._payer = steps.Source(self._ledger.budget, 1)

    def plan(self, first: Match | None) -> list[Stage]:
        if first:
            self._pending.remove(first)
            self._take_columns(first.arguments, set())
            self._take_premise(first)
        self._run_ready()
        while self._pending:
            self._ledger.budget.spend(_STEPS_TO_WEIGH * len(self._pending))
            self._merge_if_useful()
            for literal in self._next_literals():
                if isinstance(literal, Match):
                    self._join(literal)
                else:
                    self._produce(literal)
            self._run_ready()
        self._finish([self._position(term) for term in self._head])
        return self._stages

    def _finish(self, positions: list[int]) -> None:
        premises_of = picker([position for _, position in sorted(self._premises)])
        self._stages.append(Stage(self._steps, self._start.weight, picker(positions), premises_of))

    def _add(self, step: Step, weight: int) -> None:
        self._steps.append(step)
        self._payer.weight += weight + self._width // 16

    def _grow(self) -> int:
        self._width += 1
        return self._width - 1

    def _take_premise(self, atom: Match | None = None) -> None:
        """Without an atom, it is the fact that stands for the earlier stages."""
        self._premises.append((self._places.get(atom, -1), self._grow()))

    def _position(self, term: Term) -> int:
        """Where the binding holds the term's value, once a step has computed it."""
        if isinstance(term, str):
            return self._positions[term]
        self._add(
            steps.extend(evaluator(term, self._positions, self._ledger.budget)), 1 + _size(term)
        )
        return self._grow()

    def _run_ready(self) -> None:
        """Everything that cannot multiply the bindings: tests first, then one assignment."""
        bound = self._positions.keys()
        while True:
            waiting = []
            for literal in self._pending:
                if not (literal.variables <= bound and self._test(literal)):
                    waiting.append(literal)
            self._pending = waiting
            for literal in waiting:
                if isinstance(literal, Apply) and (found := assignment(literal, bound)):
                    self._positions[found[0]] = self._position(found[1])
                    waiting.remove(literal)
                    break
            else:
                return

    def _test(self, literal: Apply | Match | Generate) -> bool:
        if isinstance(literal, Apply):
            condition = evaluator(literal, self._positions, self._ledger.budget)
            self._add(steps.keep(condition), _size(literal))
        elif isinstance(literal, Match) and literal.negated:
            table, row_of = self._ledger.tables[literal.relation], self._row_getter(literal)
            self._add(steps.absent(table, row_of, self._ledger), 1)
            self._take_premise(literal)
        elif (
            isinstance(literal, Generate) and literal.predicate == "range" and literal.arguments[0]
        ):
            low, high, member = map(self._position, (*literal.given, literal.arguments[0]))
            self._add(
                steps.keep(lambda binding: binding[low] <= binding[member] < binding[high]), 1
            )
        else:
            return False
        return True

    def _row_getter(self, atom: Match) -> Getter:
        return picker([self._position(argument) for argument in atom.arguments if argument])

    def _next_literals(self) -> Sequence[Match | Generate]:
        """Every atom that only needs a lookup, or else the cheapest way to bind more."""
        bound = self._positions.keys()
        atoms = [p for p in self._pending if isinstance(p, Match) and not p.negated]
        chosen: Sequence[Match | Generate] = [
            atom for atom in atoms if atom.variables <= bound and None not in atom.arguments
        ]
        if not chosen:
            generators = [
                p
                for p in self._pending
                if isinstance(p, Generate) and variables_in(p.given) <= bound
            ]
            matched = {name for atom in atoms for name in atom.variables}
            probes = list(self._probes())
            candidates: list[Match | Generate] = [*atoms, *generators]
            chosen = [min(candidates, key=lambda p: self._cost(p, matched, probes))]
        taken = set(chosen)
        self._pending = [literal for literal in self._pending if literal not in taken]
        return chosen

    def _cost(
        self, literal: Match | Generate, matched: set[str], probes: list[Probe]
    ) -> tuple[int, float, int]:
        """Joins come before products. Expressions break ties, so that partial results merge."""
        new = [name for name in literal.variables if name not in self._positions]
        rank = min([self._ranks.get(name, inf) for name in new], default=-1)
        if isinstance(literal, Generate):
            # A range only has to test a variable that an atom can bind.
            return 3 if literal.predicate == "range" and matched.intersection(new) else 1, rank, 0
        is_linked = len(new) < max(1, len(literal.variables)) or _computed_keys(literal, probes)
        constants = sum([isinstance(argument, Const) for argument in literal.arguments])
        size = len(self._ledger.tables[literal.relation].entries) >> 3 * constants
        return 0 if is_linked else 2, rank, size

    def _probes(self) -> Iterator[Probe]:
        for literal in self._pending:
            if isinstance(literal, Apply) and literal.operator == "==":
                for known, unknown in (literal.operands, literal.operands[::-1]):
                    if is_known(known, self._positions.keys()):
                        yield Probe(literal, known, unknown)

    def _join(self, atom: Match) -> None:
        table, bound = self._ledger.tables[atom.relation], self._positions.keys()
        keys = {
            column: argument
            for column, argument in enumerate(atom.arguments)
            if argument is not None and is_known(argument, bound)
        }
        if len(keys) == len(atom.arguments):
            self._add(steps.present(table, self._row_getter(atom)), 1)
        else:
            computed = _computed_keys(atom, self._probes())
            for key in computed:
                self._pending.remove(key.equation)
            probe = [
                self._position(term) for term in (*keys.values(), *(c.known for c in computed))
            ]
            index = self._index(table, atom, list(keys), [key.unknown for key in computed])
            key_of = itemgetter(*probe) if probe else picker(())
            self._multiply(steps.Join(self._ledger.budget, 1, table, index, key_of))
            self._take_columns(atom.arguments, set(keys))
        self._take_premise(atom)

    def _index(
        self, table: Table, atom: Match, columns: list[int], terms: list[Term]
    ) -> Index | None:
        if not terms:
            if columns and tuple(columns) not in table.indexes:
                table.indexes[tuple(columns)] = Index(itemgetter(*columns))
            return table.indexes.get(tuple(columns))
        own = {name: at for at, name in enumerate(atom.arguments) if isinstance(name, str)}
        parts: list[Getter] = [itemgetter(column) for column in columns]
        parts += [evaluator(term, own, self._ledger.budget) for term in terms]
        return Index(
            parts[0] if len(parts) == 1 else lambda row: tuple([part(row) for part in parts])
        )

    def _produce(self, literal: Generate) -> None:
        given_of = picker([self._position(term) for term in literal.given])
        self._multiply(steps.Produce(self._ledger.budget, 2, literal.rows, given_of))
        self._take_columns(literal.arguments, set())

    def _multiply(self, step: steps.Join | steps.Produce) -> None:
        self._add(step, 1)
        self._payer = step

    def _take_columns(self, arguments: tuple[Argument, ...], matched: set[int]) -> None:
        """Name the columns that the last step appended. A known one must equal its column."""
        for column, argument in enumerate(arguments):
            position = self._grow()
            if column in matched:
                continue
            is_new = isinstance(argument, str) and argument not in self._positions
            name = str(argument) if is_new else next(self._names)
            self._positions[name] = position
            if is_new or argument is None:
                self._varying.add(name)
            else:
                self._pending.append(equation(name, argument, Slot(), self._span))

    def _merge_if_useful(self) -> None:
        """End the stage if the rest of the rule cannot tell some bindings apart."""
        names: dict[Term, str] = {}

        def name(term: Term) -> str:
            return names.setdefault(term, term if isinstance(term, str) else next(self._names))

        if not self._varying:
            return
        bound = self._positions.keys()
        head = tuple(projection.replace_known(term, bound, name) for term in self._head)
        pending = [projection.with_known_replaced(p, bound, name) for p in self._pending]
        if self._varying <= projection.recoverable(names):
            return
        self._finish([self._position(term) for term in names])
        self._head, self._pending = head, pending
        self._begin(list(names.values()))
        self._take_premise()
