"""A network on a box as linear equations and ReLUs, for general solvers.

Solvers treat a very narrow range as a constant, and drop very small coefficients. So each
input and each ReLU's sum is scaled to a range of 1, and all that is constant is substituted away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack, vstack

from hxdsl.arrays import Bools, Floats, Ints
from hxdsl.network.layers import Layer, MaxPool, Network, Relu
from hxdsl.network.matrices import Linear, pool_groups, sparse

ROUNDING = 1e-14  # allowed for a sum, as a share of its absolute terms
_NEGLIGIBLE = ROUNDING / 2  # a ReLU that has only this share of its range on one side is linear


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
        low, high = np.maximum(low, constant + down), np.minimum(high, constant + up)
        return Forms(matrix, constant, np.minimum(low, high), high)

    @property
    def sizes(self) -> Floats:
        """The most that each one's absolute terms add up to."""
        return np.asarray(abs(self.matrix).sum(axis=1) + np.abs(self.constant))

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
        self._peaks: list[Forms] = []
        values = Forms(diagonal(high - low)[:, self._moving], low, low, high)
        errors = ROUNDING * values.sizes
        for layer in _pools_first(network.layers):
            if isinstance(layer, Relu):
                errors *= values.high > -errors
                values = self._relu(values)
            elif isinstance(layer, MaxPool):
                groups = pool_groups(layer.window)
                cells = np.where(groups < 0, groups.max(axis=1, keepdims=True), groups)
                values, errors = self._pool(values, cells), errors[cells].sum(axis=1)
            else:
                weight, bias = _matrix(layer)
                values, errors = values.mapped(weight, bias), abs(weight) @ errors
            errors += ROUNDING * values.sizes
        self._logits = values
        self.errors = errors  # how far rounding may have put each logit from the network's

    @property
    def tops(self) -> Floats:
        """Each variable lies between 0 and this, which is at most 1."""
        return np.concatenate([np.ones(self.inputs), *(part.high for part in self._sums)])

    @cached_property
    def sums(self) -> Forms:
        """What the ReLUs of unknown sign read. Each spans a length of 1 around 0."""
        return self._stacked(self._sums)

    @cached_property
    def peaks(self) -> Forms:
        """Maxima, whose `high` is lower than a solver would find by relaxing their ReLUs."""
        return self._stacked(self._peaks)

    @property
    def stages(self) -> list[range]:
        """Runs of `sums`, each of which reads only the inputs and the ReLUs of earlier runs."""
        ends = accumulate((len(part.low) for part in self._sums), initial=0)
        return [range(first, end) for first, end in pairwise(ends) if end > first]

    def differences(self, pairs: Ints) -> Forms:
        """`logits[a] - logits[b]` for each row (a, b)."""
        first, second = (self._logits.take(rows) for rows in pairs.T)
        return self._over_variables(self._tightened(first.plus(second, -1.0)))

    def _stacked(self, parts: list[Forms]) -> Forms:
        parts = parts or [self._logits.take(np.arange(0))]
        matrix = vstack([_widened(part.matrix, self.variables) for part in parts], format="csr")
        columns = zip(*((part.constant, part.low, part.high) for part in parts), strict=True)
        return self._over_variables(Forms(matrix, *map(np.concatenate, columns)))

    def _over_variables(self, forms: Forms) -> Forms:
        """While they are built, forms are over each variable's share of its top."""
        return replace(forms, matrix=csr_array(forms.matrix @ diagonal(1 / self.tops)))

    def point(self, solution: Floats) -> Floats:
        """The point of the box at a solver's values of the variables."""
        point = self._low.copy()
        point[self._moving] += solution[: self.inputs] * (self._high - self._low)[self._moving]
        return np.asarray(np.clip(point, self._low, self._high))

    def _tightened(self, forms: Forms) -> Forms:
        low = np.maximum(forms.low, -self._highest(-forms.matrix, -forms.constant))
        high = np.minimum(forms.high, self._highest(forms.matrix, forms.constant))
        return replace(forms, low=np.minimum(low, high), high=high)

    def _highest(self, matrix: csr_array, constant: Floats) -> Floats:
        """An upper bound: from the last back, put a line above or below in each ReLU's place."""
        matrix = _widened(matrix, self.variables)
        for part in reversed(self._sums):
            first = matrix.shape[1] - len(part.low)
            rising, falling = matrix[:, first:].maximum(0), matrix[:, first:].minimum(0)
            slopes = rising + falling @ diagonal((part.high > 0.5) / part.high)
            constant = constant + slopes @ part.constant - rising @ part.low
            matrix = matrix[:, :first] + slopes @ _widened(part.matrix, first)
        return np.asarray(constant + matrix.maximum(0).sum(axis=1))

    def _relu(self, values: Forms) -> Forms:
        values = self._tightened(values)
        span = values.high - values.low
        on = values.low >= -_NEGLIGIBLE * span
        unknown = ~on & (values.high > _NEGLIGIBLE * span)
        sums, scale = values.take(unknown), 1 / span[unknown]
        scaled = (part * scale for part in (sums.constant, sums.low, sums.high))
        self._sums.append(Forms(diagonal(scale) @ sums.matrix, *scaled))
        kept = _widened(diagonal(on.astype(np.float64)) @ values.matrix, self.variables)
        self.variables += len(scale)
        matrix = hstack([kept, diagonal(values.high)[:, unknown]], format="csr")
        return Forms(matrix, values.constant * on, values.low.clip(0), values.high.clip(0))

    def _pool(self, values: Forms, cells: Ints) -> Forms:
        """The largest of each row, by a tournament, where max(a, b) = a + relu(b - a)."""
        values = self._tightened(values)
        entrants = [values.take(rows) for rows in cells.T]
        while len(entrants) > 1:
            a, b, *waiting = entrants
            raised = a.plus(self._relu(b.plus(a, -1.0)), 1.0)
            best = replace(raised, low=np.maximum(a.low, b.low), high=np.maximum(a.high, b.high))
            self._peaks.append(best.take(raised.high > best.high))
            entrants = [*waiting, best]
        return entrants[0]


def _pools_first(layers: Sequence[Layer]) -> list[Layer]:
    """A ReLU after a maximum is the same as one before it, and there are fewer of them."""
    ordered = list(layers)
    for at in range(len(ordered) - 1):
        if isinstance(ordered[at], Relu) and isinstance(ordered[at + 1], MaxPool):
            ordered[at : at + 2] = ordered[at + 1], ordered[at]
    return ordered


def diagonal(values: Floats) -> csr_array:
    return csr_array(diags_array(values, shape=(len(values), len(values))))


def _matrix(layer: Linear) -> tuple[csr_array, Floats]:
    rows = sparse(layer)
    shape = (len(rows.bias), rows.inputs)
    return csr_array((rows.values, rows.columns, rows.starts), shape=shape), rows.bias


def _widened(matrix: csr_array, columns: int) -> csr_array:
    wide = csr_array(matrix, copy=True)
    wide.resize((matrix.shape[0], columns))
    return wide
