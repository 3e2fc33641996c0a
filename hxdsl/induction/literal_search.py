"""Finds the test that best splits positive rows from negative ones, in one pass a column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hxdsl.arrays import Bools, Floats, Ints, Ints32
from hxdsl.induction.rules import Operator, Test
from hxdsl.jit import kernel
from hxdsl.reading.table import Column

# In the order in which they are tried; the first of equally good tests wins.
OPERATORS: tuple[tuple[Operator, bool], ...] = (
    ("<=", False), (">", False), ("<=", True), (">", True), ("=", False), ("=", True),
)  # fmt: skip
BLOCK = 32  # codes that the scan skips at once when few rows are left


@dataclass(frozen=True, slots=True)
class Criterion:
    score: Literal["information", "gini"]
    guard: Literal["published", "lift"]  # which of a split's two sides may be chosen
    negated_comparisons: bool


class Choice(NamedTuple):
    test: Test
    score: float
    place: tuple[int, int]  # the column's position and the value's code


class LiteralSearch:
    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = sorted(columns, key=lambda column: column.numeric)
        self._codes = np.stack([column.codes for column in self.columns]).view(np.uint32)
        self._sizes = np.array([(len(c.numbers), c.distinct) for c in self.columns], np.int64)
        most = int(self._sizes.max())
        self._counts = np.zeros((most, 2), np.int32)
        self._occupied = np.zeros(most // BLOCK + 1, np.bool_)
        counts = np.arange(self._codes.shape[1] + 1.0)
        self._n_log_n = counts * np.log(np.maximum(counts, 1))

    def best(
        self, positives: Ints, negatives: Ints, used: Sequence[tuple[int, int]], by: Criterion
    ) -> Choice | None:
        score, position, code, operator = _best_test(
            self._codes, self._sizes, positives.view(np.uint64), negatives.view(np.uint64),
            np.array(used, np.int64).reshape(-1, 2), self._counts, self._occupied, self._n_log_n,
            by.score == "gini", by.guard == "lift" and len(negatives) > 0,
            by.negated_comparisons,
        )  # fmt: skip
        if score == -math.inf:
            return None
        column, (symbol, negated) = self.columns[position], OPERATORS[operator]
        test = Test(column.name, symbol, column.value(code), negated)
        return Choice(test, score / (len(positives) + len(negatives)), (position, code))


@kernel()
def _best_test(
    codes: NDArray[np.uint32],
    sizes: Ints,
    positives: NDArray[np.uint64],
    negatives: NDArray[np.uint64],
    used: Ints,
    counts: Ints32,
    occupied: Bools,
    n_log_n: Floats,
    gini: bool,
    lift: bool,
    negated_comparisons: bool,
) -> tuple[float, int, int, int]:
    """The best (score times rows, column, code, operator). Leaves `counts` and `occupied` zero."""
    p, n = len(positives), len(negatives)

    def score(tp: int, fp: int) -> float:
        fn, tn = p - tp, n - fp
        admitted = (tp > 0 and tn > 0 and tp * tn >= fp * fn) if lift else tp + tn >= fp + fn
        if not admitted:
            return -math.inf
        if gini:
            return -(math.sqrt(tp * fp) + math.sqrt(tn * fn))
        inside = n_log_n[np.uint64(tp)] + n_log_n[np.uint64(fp)] - n_log_n[np.uint64(tp + fp)]
        outside = n_log_n[np.uint64(tn)] + n_log_n[np.uint64(fn)] - n_log_n[np.uint64(tn + fn)]
        return float(inside + outside)

    best, found = -math.inf, (0, 0, 0)
    for column in range(len(codes)):
        cells, numbers, distinct = codes[column], sizes[column, 0], sizes[column, 1]
        for row in positives:
            counts[cells[row], 0] += 1
        for row in negatives:
            counts[cells[row], 1] += 1
        sparse = distinct > 4 * (p + n)
        if sparse:
            for row in positives:
                occupied[cells[row] // BLOCK] = True
            for row in negatives:
                occupied[cells[row] // BLOCK] = True

        numeric_p, numeric_n = p, n
        for code in range(numbers, distinct if numbers else 0):
            numeric_p -= counts[code, 0]
            numeric_n -= counts[code, 1]
        # Without symbols, a negated comparison only repeats a plain one.
        negate = negated_comparisons and numeric_p + numeric_n < p + n

        below_p = below_n = 0
        for block in range(distinct // BLOCK + 1):
            if sparse and not occupied[block]:
                continue
            occupied[block] = False
            for code in range(block * BLOCK, min(distinct, (block + 1) * BLOCK)):
                here_p, here_n = counts[code, 0], counts[code, 1]
                if here_p + here_n == 0:
                    continue
                counts[code, 0] = counts[code, 1] = 0
                third = fourth = -math.inf
                if code >= numbers:
                    first, second = score(here_p, here_n), score(p - here_p, n - here_n)
                else:
                    below_p += here_p
                    below_n += here_n
                    above_p, above_n = numeric_p - below_p, numeric_n - below_n
                    first, second = score(below_p, below_n), score(above_p, above_n)
                    if negate:
                        third = score(p - below_p, n - below_n)
                        fourth = score(p - above_p, n - above_n)
                top = max(first, second, third, fourth)
                if top > best and not _is_used(used, column, code):
                    operator = (
                        0 if top == first else 1 if top == second else 2 if top == third else 3
                    )
                    best, found = top, (column, code, operator + 4 * (code >= numbers))
    return best, found[0], found[1], found[2]


@kernel()
def _is_used(used: Ints, column: int, code: int) -> bool:
    found = False
    for index in range(len(used)):
        found |= used[index, 0] == column and used[index, 1] == code
    return found
