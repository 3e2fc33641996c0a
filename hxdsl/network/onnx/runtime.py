"""Runs a graph that takes rows of float32 values."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from hxdsl.errors import HxError

_ROWS_AT_ONCE = 256


class Session:
    def __init__(self, model: bytes, place: object) -> None:
        self._place = place
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers spread instances over the cores themselves
        options.log_severity_level = 4
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        with self._blaming_the_file():
            self._session = onnxruntime.InferenceSession(
                model, options, ["CPUExecutionProvider"], enable_fallback=False
            )

    def evaluate(self, feeds: dict[str, Any]) -> list[Any]:
        with self._blaming_the_file():
            return list(self._session.run(None, feeds))

    def run(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Each output as (rows, width), even if the graph's batch has a fixed size."""
        with self._blaming_the_file():
            (source,) = self._session.get_inputs()
            fixed = source.shape[0] if isinstance(source.shape[0], int) else None
            step, parts = fixed or _ROWS_AT_ONCE, []
            for start in range(0, len(rows), step):
                batch = rows[start : start + step].astype(np.float32)
                size = fixed or len(batch)
                outputs = self.evaluate({source.name: np.resize(batch, (size, rows.shape[1]))})
                parts.append([np.reshape(out, (size, -1))[: len(batch)] for out in outputs])
        return [np.concatenate(output) for output in zip(*parts, strict=True)]

    def shapes(self, row: NDArray[Any]) -> list[tuple[int, ...]]:
        """Each output's shape after its batch axis, which a graph need not declare."""
        (source,) = self._session.get_inputs()
        size = source.shape[0] if isinstance(source.shape[0], int) else 1
        outputs = self.evaluate({source.name: np.tile(row.astype(np.float32), (size, 1))})
        return [np.shape(output)[1:] for output in outputs]

    @contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except HxError:
            raise
        except Exception as error:  # onnxruntime's errors share no other base class
            reason = " ".join(re.split(" : |, Error ", str(error))[-1].split())
            raise HxError(f"{self._place}: onnxruntime cannot run it: {reason:.400}") from None
