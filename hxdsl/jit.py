"""The one way to declare a Numba kernel."""

import hashlib
import inspect
import os
import stat
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_KEPT = "compiling kernels for this machine; later runs reuse them"
_NOT_KEPT = "compiling kernels, as every run will until NUMBA_CACHE_DIR names a writable folder"


def kernel(**options: Any) -> Callable[[Kernel], Kernel]:
    """`numba.njit` without the GIL, and cached wherever a cache can be written."""

    def compile_lazily(function: Kernel) -> Kernel:
        function.__qualname__ += f"_{_fingerprint(function.__module__)}"  # names its cache file
        with suppress(RuntimeError):  # neither the package folder nor the home folder is writable
            return cast(Kernel, numba.njit(cache=True, nogil=True, **options)(function))
        if folder := _private_folder():
            numba.config.CACHE_DIR = str(folder)
        return cast(Kernel, numba.njit(cache=bool(folder), nogil=True, **options)(function))

    return compile_lazily


@cache
def _fingerprint(module_name: str) -> str:
    """Of a module, and the kernels, numbers and named tuples that it imports.

    Numba watches a kernel's own file only, and would run old proof code after an edit to another.
    """
    module = sys.modules[module_name]
    imported = [
        value.py_func.__qualname__ if is_jitted(value) else getattr(value, "_fields", value)
        for value in vars(module).values()
        if is_jitted(value)
        or isinstance(value, int | float)
        or (isinstance(value, type) and issubclass(value, tuple))
    ]
    source = Path(inspect.getfile(module)).read_bytes()
    return hashlib.sha256(source + repr(imported).encode()).hexdigest()[:12]


@cache
def _private_folder() -> Path | None:
    """In the temp folder, if nobody else can have put a pickle there or can swap it."""
    with suppress(OSError, AttributeError):  # Windows has no `getuid`
        folder = Path(tempfile.gettempdir()) / f"hxdsl-kernels-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        own, parent = folder.lstat(), folder.parent.stat()
        ours = stat.S_ISDIR(own.st_mode) and own.st_uid == os.getuid() and not own.st_mode & 0o077
        guarded = parent.st_mode & stat.S_ISVTX or not parent.st_mode & 0o022
        if ours and guarded and parent.st_uid in (0, os.getuid()) and os.access(folder, os.W_OK):
            return folder
    return None


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Numba sends this event only when its cache misses."""

    said = False

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if not self.said and dispatcher.py_func.__module__.startswith("hxdsl."):
            self.said = True
            print(_KEPT if dispatcher.stats.cache_path else _NOT_KEPT, file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
