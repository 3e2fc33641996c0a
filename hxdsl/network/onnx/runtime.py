"""Runs a graph that takes rows of float32 values."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Timer
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from hxdsl.errors import HxError
from hxdsl.limits import ONNX_BYTES, ONNX_SECONDS

_ROWS_AT_ONCE, _VALUES_AT_ONCE = 256, 1 << 18
_LOOP = b"\x22\x04Loop"  # a node's operator, as it is stored. No other can run without end.
_NEWER = {  # as onnxruntime says it
    "IR version": r"model IR version: (\d+), max supported IR version: (\d+)",
    "opset": r"Opset (\d+) is under development.* is till opset (\d+)",
}


@cache
def _bound_memory() -> None:
    """A file of a few bytes can ask for a tensor of any size."""
    kinds = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    arena = onnxruntime.OrtArenaCfg({"max_mem": ONNX_BYTES.value})
    onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", *kinds), arena)


class Session:
    def __init__(self, model: bytes, place: object) -> None:
        self._place, self._loops = place, _LOOP in model
        _bound_memory()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers spread instances over the cores themselves
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.log_severity_level = 4
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        with self._blaming_the_file():
            self._session = onnxruntime.InferenceSession(
                model, options, ["CPUExecutionProvider"], enable_fallback=False
            )

    def evaluate(self, feeds: dict[str, Any]) -> list[Any]:
        with self._blaming_the_file(), self._patience() as options:
            return list(self._session.run(None, feeds, options))

    def run(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Each output as (rows, width), even if the graph's batch has a fixed size."""
        with self._blaming_the_file():
            (source,) = self._session.get_inputs()
            fixed = source.shape[0] if isinstance(source.shape[0], int) else None
            step, parts = fixed or min(_ROWS_AT_ONCE, 1 + _VALUES_AT_ONCE // rows.shape[1]), []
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
    def _patience(self) -> Iterator[onnxruntime.RunOptions | None]:
        if not self._loops:
            yield None
            return
        options = onnxruntime.RunOptions()
        timer = Timer(ONNX_SECONDS.value, setattr, (options, "terminate", True))
        timer.start()
        try:
            yield options
        finally:
            timer.cancel()

    @contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except HxError:
            raise
        except Exception as error:  # onnxruntime's errors share no other base class
            raise HxError(f"{self._place}: {_cause(str(error))}") from None


def _cause(message: str) -> str:
    for words, limit in (("terminate flag", ONNX_SECONDS), ("Available memory", ONNX_BYTES)):
        if words in message:
            return f"needs {limit.refusal}; {limit.hint}"
    for what, pattern in _NEWER.items():
        if found := re.search(pattern, message):
            return (
                f"has ONNX {what} {found[1]}, and this onnxruntime reads up to {found[2]}; "
                f"upgrade onnxruntime, or export it with an older {what}"
            )
    reason = " ".join(re.split(" : |, Error ", message)[-1].split())
    return f"onnxruntime cannot run it: {reason:.400}"
