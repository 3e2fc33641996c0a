"""The rules see one number for each interval of an input. A reader is shown the interval."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import isfinite
from typing import TypeAlias

from hxdsl.bundle.signature import Interval
from hxdsl.circuit.program import value_text
from hxdsl.logic.checker import CheckedProgram
from hxdsl.logic.grounding.ledger import Values
from hxdsl.logic.thresholds import carriers

Intervals: TypeAlias = Mapping[str, Mapping[float, Interval]]  # by input relation and stand-in


class StandIns:
    def __init__(self, checked: CheckedProgram, intervals: Intervals) -> None:
        self._columns: dict[str, dict[int, dict[float, Interval]]] = defaultdict(dict)
        for source, members in intervals.items():
            for relation, column in carriers(checked, source, len(checked.types[source]) - 1):
                known = self._columns[relation].setdefault(column, {})
                for number, interval in members.items():
                    known[number] = _hull(known.get(number, interval), interval)

    @property
    def relations(self) -> Iterable[str]:
        return self._columns.keys()

    def shown(self, relation: str, row: Values, cells: Iterable[str]) -> list[str]:
        """The texts of a row's cells, with each stand-in replaced."""
        texts = list(cells)
        for column, known in self._columns.get(relation, {}).items():
            if row[column] in known:
                texts[column] = _text(known[row[column]])
        return texts


def _hull(a: Interval, b: Interval) -> Interval:
    """Two inputs may flow to one column, and give it the same number."""
    if a is b:
        return a
    low, low_open = min((a.low, not a.low_closed), (b.low, not b.low_closed))
    high, high_closed = max((a.high, a.high_closed), (b.high, b.high_closed))
    return Interval(low, high, not low_open, high_closed)


def _text(interval: Interval) -> str:
    low, high = (value_text(end, "f64") for end in (interval.low, interval.high))
    if low == high:
        return low
    above = f"{'at least' if interval.low_closed else 'above'} {low}"
    below = f"{'at most' if interval.high_closed else 'below'} {high}"
    ends = [above] * isfinite(interval.low) + [below] * isfinite(interval.high)
    return " and ".join(ends) or "any number"
