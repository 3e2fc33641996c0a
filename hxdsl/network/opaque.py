"""A classifier that can be run, and so predicted with and attributed, but not bounded."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.errors import HxError
from hxdsl.network.onnx.file import read_model
from hxdsl.network.onnx.runtime import Session


@dataclass(frozen=True, eq=False)
class OpaqueNetwork:
    model: bytes = field(repr=False)  # ONNX, from flat values to logits
    operator: str  # the first one that cannot be bounded
    inputs: int
    outputs: int
    place: str

    @staticmethod
    def load(path: Path, operator: str) -> "OpaqueNetwork":
        model = read_model(path)
        ends = (*model.graph.input, *model.graph.output)
        shapes = [[axis.dim_value for axis in end.type.tensor_type.shape.dim] for end in ends]
        if [len(shape) for shape in shapes] != [2, 2]:
            raise HxError(f"{path}: is not the file that `hxc build` wrote")
        (_, inputs), (_, outputs) = shapes
        return OpaqueNetwork(model.SerializeToString(), operator, inputs, outputs, str(path))

    def logits(self, values: Floats) -> Floats:
        """(batch, inputs) -> (batch, outputs), or one input -> (outputs,)."""
        if len(values) == 0:
            return np.empty((0, self.outputs))
        (logits,) = self._session.run(np.atleast_2d(values))
        if logits.shape[1] != self.outputs or np.isnan(logits).any():
            raise HxError(f"{self.place}: gives NaN, or not {self.outputs} logits, on this input")
        return np.asarray(logits if values.ndim > 1 else logits[0], dtype=np.float64)

    @cached_property
    def _session(self) -> Session:
        return Session(self.model, self.place)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}
