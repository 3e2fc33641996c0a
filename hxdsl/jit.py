"""The one way to declare a Numba kernel."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Kernel], Kernel]:
    """`numba.njit` without the GIL, and cached wherever a cache can be written."""

    def compile_lazily(function: Kernel) -> Kernel:
        function.__qualname__ += f"_{_fingerprint(function.__module__)}"  # names its cache file
        try:
            return cast(Kernel, numba.njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # neither the package folder nor the home folder is writable
            return cast(Kernel, numba.njit(nogil=True, **options)(function))

    return compile_lazily


@cache
def _fingerprint(module_name: str) -> str:
    """Of a module, and the kernels and numbers that it imports.

    Numba watches a kernel's own file only, and would run old proof code after an edit to another.
    """
    module = sys.modules[module_name]
    imported = [
        value.py_func.__qualname__ if is_jitted(value) else value
        for value in vars(module).values()
        if is_jitted(value) or isinstance(value, int | float)
    ]
    source = Path(inspect.getfile(module)).read_bytes()
    return hashlib.sha256(source + repr(imported).encode()).hexdigest()[:12]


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
