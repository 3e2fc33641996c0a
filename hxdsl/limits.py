"""Sizes past which input is refused. An environment variable raises each."""

import os
import sys
from dataclasses import dataclass

from hxdsl.errors import HxError


@dataclass(frozen=True, slots=True)
class Limit:
    variable: str
    default: int
    unit: str

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable)
        if text is None:
            return self.default
        if not text.isdecimal():
            raise HxError(f"{self.variable} must be a whole number, not {text!r}")
        return int(text)

    @property
    def refusal(self) -> str:
        return f"more than {self.value:,} {self.unit}"

    @property
    def hint(self) -> str:
        return f"set {self.variable} to raise the limit"

    def check(self, size: int, place: object) -> None:
        if size > self.value:
            raise HxError(f"{place}: {self.refusal}; {self.hint}")


SOURCE_BYTES = Limit("HXDSL_MAX_SOURCE_BYTES", 5_000_000, "bytes of source")
NESTING = Limit("HXDSL_MAX_NESTING", 200, "levels of nesting")
INPUTS = Limit("HXDSL_MAX_INPUTS", 10_000, "inputs")
LABELS = Limit("HXDSL_MAX_LABELS", 100_000, "labels")
GROUND_FACTS = Limit("HXDSL_MAX_GROUND_FACTS", 4_000_000, "ground facts")
GROUND_STEPS = Limit("HXDSL_MAX_GROUND_STEPS", 60_000_000, "grounding steps")
CONDITIONS = Limit("HXDSL_MAX_CONDITIONS", 5_000, "atoms and conditions")
ALTERNATIVES = Limit("HXDSL_MAX_ALTERNATIVES", 20_000, "alternatives")
PARAMETERS = Limit("HXDSL_MAX_PARAMETERS", 50_000_000, "network parameters")
ONNX_BYTES = Limit("HXDSL_MAX_ONNX_BYTES", 3_000_000_000, "bytes to run in")
ONNX_SECONDS = Limit("HXDSL_MAX_ONNX_SECONDS", 10, "seconds for a batch")
PIXELS = Limit("HXDSL_MAX_PIXELS", 100_000_000, "pixels")
TABLE_CELLS = Limit("HXDSL_MAX_TABLE_CELLS", 200_000_000, "table cells")
LAYER_WIDTH = Limit("HXDSL_MAX_LAYER_WIDTH", 100_000, "units in a layer")
DIAGRAM_STEPS = Limit("HXDSL_MAX_DIAGRAM_STEPS", 100_000_000, "decision diagram steps")
CONNECTIONS = Limit("HXDSL_MAX_CONNECTIONS", 50_000_000, "connections to bound")


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
