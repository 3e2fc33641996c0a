"""What the interpreter needs while trees are built and walked, and only for that long."""

import gc
import sys
from contextlib import ContextDecorator
from threading import Lock

from hxdsl import limits

_FRAMES_A_LEVEL = 6  # of the passes that recurse over a tree


class _Headroom(ContextDecorator):
    """Both settings are the whole process's, so the last user to leave restores them.

    Trees and tables hold no cycles, yet scanning them as they grow would double the time.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._frames, self._collecting = sys.getrecursionlimit(), gc.isenabled()
                wanted = self._frames + _FRAMES_A_LEVEL * limits.NESTING.value
                sys.setrecursionlimit(min(wanted, 2**31 - 1))
                gc.disable()
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setrecursionlimit(self._frames)
                if self._collecting:
                    gc.enable()


headroom = _Headroom()
