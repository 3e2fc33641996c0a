"""A range of numbers cut into the intervals that no comparison tells apart."""

import math
from collections.abc import Iterable
from itertools import pairwise

from hxdsl.bundle.signature import Interval
from hxdsl.logic.library import scalars

# A cut lies just below a number or just above it.
Cut = tuple[float, int]
_BELOW, _ABOVE = 0, 1
_SIDES = {
    "<": (_BELOW,), ">=": (_BELOW,), "<=": (_ABOVE,), ">": (_ABOVE,),
    "==": (_BELOW, _ABOVE), "!=": (_BELOW, _ABOVE),
}  # fmt: skip


def cut(
    low: float, high: float, comparisons: Iterable[tuple[str, float]], *, single: bool
) -> dict[Interval, float]:
    """Ascending intervals that cover `low..high`, each with a number that stands for it.

    Every float of the column's type (f32 if `single`) lies in exactly one, and answers each
    comparison as that interval's number does.
    """
    first = (_rounded(low, single), _BELOW if math.isfinite(_rounded(low, single)) else _ABOVE)
    last = (_rounded(high, single), _ABOVE if math.isfinite(_rounded(high, single)) else _BELOW)
    cuts = {(_rounded(c, single), side) for op, c in comparisons for side in _SIDES[op]}
    inner = sorted(cut for cut in cuts if first < cut < last)
    intervals = (_between(*ends, single) for ends in pairwise([first, *inner, last]))
    members = {interval: interval.member() for interval in intervals}
    return {interval: _rounded(x, single) for interval, x in members.items() if x is not None}


def _between(start: Cut, end: Cut, single: bool) -> Interval:
    """The ends are as they were written: 2.2, where its f32 is 2.200000047683716."""
    low, high = (scalars.shortest(x) if single else x for x, _ in (start, end))
    return Interval(low, high, start[1] == _BELOW, end[1] == _ABOVE, single)


def _rounded(x: float, single: bool) -> float:
    return float(scalars.narrowing("f32")(x) if single else x)
