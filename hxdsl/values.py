"""The plain values that rules, labels and decisions are made of."""

from typing import TypeAlias

Value: TypeAlias = bool | int | float | str
Row: TypeAlias = tuple[Value, ...]
Decision: TypeAlias = tuple[Row, ...]  # the output relation's rows, sorted
