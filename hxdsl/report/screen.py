"""The terminal that a report is drawn for, which may belong to another process."""

import os
import shutil
import sys
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Screen:
    width: int = 88
    styled: bool = False

    @classmethod
    def of_stdout(cls) -> "Screen":
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        width = min(100, shutil.get_terminal_size((cls().width, 24)).columns)
        return cls(max(20, width), sys.stdout.isatty() and not plain)
