"""The process in which Marabou runs. Its argument is its end of the pipe."""

import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from maraboupy import MarabouCore

from hxdsl.arrays import Floats
from hxdsl.network.encoding import Encoding, Forms
from hxdsl.network.layers import Network


def answer(
    network: Network,
    low: Floats,
    high: Floats,
    threats: list[list[tuple[int, int]]],
    target: float,
    seconds: int,
) -> tuple[str, Floats | None]:
    """Whether, for some threat, every `logits[a] - logits[b]` can be at most `target`."""
    encoding, verdict = Encoding(network, low, high), "PROVED"
    options = MarabouCore.Options()
    options._verbosity, options._timeoutInSeconds = 0, max(1, seconds)
    for pairs in threats:
        gaps = encoding.differences(np.array(pairs))
        if gaps.low.max() > target:
            continue
        if gaps.high.max() <= target or not encoding.variables:
            return "REFUTED", low
        status, values, _ = MarabouCore.solve(_query(encoding, gaps, target), options, "")
        if status == "sat":
            return "REFUTED", encoding.point(np.array([values[i] for i in range(encoding.inputs)]))
        if status != "unsat":
            verdict = "UNKNOWN"
    return verdict, None


def _query(encoding: Encoding, gaps: Forms, target: float) -> Any:
    sums, count = encoding.sums, encoding.variables
    low = np.concatenate([np.zeros(count), sums.low, gaps.low])
    high = np.concatenate([encoding.tops, sums.high, gaps.high.clip(max=target)])
    query = MarabouCore.InputQuery()
    query.setNumberOfVariables(len(low))
    for variable, (least, most) in enumerate(zip(low, high, strict=True)):
        query.setLowerBound(variable, least)
        query.setUpperBound(variable, most)
    for variable in range(encoding.inputs):
        query.markInputVariable(variable, variable)
    _define(query, sums, count)
    _define(query, gaps, count + len(sums.low))
    for k in range(len(sums.low)):
        MarabouCore.addReluConstraint(query, count + k, encoding.inputs + k)
    return query


def _define(query: Any, forms: Forms, first: int) -> None:
    """Make the variables from `first` on equal to the forms."""
    matrix = forms.matrix
    for row, constant in enumerate(forms.constant):
        entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
        equation = MarabouCore.Equation(MarabouCore.Equation.EQ)
        for variable, weight in zip(matrix.indices[entries], matrix.data[entries], strict=True):
            equation.addAddend(weight, variable)
        equation.addAddend(-1.0, first + row)
        equation.setScalar(-constant)
        query.addEquation(equation)


if __name__ == "__main__":
    with Connection(int(sys.argv[1])) as pipe, suppress(EOFError, OSError):
        while True:
            pipe.send(answer(*pipe.recv()))
