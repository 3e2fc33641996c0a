"""The probability of an answer under the rules, given a score for each label of each variable."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.circuit.circuit import FALSE, Wire
from hxdsl.circuit.diagram_forest import compile_wires
from hxdsl.training.goal import Goal
from hxdsl.training.probability.evidence import Evidence
from hxdsl.training.probability.exact import Exact
from hxdsl.training.probability.gates import Gates
from hxdsl.values import Decision

_KEPT_EDGES = 50_000_000  # of the formulas that are remembered between calls
_NO_SEEDS = np.empty((0, 0))


class Formula(Protocol):
    """One or more conjunctions of wires, ready to be evaluated."""

    @property
    def size(self) -> int: ...

    def sweep(
        self, bounds: Ints, log_p: Floats, samples: Ints, seeds: Floats, out: Floats, slopes: Floats
    ) -> None:
        """For each of `samples`, write the conjunctions' log-probabilities to `out`.

        `log_p` is (batch, leaves), variable v owning `bounds[v] : bounds[v + 1]`. Unless `seeds`
        is empty, the gradient of `seeds · out` by `log_p` is added to `slopes`, give or take a
        multiple of each variable's probabilities, which the softmax cancels.
        """


@dataclass(frozen=True, slots=True)
class _Sum:
    """One of several conjunctions that exclude each other."""

    cases: Formula
    count: int

    @property
    def size(self) -> int:
        return self.cases.size

    def sweep(
        self, bounds: Ints, log_p: Floats, samples: Ints, seeds: Floats, out: Floats, slopes: Floats
    ) -> None:
        each = np.empty((len(out), self.count))
        self.cases.sweep(bounds, log_p, samples, _NO_SEEDS, each, slopes)
        out[samples] = np.logaddexp.reduce(each[samples], axis=1, keepdims=True)
        if len(seeds):
            samples, shares = samples[np.isfinite(out[samples, 0])], np.empty_like(each)
            shares[samples] = seeds[samples] * np.exp(each[samples] - out[samples])
            self.cases.sweep(bounds, log_p, samples, shares, each, slopes)


class Likelihood:
    """Scores are (batch, leaves): logits, with minus infinity for a label that is ruled out.

    All probabilities are joint with the assumptions. They are exact unless a diagram has
    outgrown its budget; from then on they come from product gates.
    """

    def __init__(
        self, goal: Goal, answers: Iterable[Decision] = (), *, approximate: bool = False
    ) -> None:
        self._assumed = goal.assumed
        self._evidence = Evidence(goal, answers)
        circuit = self._evidence.circuit
        self._sizes = np.array(circuit.sizes, np.int64)
        self._bounds = np.array(circuit.first_leaves, np.int64) - 1
        self._forest = (
            None if approximate else compile_wires(circuit, self._evidence.wires, self._assumed)
        )
        self._gates: Gates | None = None
        self._formulas: dict[Decision | None, Formula] = {}
        self._edges = 0

    @property
    def exact(self) -> bool:
        return self._forest is not None

    def of_answers(
        self, scores: Floats, answers: Sequence[Decision], *, gradient: bool = True
    ) -> tuple[Floats, Floats]:
        """Each answer's log-probability, and its gradient by the scores."""
        groups: dict[Decision, list[int]] = {}
        for sample, answer in enumerate(answers):
            groups.setdefault(answer, []).append(sample)
        log_p = self._log_softmax(scores)
        out, slopes = np.empty((len(scores), 1)), np.zeros(scores.shape)
        seeds = np.ones_like(out) if gradient else _NO_SEEDS
        for answer, samples in groups.items():
            self._formula(answer).sweep(self._bounds, log_p, np.array(samples), seeds, out, slopes)
        out[np.isnan(log_p).any(axis=1)] = np.nan  # not to be taken for an impossible answer
        slopes[np.isneginf(out[:, 0])] = 0.0
        return out[:, 0], self._through_softmax(slopes, log_p)

    def of_rows(self, scores: Floats, seeds: Floats = _NO_SEEDS) -> tuple[Floats, Floats]:
        """The log-probability of each row of the output, and the gradient of `seeds` times it."""
        log_p = self._log_softmax(scores)
        out, slopes = np.empty((len(scores), len(self._evidence.rows))), np.zeros(scores.shape)
        self._formula(None).sweep(self._bounds, log_p, np.arange(len(scores)), seeds, out, slopes)
        out[np.isnan(log_p).any(axis=1)] = np.nan
        return out, self._through_softmax(slopes, log_p) if len(seeds) else slopes

    def _formula(self, answer: Decision | None) -> Formula:
        if answer in self._formulas:
            return self._formulas[answer]
        if answer is None:
            formula = self._compile([[wire] for wire in self._evidence.rows])
        else:
            formula = self._compile(cases := self._evidence.of(answer))
            formula = formula if len(cases) == 1 else _Sum(formula, len(cases))
        if self._edges < _KEPT_EDGES:
            self._formulas[answer] = formula
            self._edges += formula.size
        return formula

    def _compile(self, conjunctions: list[list[Wire]]) -> Formula:
        if self._forest is not None:
            diagram = self._forest.diagram(conjunctions)
            if diagram is not None:
                return Exact(diagram.variables, diagram.starts, diagram.children, diagram.roots)
            self._forest = None
        if self._gates is None:
            wires = [FALSE, *self._evidence.wires, *self._assumed]
            self._gates = Gates(self._evidence.circuit, wires)
        return self._gates.formula([wires + self._assumed for wires in conjunctions])

    def _log_softmax(self, scores: Floats) -> Floats:
        shifted = np.ascontiguousarray(scores - self._each(np.maximum, scores), np.float64)
        return np.asarray(shifted - np.log(self._each(np.add, np.exp(shifted))))

    def _through_softmax(self, slopes: Floats, log_p: Floats) -> Floats:
        return np.asarray(slopes - self._each(np.add, slopes) * np.exp(log_p))

    def _each(self, operation: np.ufunc, values: Floats) -> Floats:
        """Reduce each variable's leaves, and give the result to all of them."""
        return np.repeat(operation.reduceat(values, self._bounds[:-1], axis=1), self._sizes, axis=1)
