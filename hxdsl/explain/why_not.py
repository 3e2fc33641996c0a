"""Why not: the fewest inputs that must change, and the features that bring it about."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hxdsl.bundle.signature import Interval, Label, NoFact
from hxdsl.circuit.evaluation import decide
from hxdsl.explain.case import Case, Findings
from hxdsl.explain.labeling import read_input
from hxdsl.explain.result import Change, InputReason
from hxdsl.explain.symbolic.changes import ChangeSearch
from hxdsl.explain.symbolic.oracle import Oracle
from hxdsl.explain.symbolic.sat import Effort, Spent
from hxdsl.reading.labels import value_of
from hxdsl.values import Decision, Value
from hxdsl.verifier.results import Change as Move

if TYPE_CHECKING:
    from hxdsl.explain.neural.moves import Mover

Moves = dict[int, tuple[Move, float]]  # by input, with the seconds taken


def why_not(case: Case) -> Findings:
    return _WhyNot(case).answer()


class _WhyNot:
    def __init__(self, case: Case) -> None:
        self._case, self._wanted = case, case.wanted
        self._search = ChangeSearch(
            Oracle(case.goal, case.labels, Effort(case.clock.stop)), case.clock
        )
        self._proved = True  # that every label given up on is out of reach
        self._fewest = 0  # no change has fewer inputs

    def answer(self) -> Findings:
        try:
            first = self._propose()
        except Spent:
            return self._findings({}, Change("unknown", wanted=self._wanted))
        if first is None:
            return self._findings({}, Change("impossible", wanted=self._wanted))
        fewest_labels = self._fewest
        labels: list[int] | None = list(first)
        if self._case.policy.neural == "formal":
            with suppress(Spent):
                while labels is not None:
                    if (moves := self._find_moves(labels)) is not None:
                        return self._replayed(labels, moves)
                    labels = self._propose()
        elif not self._read_inputs(first):
            return self._replayed(first, {})
        self._fewest = fewest_labels
        return self._labels_only(first, out_of_reach=labels is None and self._proved)

    @cached_property
    def _mover(self) -> "Mover":
        from hxdsl.explain.neural.moves import Mover  # which loads Numba

        return Mover(self._case)

    def _propose(self) -> list[int] | None:
        labels = self._search.propose()
        if self._proved:
            self._fewest = self._search.fewest_inputs
        return labels

    def _find_moves(self, labels: list[int]) -> Moves | None:
        """Make each network read its new labels, which heads that do not matter may amend."""
        case, indices = self._case, self._read_inputs(labels)
        rough_labels, rough = list(labels), {}
        for index in indices:  # every input must be able to move before any is worth shrinking
            move, asked = self._mover.any_move(index, rough_labels)
            if not move.reached:
                if move.reached is None and case.clock.stop.due():
                    raise Spent
                self._proved &= move.reached is False
                self._search.forbid(asked)
                return None
            rough[index] = move, 0.0
        moves = {}
        for done, index in enumerate(indices):
            started = time.monotonic()
            with case.clock.share(2 / (len(indices) - done + 1)) as stop:
                move = self._mover.least_move(index, labels, stop)
            if not move.reached:
                labels[:] = rough_labels
                return rough
            moves[index] = move, time.monotonic() - started
        return moves

    def _replayed(self, labels: list[int], moves: Moves) -> Findings:
        case, inputs = self._case, self._changed_inputs(labels)
        replayed = list(case.labels)
        for index, reason in inputs.items():
            if index in moves:
                move, seconds = moves[index]
                reason = replace(reason, changed=move.point, features=move.features)
                inputs[index] = replace(reason, seconds=seconds)
            read = read_input(case.bundle, index, inputs[index].changed)
            for variable, label in zip(case.input(index).variables, read, strict=True):
                replayed[variable] = label
        if replayed != labels or not case.goal.breaks_under(replayed):
            return self._labels_only(labels, out_of_reach=False)
        minimal = all(move.minimal for move, _ in moves.values())
        change = Change("replayed", self._decision(replayed), self._wanted)
        return self._findings(inputs, change, minimal)

    def _labels_only(self, labels: list[int], out_of_reach: bool) -> Findings:
        inputs = self._changed_inputs(labels)
        change = Change("labels_only", self._decision(labels), self._wanted, out_of_reach)
        return self._findings(inputs, change)

    def _findings(
        self, inputs: dict[int, InputReason], change: Change, minimal: bool = False
    ) -> Findings:
        found = change.decision is not None
        smallest = found and len(inputs) <= self._fewest
        return Findings(
            inputs,
            sufficient=change.outcome == "replayed",
            symbolic=found,
            minimal=minimal and smallest,
            smallest=smallest,
            fewest_inputs=self._fewest,
            change=change,
        )

    def _changed_inputs(self, labels: list[int]) -> dict[int, InputReason]:
        """Plain inputs move to the nearest label that does it, which is noted in `labels`."""
        case, reasons = self._case, {}
        for index in self._changed(labels):
            variables, old = case.input(index).variables, case.labels_of(index)
            value = None if case.input(index).network else self._settle(labels, variables[0])
            new = tuple(labels[variable] for variable in variables)
            heads = tuple(head for head, label in enumerate(new) if label != old[head])
            reasons[index] = InputReason(index, old, True, heads, to=new, changed=value)
        return reasons

    def _settle(self, labels: list[int], variable: int) -> Value | None:
        present = self._case.labels[variable]
        named = self._case.bundle.plan.signature.variables[variable].labels
        labels[variable] = min(
            self._working_labels(labels, variable),
            key=lambda label: (isinstance(named[label], NoFact), abs(label - present)),
        )
        return _nearest_value(named[labels[variable]], rising=labels[variable] > present)

    def _working_labels(self, labels: Sequence[int], variable: int) -> list[int]:
        """The new labels of one variable that do it, with the others as they are."""
        goal, present = self._case.goal, self._case.labels[variable]
        return [label for label in goal.breaking_labels(labels, variable) if label != present]

    def _changed(self, labels: Sequence[int]) -> list[int]:
        pairs = zip(self._case.goal.inputs, labels, self._case.labels, strict=True)
        return sorted({index for index, new, old in pairs if new != old})

    def _read_inputs(self, labels: Sequence[int]) -> list[int]:
        return [index for index in self._changed(labels) if self._case.input(index).network]

    def _decision(self, labels: Sequence[int]) -> Decision:
        bundle = self._case.bundle
        return decide(bundle.program, bundle.plan.output, np.array([labels]))[0]


def _nearest_value(label: Label, rising: bool) -> Value | None:
    """The end of an interval that is met first, if it belongs to it; else some value in it."""
    if isinstance(label, Interval) and (label.low_closed if rising else label.high_closed):
        return label.low if rising else label.high
    return value_of(label)
