"""A query as a VNN-LIB property, which other verifiers read."""

import numpy as np

from hxdsl.arrays import Bools
from hxdsl.verifier.query import Query, Threat


def to_vnnlib(query: Query, free: Bools) -> str:
    """Unsatisfiable when no threat so much as ties. The margin is left to absorb the other
    verifier's rounding, and few of them could read it anyway."""
    network = query.region.network
    lines = ["; `unsat` confirms the claim. X is by row, then column, then channel."]
    lines += (f"(declare-const X_{i} Real)" for i in range(network.inputs))
    lines += (f"(declare-const Y_{i} Real)" for i in range(network.outputs))
    for i, (low, high) in enumerate(zip(*query.region.box(free), strict=True)):
        lines += [f"(assert (>= X_{i} {_decimal(low)}))", f"(assert (<= X_{i} {_decimal(high)}))"]
    lines += ["(assert (or", *(f"  {_comes_true(threat)}" for threat in query.threats), "))"]
    return "\n".join(lines) + "\n"


def _comes_true(threat: Threat) -> str:
    wins = (f"(>= Y_{contest.rival} Y_{held})" for contest in threat for held in contest.holders)
    return f"(and {' '.join(wins)})"


def _decimal(number: float) -> str:
    return np.format_float_positional(number, trim="0")  # SMT-LIB has no exponents
