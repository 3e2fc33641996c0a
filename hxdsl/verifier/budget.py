"""How much work a question may take."""

from dataclasses import dataclass

from hxdsl.verifier.query import Stop

DEFAULT_WORK = 3e10  # for one input: about five seconds
SLICE = 5e7  # between two looks at the stop signal
CALL_COST = 5e4  # what Python adds to each call of a kernel
SHARE = 1 / 2  # of what is left, for one check
VAST_SHARE = 1 / 12  # of what is left, where nothing will be proved minimal and more adds little


def narrowed_at_once(pass_cost: float) -> int:
    """How many ReLUs one kernel call may bound again, each for up to two passes."""
    return int(min(256, 1 + 5 * SLICE / pass_cost))


@dataclass(slots=True)
class Budget:
    """Work is counted, not timed, so that results repeat."""

    stop: Stop
    left: float

    @classmethod
    def of(cls, stop: Stop | None, work: float) -> "Budget":
        return cls(stop or Stop(), work)

    @property
    def effort(self) -> float:
        return max(SHARE * self.left, SLICE)

    def over(self) -> bool:
        return self.left <= 0.0 or self.stop.due()
