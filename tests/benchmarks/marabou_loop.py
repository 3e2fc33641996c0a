"""The peer: a deletion loop with one Marabou query for each pixel, estimated from a sample."""

import math
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hxdsl.bundle.signature import Head, Reader, Space
from hxdsl.network.onnx.export import to_onnx

with warnings.catch_warnings(action="ignore"):
    from maraboupy import Marabou, MarabouUtils

LONGEST = 2  # seconds for one query; one that runs out counts only for what it had


@dataclass
class Estimate:
    seconds: float
    cut_off: int  # sampled queries that ran out of time
    disagreements: int  # sampled queries that Marabou decided the other way


def estimate(region, order, kept, samples):
    """`kept` is the loop's result, from which the box of the query at each position follows."""
    positions = ((np.arange(samples) + 0.5) * len(order) / samples).astype(int)
    seconds = cut_off = disagreements = 0
    for position in positions:
        free = np.zeros(region.features, dtype=bool)
        free[[pixel for pixel in order[:position] if pixel not in kept] + [order[position]]] = True
        answer, spent = _query(region, free)
        seconds += spent
        cut_off += answer not in ("sat", "unsat")
        disagreements += answer == ("unsat" if order[position] in kept else "sat")
    return Estimate(seconds * len(order) / samples, cut_off, disagreements)


def _query(region, free):
    """The faster of two ways to ask: each rival in turn, or all in one disjunction."""
    label, *rivals = np.argsort(-region.network.logits(region.point), kind="stable")
    started, seconds, answer = time.monotonic(), 0.0, "unsat"
    for rival in rivals:
        left = LONGEST - (time.monotonic() - started)
        answer, spent = _solve(region, free, label, [rival], left) if left > 0 else ("TIMEOUT", 0)
        seconds += spent
        if answer != "unsat":
            break
    if len(rivals) > 1:
        together, spent = _solve(region, free, label, rivals, time.monotonic() - started)
        if together in ("sat", "unsat") and spent < seconds:
            return together, spent
    return answer, seconds


def _solve(region, free, label, rivals, limit):
    """Marabou's answer and CPU time, without the time to read the network and state the query."""
    network = _read(region)
    for variable, low, high in zip(network.inputVars[0].ravel(), *region.box(free), strict=True):
        network.setLowerBound(variable, low)
        network.setUpperBound(variable, high)
    logits, ways = network.outputVars[0].ravel(), []
    for rival in rivals:
        near = MarabouUtils.Equation(Marabou.MarabouCore.Equation.LE)
        near.addAddend(1.0, logits[label])
        near.addAddend(-1.0, logits[rival])
        near.setScalar(region.margin)
        ways.append([near])
    if len(ways) == 1:
        network.addEquation(ways[0][0])
    else:
        network.addDisjunctionConstraint(ways)
    query = network.getInputQuery()
    options = Marabou.createOptions(verbosity=0, timeoutInSeconds=math.ceil(limit))
    started = time.process_time()
    answer = Marabou.MarabouCore.solve(query, options, "")[0]
    return answer, time.process_time() - started


def _read(region):
    head = Head(None, tuple(range(region.heads[0])))
    reader = Reader("peer", Space("image", region.shape), (head,))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "peer.onnx")
        path.write_bytes(to_onnx(region.network, reader))
        return Marabou.read_onnx(str(path))
