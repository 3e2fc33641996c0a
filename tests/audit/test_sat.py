import math
import os
import signal
import subprocess

import pytest
from pysat.examples.genhard import PHP

from hxdsl.audit.sat import Sat
from hxdsl.audit.verdicts import Clock


@pytest.mark.parametrize(("count", "most"), [(5, 0), (5, 2), (700, 400)])
def test_at_most_allows_just_so_many(count, most):
    sat = Sat(Clock(math.inf))
    literals = [sat.fresh() for _ in range(count)]
    sat.at_most(most, literals)
    assert sat.solve(literals[1 : most + 1]) and not sat.solve(literals[: most + 1])


def test_ctrl_c_in_the_solver_is_an_ordinary_interrupt():
    sat = Sat(Clock(math.inf), PHP(13).clauses, 200)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with (
            subprocess.Popen(["sh", "-c", f"sleep 0.5; kill -INT {os.getpid()}"]),
            pytest.raises(KeyboardInterrupt),
        ):
            sat.solve()
    finally:
        signal.signal(signal.SIGINT, before)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])  # PySAT jumps out of a handler
