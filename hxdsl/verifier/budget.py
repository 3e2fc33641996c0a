"""How much work a question may take."""

from dataclasses import dataclass

from hxdsl.verifier.query import Stop

DEFAULT_WORK = 6e10  # for one input
SLICE = 5e7  # between two looks at the stop signal
CALL_COST = 5e4  # what Python adds to each call of a kernel
FIRST_SHARE = 1 / 3  # of the budget, for one check
DECAY = 1 / 3  # of a check's work, after each unknown: one hard check foretells more


@dataclass(slots=True)
class Budget:
    """Work is counted, not timed, so that results repeat."""

    stop: Stop
    left: float
    effort: float  # what the next check may spend

    @classmethod
    def of(cls, stop: Stop | None, work: float) -> "Budget":
        return cls(stop or Stop(), work, FIRST_SHARE * work)

    def over(self) -> bool:
        return self.left <= 0.0 or self.stop.due()
