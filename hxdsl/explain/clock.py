"""An instance's time limit, and Ctrl-C."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from hxdsl.verifier.query import Stop


class Clock:
    def __init__(self, timeout: float | None) -> None:
        self._started = time.monotonic()
        self.stop = Stop(math.inf if timeout is None else self._started + timeout)
        self._cut_short = False

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def stopped(self) -> Literal["timeout", "interrupt"] | None:
        if self.stop.event.is_set():
            return "interrupt"
        return "timeout" if self._cut_short or self.stop.due() else None

    @contextmanager
    def share(self, fraction: float) -> Iterator[Stop]:
        """A part of the time that is left, so that one hard step does not starve the others."""
        now = time.monotonic()
        stop = Stop(now + (self.stop.deadline - now) * fraction, self.stop.event)
        yield stop
        self._cut_short |= stop.due()

    @contextmanager
    def catching_interrupt(self) -> Iterator[None]:
        """A first Ctrl-C asks for the best answer so far; a second one raises as usual."""
        on_main = threading.current_thread() is threading.main_thread()
        if not on_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return

        def wind_up(*_: object) -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self.stop.event.set()

        signal.signal(signal.SIGINT, wind_up)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
