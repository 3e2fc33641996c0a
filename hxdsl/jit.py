"""The one way to declare a Numba kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Kernel], Kernel]:
    """`numba.njit` without the GIL, and cached wherever a cache can be written."""

    def compile_lazily(function: Kernel) -> Kernel:
        try:
            return cast(Kernel, numba.njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # neither the package folder nor the home folder is writable
            return cast(Kernel, numba.njit(nogil=True, **options)(function))

    return compile_lazily
