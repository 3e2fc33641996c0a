"""Runs the strata bottom-up, semi-naively where they are recursive."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from hxdsl import limits
from hxdsl.errors import Diagnostic, SourceError
from hxdsl.logic.checking.strata import Stratum
from hxdsl.logic.clauses import Aggregation, Clause, Definition, Facts, Match, Origin
from hxdsl.logic.grounding.aggregation import Aggregate
from hxdsl.logic.grounding.fixpoint import Solver, never_hold
from hxdsl.logic.grounding.ledger import Ledger, OverLimitError, Table, Values
from hxdsl.logic.grounding.planner import Stage, plan
from hxdsl.logic.grounding.steps import Stream, picker

_STEPS_TO_START = 8  # of each step of a plan, whatever its stream holds
_ROUNDS_BEFORE_CHECK = 128  # of whether a recursion goes on only under impossible labelings
_LONGEST_CHAIN = 100  # of generators, which each take a frame


class Engine:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._solver = Solver(ledger, ledger.wires)
        self._origin: Origin  # the rule at work, to name if a limit is passed
        self._plan = cache(lambda clause, first: plan(clause, ledger, first))
        self.groups: list[int] = []  # the fact of each group of an aggregate
        self.aggregations: list[Aggregation] = []

    def run(self, stratum: Stratum) -> None:
        ledger = self._ledger
        first = len(ledger.wires)
        try:
            for definition in stratum.definitions:
                if not _recursive_atoms(definition, stratum):
                    self._define(definition)
            if stratum.recursive:
                self._saturate(stratum)
                self._solver.solve(range(first, len(ledger.wires), 2))
            else:
                self._solver.solve_flat(range(first, len(ledger.wires), 2))
        except (OverLimitError, MemoryError) as error:
            limit = error.limit if isinstance(error, OverLimitError) else limits.GROUND_STEPS
            raise SourceError([self._refusal(limit, stratum.recursive)]) from None
        for name in stratum.relations:
            ledger.drop_impossible(ledger.tables[name])

    def _refusal(self, limit: limits.Limit, recursive: bool) -> Diagnostic:
        message = f"the rule for `{self._origin.relation}` takes {limit.refusal}"
        advice = "it may grow without end: bound it, as in `n < 100`" if recursive else "split it"
        return Diagnostic(self._origin.span, message, f"{advice}, or {limit.hint}")

    def _define(self, definition: Definition) -> None:
        self._origin = definition.origin
        if isinstance(definition, Facts):
            table = self._ledger.tables[definition.relation]
            self._ledger.derive(table, definition.origin, definition.rows, tuple, picker(()))
        elif isinstance(definition, Aggregation):
            self.aggregations.append(definition)
            self.groups += Aggregate(definition, self._ledger).run()
        else:
            self._apply(definition, plan(definition, self._ledger), [()], is_final=True)

    def _apply(
        self, clause: Clause, stages: list[Stage], bindings: list[Values], is_final: bool
    ) -> None:
        """`is_final` says that every premise has its wire, so that each stage can be pruned."""
        ledger = self._ledger
        for stage in stages:
            ledger.budget.spend(
                stage.weight * len(bindings) + _STEPS_TO_START * (2 + len(stage.steps))
            )
            stream: Stream = bindings
            for number, step in enumerate(stage.steps, 1):
                stream = step(stream) if number % _LONGEST_CHAIN else list(step(stream))
            is_last = stage is stages[-1]
            table = ledger.tables[clause.relation] if is_last else Table()
            ledger.derive(table, clause.origin, stream, stage.row_of, stage.premises_of)
            if is_final and not is_last:
                self._solver.solve_flat(table.facts.values())
                ledger.drop_impossible(table)
            if not (bindings := table.entries):
                return

    def _saturate(self, stratum: Stratum) -> None:
        """Each new fact is joined, in each place that it fits, with all facts found so far."""
        readers = defaultdict(list)
        for clause in stratum.definitions:
            for atom in _recursive_atoms(clause, stratum):
                assert isinstance(clause, Clause)
                readers[atom.relation].append((clause, atom))
        done = dict.fromkeys(readers, 0)
        changed: Iterable[str] = list(readers)
        rounds, next_check = 0, _ROUNDS_BEFORE_CHECK
        while changed:
            touched: dict[str, None] = {}
            for name in changed:
                entries = self._ledger.tables[name].entries
                new, done[name] = entries[done[name] :], len(entries)
                for clause, atom in readers[name] if new else ():
                    self._origin = clause.origin
                    self._apply(clause, self._plan(clause, atom), new, is_final=False)
                    touched[clause.relation] = None
            changed, rounds = touched, rounds + 1
            if rounds == next_check:
                tables, next_check = self._ledger.tables, 4 * rounds
                newest = [e[-1] for name in changed for e in tables[name].entries[done[name] :]]
                if never_hold(self._ledger, newest):
                    return


def _recursive_atoms(definition: Definition, stratum: Stratum) -> list[Match]:
    if not (stratum.recursive and isinstance(definition, Clause)):
        return []
    return [p for p in definition.body if isinstance(p, Match) and p.relation in stratum.relations]
