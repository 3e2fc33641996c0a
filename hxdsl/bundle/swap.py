"""Putting a finished folder in the place of another, so that one of them is always there."""

import ctypes
import os
import sys
from pathlib import Path

_CURRENT_FOLDER = -100  # AT_FDCWD
_EXCHANGE = 2  # Linux's RENAME_EXCHANGE and macOS's RENAME_SWAP


def swap_folders(new: Path, old: Path) -> None:
    """Afterwards each path holds what the other held."""
    if _exchange(os.fsencode(new), os.fsencode(old)):
        return
    # Windows and some network file systems cannot exchange; nothing is deleted on the way.
    aside = old.rename(old.with_name(f"{old.name}.previous-{os.getpid()}"))
    new.rename(old)
    aside.rename(new)


def flush(folder: Path) -> None:
    """Without this, a power cut could keep the rename and lose the files' content."""
    for path in folder.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())


def _exchange(first: bytes, second: bytes) -> bool:
    if sys.platform == "win32":
        return False
    libc = ctypes.CDLL(None)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_CURRENT_FOLDER, first, _CURRENT_FOLDER, second, _EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and bool(libc.renamex_np(first, second, _EXCHANGE) == 0)
