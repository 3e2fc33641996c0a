"""The likeliest decisions, with their exact probabilities under the networks' softmax."""

from __future__ import annotations

import heapq
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress
from typing import TYPE_CHECKING

import numpy as np

from hxdsl import limits
from hxdsl.arrays import Floats
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.instance import Instance
from hxdsl.circuit.circuit import Wire
from hxdsl.errors import HxError
from hxdsl.explain.claims import assumption_wires
from hxdsl.explain.labeling import logits_of
from hxdsl.explain.symbolic.goal import Labels
from hxdsl.network.labels import head_slices
from hxdsl.values import Decision, Row

if TYPE_CHECKING:
    from hxdsl.circuit.diagram_forest import Forest

SLACK = 1 + 1e-9  # for rounding; it steers the search, and changes no result
Open = tuple[tuple[Row, Wire], ...]  # rows that may still go either way


def label_chances(bundle: Bundle, instance: Instance, labels: Labels) -> list[Floats]:
    """For each variable. Plain and absent inputs are certain."""
    signature = bundle.plan.signature
    sizes = bundle.program.circuit.sizes
    chances = [1.0 * (np.arange(size) == label) for size, label in zip(sizes, labels, strict=True)]
    for index, (source, value) in enumerate(zip(signature.inputs, instance.values, strict=True)):
        if source.network is not None and value is not None:
            logits = logits_of(bundle, index, value)
            heads = head_slices(signature.readers[source.network].head_sizes)
            for variable, head in zip(source.variables, heads, strict=True):
                weights = np.exp(logits[head] - logits[head].max())
                chances[variable][: len(weights)] = weights / weights.sum()
    return chances


def output_forest(bundle: Bundle, assumptions: Sequence[str], certain: Sequence[Wire]) -> Forest:
    from hxdsl.circuit.diagram_forest import compile_wires  # which loads Numba

    program, limit = bundle.program, limits.DIAGRAM_STEPS
    wires = list(program.relations[bundle.plan.output].facts.values())
    assumed = [*certain, *assumption_wires(program, assumptions)]
    forest = compile_wires(program.circuit, wires, assumed, limit.value)
    if forest is None:
        raise _too_large()
    return forest


@dataclass(frozen=True, slots=True, order=True)
class _Part:
    """The decisions that have `held`, satisfy `settled`, and have `rows[first]` but none before."""

    rank: float  # minus their probability, or minus a bound on it while `rows` remain
    held: Decision
    settled: Sequence[Wire] = field(default=(), compare=False)
    rows: Open = field(default=(), compare=False)
    first: int | None = field(default=None, compare=False)


def likeliest(
    forest: Forest, rows: Open, chances: list[Floats], count: int
) -> tuple[list[tuple[Decision, float]], float]:
    """The decisions given the assumptions, and the probability of the assumptions.

    A best-first search: no decision is likelier than a part that holds it.
    """
    total, *lacking = _weigh(forest, [[], *([wire ^ 1] for _, wire in rows)], chances)
    certain = tuple(row for (row, _), chance in zip(rows, lacking, strict=True) if not chance)
    rows = tuple(compress(rows, lacking))
    last_step = forest.steps + limits.DIAGRAM_STEPS.value
    found: list[tuple[Decision, float]] = []
    parts = [_Part(-total, certain, (), rows)]
    while parts and len(found) < count:
        part = heapq.heappop(parts)
        if forest.steps > last_step:
            raise _too_large()
        if part.rows:
            for smaller in _split(forest, part, chances):
                heapq.heappush(parts, smaller)
        else:
            found.append((tuple(sorted(part.held)), -part.rank / total))
    return found, total


def _split(forest: Forest, part: _Part, chances: list[Floats]) -> Iterator[_Part]:
    """By the likeliest of the open rows that a decision has, if it has any."""
    settled, rows = list(part.settled), part.rows
    if part.first is not None:
        settled += [rows[part.first][1], *(wire ^ 1 for _, wire in rows[: part.first])]
        rows = rows[part.first + 1 :]
    each = _weigh(forest, [[*settled, wire] for _, wire in rows], chances)
    ranked = sorted((at for at, chance in enumerate(each) if chance > 0), key=lambda at: -each[at])
    rows = tuple(rows[at] for at in ranked)
    # Rows that exclude each other all get parts at once; else the rest are ranked afresh.
    count = max(1, bisect_right(list(accumulate(each[at] for at in ranked)), -part.rank * SLACK))
    for first, at in enumerate(ranked[:count]):
        yield _Part(-each[at], (*part.held, rows[first][0]), settled, rows, first)
    failing = [*settled, *(wire ^ 1 for _, wire in rows[:count])]
    (rest,) = _weigh(forest, [failing], chances)
    if rest > 0:
        yield _Part(-rest, part.held, failing, rows[count:])


def _weigh(forest: Forest, conjunctions: list[list[Wire]], chances: list[Floats]) -> list[float]:
    diagram = forest.diagram(conjunctions)
    if diagram is None:
        raise _too_large()
    weights: list[float] = diagram.probabilities(chances).tolist()
    return weights


def _too_large() -> HxError:
    limit = limits.DIAGRAM_STEPS
    return HxError(f"exact probabilities of these rules take {limit.refusal}; {limit.hint}")
