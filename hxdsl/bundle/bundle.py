"""A compiled model in memory."""

from dataclasses import dataclass, field

from hxdsl.arrays import Floats
from hxdsl.bundle.manifest import Origin
from hxdsl.bundle.plan import Plan
from hxdsl.circuit.program import GroundProgram
from hxdsl.network.layers import Classifier


@dataclass(frozen=True, slots=True, eq=False)
class Bundle:
    plan: Plan
    program: GroundProgram
    networks: dict[str, Classifier]
    means: dict[str, Floats]  # each network's mean input, or the middle of its range
    digest: str = ""  # of the stored files that decide; empty until it is stored
    origin: Origin = field(default_factory=Origin)
