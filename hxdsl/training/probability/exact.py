"""Exact probabilities and their gradients, by two passes over a decision diagram."""

from dataclasses import dataclass

import numpy as np

from hxdsl.arrays import Bools, Floats, Ints, Ints32
from hxdsl.jit import kernel

_TINY = 1e-150  # a node less likely than this is held as a logarithm


@dataclass(frozen=True, slots=True, eq=False)
class Exact:
    """The nodes under some roots. Node 0 is false, node 1 is true, and children come first."""

    variables: Ints32
    starts: Ints32
    children: Ints32
    roots: Ints32

    @property
    def size(self) -> int:
        return len(self.children)

    def sweep(
        self, bounds: Ints, log_p: Floats, samples: Ints, seeds: Floats, out: Floats, slopes: Floats
    ) -> None:
        """See `Formula.sweep`."""
        diagram = self.variables, self.starts, self.children, self.roots
        _sweep(*diagram, bounds, log_p, samples, seeds, out, slopes)


@kernel(error_model="numpy")
def _sweep(
    variables: Ints32,
    starts: Ints32,
    children: Ints32,
    roots: Ints32,
    bounds: Ints,
    log_p: Floats,
    samples: Ints,
    seeds: Floats,
    out: Floats,
    slopes: Floats,
) -> None:
    """`value[n]` is node n's probability, or NaN when only `log_value[n]` can hold it.

    A NaN spoils the plain sum of each parent, which then takes the careful way too. `flow[n]` is
    the share of the roots' probability that passes through n, so it never underflows harmfully.
    """
    nodes = len(variables)
    value, log_value, flow = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes)
    careful: Bools = np.zeros(nodes, np.bool_)
    p = np.empty(log_p.shape[1])
    value[1] = 1.0
    for sample in samples:
        logs, slope = log_p[sample], slopes[sample]
        for leaf in range(len(p)):
            p[leaf] = np.exp(logs[leaf])
        for node in range(2, nodes):
            shift = bounds[variables[node]] - starts[node]
            total = 0.0
            for edge in range(starts[node], starts[node + 1]):
                total += p[np.uint64(edge + shift)] * value[np.uint32(children[np.uint64(edge)])]
            careful[node] = not total > _TINY
            if careful[node]:
                log_total = -np.inf
                for edge in range(starts[node], starts[node + 1]):
                    child = children[edge]
                    if value[child] != 0.0 and logs[edge + shift] > -np.inf:
                        term = logs[edge + shift] + _log(value[child], log_value[child])
                        log_total = np.logaddexp(log_total, term)
                log_value[node], total = log_total, np.exp(log_total)
                if total <= _TINY and log_total > -np.inf:
                    total = np.nan
            value[node] = total
        for at, root in enumerate(roots):
            out[sample, at] = _log(value[root], log_value[root])
        if len(seeds) == 0:
            continue

        flow[:] = 0.0
        for at, root in enumerate(roots):
            flow[root] += seeds[sample, at]
        for node in range(nodes - 1, 1, -1):
            if flow[node] == 0.0 or value[node] == 0.0:
                continue
            shift = bounds[variables[node]] - starts[node]
            if careful[node]:
                for edge in range(starts[node], starts[node + 1]):
                    child = children[edge]
                    term = logs[edge + shift] + _log(value[child], log_value[child])
                    share = flow[node] * np.exp(term - log_value[node])
                    flow[child] += share
                    slope[edge + shift] += share
                continue
            scale = flow[node] / value[node]
            for edge in range(starts[node], starts[node + 1]):
                # Unsigned indices spare Numba's test for negative ones.
                below, label = np.uint32(children[np.uint64(edge)]), np.uint64(edge + shift)
                share = scale * p[label] * value[below]
                flow[below] += share
                slope[label] += share


@kernel(inline="always")
def _log(value: float, log_value: float) -> float:
    return log_value if np.isnan(value) else float(np.log(value))
