"""A task's right answer, as a decision of the output relation."""

from collections.abc import Sequence

import numpy as np

from hxdsl.errors import HxError
from hxdsl.reading.labels import parse_json, parse_number, parse_truth, scalar
from hxdsl.values import Decision, Row, Value

ANSWER = "answer"


def read_answer(given: object, types: Sequence[str]) -> Decision:
    """`types` are Scallop's, one for each column of the output relation."""
    if isinstance(given, str) and given.strip().startswith("[") and given.strip().endswith("]"):
        try:
            given = parse_json(given, ANSWER)
        except HxError:
            if list(types) != ["String"]:
                raise
    items = _listed(given)
    if items is None:
        value = scalar(given, ANSWER)
        if value is None or value == "":
            return ()
        if not types:
            return ((),) if _typed(value, "bool") else ()
        items = [value]
    if len(types) > 1 and items and all(_listed(item) is None for item in items):
        items = [items]
    return tuple(sorted({_row(item, types) for item in items}))


def _listed(given: object) -> list[object] | None:
    given = given.tolist() if hasattr(given, "tolist") else given
    return list(given) if isinstance(given, list | tuple | set | frozenset) else None


def _row(item: object, types: Sequence[str]) -> Row:
    cells = _listed(item)
    cells = [item] if cells is None else cells
    if len(cells) != len(types):
        raise HxError(
            f"{ANSWER}: the output relation has {len(types)} columns, but {item!r:.60} "
            f"has {len(cells)}"
        )
    return tuple(_typed(scalar(cell, ANSWER), t) for cell, t in zip(cells, types, strict=True))


def _typed(value: Value | None, kind: str) -> Value:
    if kind != "bool" and not kind[1:].isdecimal() and kind not in ("isize", "usize"):
        if value is None:
            raise HxError(f"{ANSWER}: expected text, not null")
        return str(value)
    number = parse_number(value) if isinstance(value, str) else value
    if kind == "bool":
        truth = parse_truth(str(value))
        if truth is not None or number in (0, 1):
            return bool(truth or number)
        raise HxError(f"{ANSWER}: expected true or false, not {value!r:.60}")
    if number is not None and abs(number) < 1e300:
        if kind == "f32" and abs(number) <= float(np.finfo(np.float32).max):
            return float(str(np.float32(number)))  # as the rules hold it: its shortest decimal
        if kind == "f64":
            return float(number)
        if not kind.startswith("f") and number == int(number):
            return int(number)
    wanted = "a number" if kind.startswith("f") else "a whole number"
    raise HxError(f"{ANSWER}: expected {wanted}, not {value!r:.60}")
