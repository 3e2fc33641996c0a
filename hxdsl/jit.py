"""The one way to declare a Numba kernel."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Kernel], Kernel]:
    """`numba.njit` without the GIL, and cached wherever a cache can be written."""

    def compile_lazily(function: Kernel) -> Kernel:
        try:
            return cast(Kernel, numba.njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # neither the package folder nor the home folder is writable
            return cast(Kernel, numba.njit(nogil=True, **options)(function))

    return compile_lazily


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Numba sends this event only when its cache misses."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("hxdsl."):
            self.said = True
            print("compiling kernels for this machine; later runs reuse them", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
