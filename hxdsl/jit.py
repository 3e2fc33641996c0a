"""The one way to declare a Numba kernel, and the cache of their machine code.

Numba's own cache watches only a kernel's file, needs a folder that it can write even to read it,
raises on a damaged file or a full disk, and loads the whole compiler before the first kernel.
"""

import hashlib
import inspect
import os
import pickle
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import is_jitted
from numba.misc.appdirs import user_cache_dir

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_DIGEST_BYTES = hashlib.sha256().digest_size
_KEPT = "compiling kernels for this machine; later runs reuse them"
_NOT_KEPT = "compiling kernels, as every run will until NUMBA_CACHE_DIR names a folder with room"


def kernel(**options: Any) -> Callable[[Kernel], Kernel]:
    """`numba.njit` without the GIL, and cached wherever a cache can be written."""

    def compile_lazily(function: Kernel) -> Kernel:
        function.__qualname__ += f"_{_fingerprint(function.__module__)}"
        dispatcher = numba.njit(nogil=True, **options)(function)
        dispatcher._cache = _Cache(function)
        return cast(Kernel, dispatcher)

    return compile_lazily


@cache
def _fingerprint(module_name: str) -> str:
    """Of a module, and the kernels, numbers and named tuples that it imports."""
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


class _Cache(NullCache):  # type: ignore[misc]
    """One file for each kernel, signature and machine: a checksum, then Numba's pickle."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._beside = Path(inspect.getfile(function)).parent / "__pycache__"

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context.codegen())
        for folder in self._folders():
            with suppress(OSError):
                stored = (folder / name).read_bytes()
                digest, pickled = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
                if digest == hashlib.sha256(pickled).digest():
                    rtsys.initialize(context)
                    return CompileResult._rebuild(context, *pickle.loads(pickled))
        if self._name.startswith("hxdsl."):
            kept = any(map(_is_writable, self._folders()))
            _say_once(_KEPT if kept else _NOT_KEPT)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        name, pickled = self._file_name(signature, compiled.codegen), dumps(compiled._reduce())
        stored = hashlib.sha256(pickled).digest() + pickled
        if not any(_write(folder / name, stored) for folder in self._folders()):
            _say_once(_NOT_KEPT)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        tools = numba.__version__, sys.implementation.cache_tag, numba.config.BOUNDSCHECK
        key = repr((signature, codegen.magic_tuple(), tools))
        return f"{self._name}.{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"

    def _folders(self) -> Iterator[Path]:
        if numba.config.CACHE_DIR:
            yield Path(numba.config.CACHE_DIR) / "hxdsl"
        else:
            yield self._beside
            if (home := Path(user_cache_dir("hxdsl", False))).is_absolute():  # else there is none
                yield home
        if private := _private_folder():
            yield private


@cache
def _private_folder() -> Path | None:
    """In the temp folder, if nobody else can have put a pickle there or can swap it."""
    with suppress(OSError, AttributeError):  # Windows has no `getuid`
        folder = Path(tempfile.gettempdir()) / f"hxdsl-kernels-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        own, parent = folder.lstat(), folder.parent.stat()
        ours = stat.S_ISDIR(own.st_mode) and own.st_uid == os.getuid() and not own.st_mode & 0o077
        guarded = parent.st_mode & stat.S_ISVTX or not parent.st_mode & 0o022
        if ours and guarded and parent.st_uid in (0, os.getuid()):
            return folder
    return None


@cache
def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return True
    return False


def _write(path: Path, content: bytes) -> bool:
    """Whole or not at all, as other processes may be reading and writing the same file."""
    partial = path.with_suffix(f".{os.urandom(8).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError:
        with suppress(OSError):
            partial.unlink()
        return False
    return True


@cache
def _say_once(message: str) -> None:
    print(message, file=sys.stderr)
