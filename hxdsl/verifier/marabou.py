"""Marabou as an engine. It works in a child process, since only killing it stops it."""

import subprocess
import sys
import time
from dataclasses import replace
from math import ceil
from multiprocessing import Pipe
from queue import Empty, SimpleQueue

from hxdsl.arrays import Bools, Floats
from hxdsl.errors import HxError
from hxdsl.verifier.prover import BuiltinProver
from hxdsl.verifier.query import Answer, Query, Stop, Verdict

WORK_A_SECOND = 2e8  # far below the built-in rate, as Marabou needs minutes for a picture
_POLL_SECONDS = 0.05

_idle: "SimpleQueue[_Child]" = SimpleQueue()  # kept between queries, as one takes a while to start


def require_marabou() -> None:
    try:
        import maraboupy  # noqa: F401
    except ImportError:
        raise HxError(
            "the engine `marabou` needs maraboupy: install `hxdsl[marabou]`, "
            "which exists for Python 3.11 on x86-64 Linux and macOS"
        ) from None


class MarabouProver:
    """Marabou's tolerances are near the margin, and it can say "unsat" of a query that has a
    solution. So its "unsat" is a proof only once the built-in engine has checked it."""

    def __init__(self, query: Query, stop: Stop) -> None:
        require_marabou()
        self._query, self._stop = query, stop
        self._referee = BuiltinProver(query, stop)

    def check(self, free: Bools, work: float) -> Answer:
        query, started = self._query, time.monotonic()
        seconds = work / WORK_A_SECOND
        stop = replace(self._stop, deadline=min(self._stop.deadline, started + seconds))
        threats = [[(h, c.rival) for c in threat for h in c.holders] for threat in query.threats]
        # Inside the margin, since Marabou's points lie on the edge of what is asked, or just past.
        target = query.margin / 2
        request = (query.region.network, *query.region.box(free), threats, target, ceil(seconds))
        verdict, point = _ask(request, stop)
        spent = (time.monotonic() - started) * WORK_A_SECOND
        if verdict is Verdict.UNKNOWN:
            return Answer(verdict, None, spent)
        if point is not None and query.replay(point).min() <= query.margin:
            return Answer(Verdict.REFUTED, point, spent)
        answer = self._referee.check(free, work)
        return replace(answer, work=answer.work + spent)

    def close(self) -> None:
        self._referee.close()


def _ask(request: object, stop: Stop) -> tuple[Verdict, Floats | None]:
    try:
        child = _idle.get_nowait()
    except Empty:
        child = _Child()
    reply = None
    try:
        reply = child.ask(request, stop)
    finally:
        if reply is None:
            child.kill()
    if reply is None:
        return Verdict.UNKNOWN, None
    _idle.put(child)
    return Verdict[reply[0]], reply[1]


class _Child:
    """It ends by itself when the pipe closes."""

    def __init__(self) -> None:
        self._pipe, its_end = Pipe()
        with its_end:  # not `multiprocessing.Process`, which a Dask worker may not start
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "hxdsl.verifier.marabou_child", str(its_end.fileno())],
                pass_fds=[its_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )

    def ask(self, request: object, stop: Stop) -> tuple[str, Floats | None] | None:
        """None at the stop, or if Marabou crashed."""
        try:
            self._pipe.send(request)
            while not stop.due():
                if self._pipe.poll(_POLL_SECONDS):
                    verdict, point = self._pipe.recv()
                    return verdict, point
        except (EOFError, OSError):
            pass
        return None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()
