"""A network on a box as linear equations and ReLUs, for general solvers.

Solvers treat a very narrow range as a constant, and drop very small coefficients. So each
variable here is scaled to span [0, 1], and all that is constant on the box is substituted away.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack, vstack

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.network.layers import MaxPool, Network, Relu
from hxdsl.network.matrices import Linear, pool_groups, sparse

_ROUNDING = 1e-12  # bounds are widened by this share of their terms


@dataclass(frozen=True, slots=True, eq=False)
class Forms:
    """Values as `matrix @ variables + constant`, each known to lie in [low, high]."""

    matrix: csr_array
    constant: Floats
    low: Floats
    high: Floats

    @staticmethod
    def bounded(matrix: csr_array, constant: Floats, low: Floats, high: Floats) -> "Forms":
        """With the bounds tightened by the variables' own range."""
        down, up = matrix.minimum(0).sum(axis=1), matrix.maximum(0).sum(axis=1)
        slack = _ROUNDING * (up - down + np.abs(constant))
        low, high = np.maximum(low, constant + down), np.minimum(high, constant + up)
        return Forms(matrix, constant, low - slack, high + slack)

    def mapped(self, weight: csr_array, bias: Floats | float = 0.0) -> "Forms":
        rising, falling = weight.maximum(0), weight.minimum(0)
        low = rising @ self.low + falling @ self.high + bias
        high = rising @ self.high + falling @ self.low + bias
        return Forms.bounded(weight @ self.matrix, weight @ self.constant + bias, low, high)

    def take(self, rows: Ints | Bools) -> "Forms":
        return Forms(self.matrix[rows], self.constant[rows], self.low[rows], self.high[rows])

    def plus(self, other: "Forms", sign: float) -> "Forms":
        width = max(self.matrix.shape[1], other.matrix.shape[1])
        matrix = _widened(self.matrix, width) + sign * _widened(other.matrix, width)
        least, most = np.sort([sign * other.low, sign * other.high], axis=0)
        constant = self.constant + sign * other.constant
        return Forms.bounded(matrix, constant, self.low + least, self.high + most)


class Encoding:
    """The variables are the values that can move, and then `relu(sums[k])` for each k."""

    def __init__(self, network: Network, low: Floats, high: Floats) -> None:
        self._low, self._high = low, high
        self._moving = np.flatnonzero(high > low)
        self.inputs = self.variables = len(self._moving)
        self._sums: list[Forms] = []
        values = Forms(csr_array(diags_array(high - low).tocsc()[:, self._moving]), low, low, high)
        for layer in network.layers:
            if isinstance(layer, Relu):
                values = self._relu(values)
            elif isinstance(layer, MaxPool):
                values = self._pool(values, pool_groups(layer.window))
            else:
                values = values.mapped(*_matrix(layer))
        self._logits = values

    @property
    def sums(self) -> Forms:
        """What the ReLUs of unknown sign read. Each has `low` below 0 and `high` 1."""
        parts = self._sums or [self._logits.take(np.arange(0))]
        matrix = vstack([_widened(part.matrix, self.variables) for part in parts], format="csr")
        columns = zip(*((part.constant, part.low, part.high) for part in parts), strict=True)
        return Forms(matrix, *map(np.concatenate, columns))

    def differences(self, pairs: Ints) -> Forms:
        """`logits[a] - logits[b]` for each row (a, b)."""
        return self._logits.take(pairs[:, 0]).plus(self._logits.take(pairs[:, 1]), -1.0)

    def point(self, solution: Floats) -> Floats:
        """The point of the box at a solver's values of the variables."""
        point = self._low.copy()
        point[self._moving] += solution[: self.inputs] * (self._high - self._low)[self._moving]
        return np.asarray(np.clip(point, self._low, self._high))

    def _relu(self, values: Forms) -> Forms:
        on = values.low >= 0
        unknown = ~on & (values.high > 0)
        top = values.high[unknown]
        sums = values.take(unknown)
        matrix = csr_array(diags_array(1 / top, shape=(len(top), len(top))) @ sums.matrix)
        self._sums.append(Forms(matrix, sums.constant / top, sums.low / top, top / top))
        kept = _widened(diags_array(on * 1.0) @ values.matrix, self.variables)
        self.variables += len(top)
        matrix = hstack([kept, diags_array(values.high).tocsc()[:, unknown]], format="csr")
        return Forms(matrix, values.constant * on, values.low.clip(0), values.high.clip(0))

    def _pool(self, values: Forms, groups: Ints) -> Forms:
        """max(a, b) = a + relu(b - a)."""
        first, *others = np.where(groups < 0, groups.max(axis=1, keepdims=True), groups).T
        best = values.take(first)
        for rows in others:
            other = values.take(rows)
            low, high = np.maximum(best.low, other.low), np.maximum(best.high, other.high)
            raised = best.plus(self._relu(other.plus(best, -1.0)), 1.0)
            best = Forms(raised.matrix, raised.constant, low, high)
        return best


def _matrix(layer: Linear) -> tuple[csr_array, Floats]:
    rows = sparse(layer)
    shape = (len(rows.bias), rows.inputs)
    return csr_array((rows.values, rows.columns, rows.starts), shape=shape), rows.bias


def _widened(matrix: csr_array, columns: int) -> csr_array:
    wide = csr_array(matrix, copy=True)
    wide.resize((matrix.shape[0], columns))
    return wide
