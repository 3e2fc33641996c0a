"""The plain values that rules, labels and decisions are made of."""

from typing import TypeAlias

Value: TypeAlias = bool | int | float | str
Row: TypeAlias = tuple[Value, ...]
Decision: TypeAlias = tuple[Row, ...]  # the output relation's rows, sorted


def same_answer(decision: Decision, answer: Decision, tolerance: float) -> bool:
    """Whether each row of either has a row of the other within the tolerance."""

    def close(first: Value, second: Value) -> bool:
        if isinstance(first, bool | str) or isinstance(second, bool | str):
            return first == second
        return first == second or abs(first - second) <= tolerance * (1 + 1e-9)

    def covered(rows: Decision, others: Decision) -> bool:
        return all(any(all(map(close, row, other)) for other in others) for row in rows)

    return decision == answer or (covered(decision, answer) and covered(answer, decision))
