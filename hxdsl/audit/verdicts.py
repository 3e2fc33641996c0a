"""How a check ends."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Verdict = Literal["confirmed", "refuted", "undecided"]


class Refuted(Exception):
    """The file says something false, or gives evidence that does not show it."""


class Undecided(Exception):
    """A solver ran out of time, or its precision was not enough."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Refuted(otherwise)


@dataclass(slots=True)
class Clock:
    """When the running check must give up."""

    deadline: float = 0.0

    def left(self) -> float:
        if (seconds := self.deadline - time.monotonic()) <= 0:
            raise Undecided("could not decide in time")
        return seconds


@dataclass(frozen=True, slots=True)
class Check:
    statement: str
    run: Callable[[], object]  # raises Refuted or Undecided


@dataclass(frozen=True, slots=True)
class Finding:
    statement: str
    verdict: Verdict
    detail: str = ""
