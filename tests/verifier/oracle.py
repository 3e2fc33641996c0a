"""The least gap of a small network on a box, from code that shares nothing with the verifier."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from hxdsl.network.layers import MaxPool, Relu


class Program:
    """A mixed-integer program whose values are affine forms: (coefficients, constant last)."""

    ROOM = 400

    def __init__(self):
        self.low, self.high, self.whole, self.rows = [], [], [], []

    def variable(self, low, high, whole=False):
        self.low.append(low), self.high.append(high), self.whole.append(whole)
        return np.eye(1, self.ROOM + 1, len(self.low) - 1)[0]

    def constant(self, value):
        return value * np.eye(1, self.ROOM + 1, self.ROOM)[0]

    def interval(self, form):
        terms = form[: len(self.low)] * np.array([self.low, self.high])
        return form[-1] + terms.min(0).sum(), form[-1] + terms.max(0).sum()

    def relu(self, z):
        low, high = self.interval(z)
        if low >= 0 or high <= 0:
            return z * (low >= 0)
        h, on = high * self.variable(0, 1), self.variable(0, 1, whole=True)
        sides = [z - h, h - high * on, h - z + low * (self.constant(1) - on)]  # each at most 0
        self.rows += [side / (high - low) for side in sides]
        return h

    def maximum(self, forms):
        best = forms[0]
        for form in forms[1:]:
            best = best + self.relu(form - best)
        return best

    def apply(self, layer, forms):
        if isinstance(layer, Relu):
            return np.array([self.relu(form) for form in forms])
        probe = np.eye(len(forms))
        if isinstance(layer, MaxPool):
            return np.array([self.maximum(forms[reads > 0]) for reads in layer.apply(probe).T])
        bias = layer.apply(0 * probe[:1])[0]
        return (layer.apply(probe) - bias).T @ forms + np.outer(bias, self.constant(1))

    def minimiser(self, form):
        count = len(self.low)
        rows = np.array([*self.rows, self.constant(0)])
        result = milp(
            1e3 * form[:count] / (abs(form[:count]).max() or 1.0),
            constraints=LinearConstraint(rows[:, :count], ub=-rows[:, -1]),
            integrality=self.whole,
            bounds=Bounds(self.low, self.high),
            options={"mip_rel_gap": 0.0, "presolve": False},
        )
        assert result.status == 0, result.message
        return result.x


def least_gap(network, low, high, pairs):
    """The least of `max(logits[a] - logits[b] for a, b in pairs)`, replayed at the MILP's point."""
    program = Program()
    spans = zip(low, high, strict=True)
    forms = np.array([program.constant(a) + (b - a) * program.variable(0, 1) for a, b in spans])
    for layer in network.layers:
        forms = program.apply(layer, forms)
    shares = program.minimiser(program.maximum([forms[a] - forms[b] for a, b in pairs]))
    logits = network.logits(np.clip(low + (high - low) * shares[: len(low)], low, high))
    return max(logits[a] - logits[b] for a, b in pairs)


def least_lead(region, allowed, free):
    """The least by which, in any head, the best allowed label beats a forbidden one."""
    low, high = region.box(np.asarray(free))
    return min(
        (
            least_gap(region.network, low, high, [(logits[a], logits[rival]) for a in own])
            for logits, own in zip(region.head_logits(), allowed, strict=True)
            for rival in range(len(logits))
            if own is not None and rival not in own
        ),
        default=np.inf,
    )


def exact_least_lead(network, low, high, label):
    """The same for a dense network with one input, in fractions: the least over every kink."""
    exact = np.vectorize(Fraction, otypes=[object])
    line = [exact([low]), exact([high])]  # the values at the ends of each linear piece
    for layer in network.layers:
        if not isinstance(layer, Relu):
            line = [exact(layer.weight) @ values + exact(layer.bias) for values in line]
            continue
        pieces = [line[0]]
        for start, end in pairwise(line):
            kinks = {a / (a - b) for a, b in zip(start, end, strict=True) if a * b < 0}
            pieces += [start + share * (end - start) for share in sorted(kinks)] + [end]
        line = [np.maximum(values, Fraction(0)) for values in pieces]
    return min(logits[label] - max(np.delete(logits, label)) for logits in line)
