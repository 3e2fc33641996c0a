"""Plain values, typed or as text, and the labels that they stand for."""

import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from hxdsl.bundle.signature import Interval, Label, NoFact, Variable
from hxdsl.errors import HxError, did_you_mean
from hxdsl.reading.table_cells import cell_number, cell_text, find_symbol
from hxdsl.reading.table_floats import as_typed
from hxdsl.values import Value

MOST_AXES = 64  # as in NumPy
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_MARKED_NUMBER = re.compile(r"\d[,'\s]\w")  # such as "1,500" or "3 kg"
_PLAIN = (bool, int, float, str)
_TRUTHS = {"true": True, "false": False, "yes": True, "no": False}
_BLANKS = frozenset({"", "?", "na", "n/a", "null", "none", "missing"})


def scalar(value: object, place: str) -> Value | None:
    """A Python value from one of NumPy's, torch's or JSON's."""
    if hasattr(value, "tolist") and np.size(listed := value.tolist()) == 1:
        value = np.ravel(listed).tolist()[0]
    if value is None or isinstance(value, _PLAIN):
        return value
    if isinstance(value, Decimal):  # as databases and Parquet give
        return float(value)
    raise HxError(f"{place}: expected one plain value, not a {type(value).__name__}")


def parse_json(text: str, place: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise HxError(f"{place}: is not JSON: {error.msg} at column {error.colno}") from None
    except (RecursionError, ValueError):
        raise HxError(f"{place}: is nested too deeply, or has too long a number") from None


def split_text(text: str, place: str) -> list[object]:
    """A list in one argument or cell: JSON, or values parted by commas."""
    if text.lstrip().startswith("[") and text.rstrip().endswith("]"):
        return flatten(parse_json(text, place), place)
    return [part.strip() for part in text.split(",")]


def flatten(given: object, place: str = "a list") -> list[object]:
    """The plain values of nested lists, arrays or tensors, in row-major order."""
    values, waiting = [], [iter([given])]
    while waiting:
        for item in waiting[-1]:
            item = item.tolist() if hasattr(item, "tolist") else item
            if isinstance(item, (list, tuple, range)):
                if len(waiting) > MOST_AXES:  # as when a list holds itself
                    raise HxError(f"{place}: is nested too deeply")
                waiting.append(iter(item))
                break
            values.append(item)
        else:
            waiting.pop()
    return values


def parse_number(text: str) -> int | float | None:
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(text):
        return None
    return int(text) if len(text) < 100 and text.lstrip("+-").isdecimal() else float(text)


def parse_truth(text: str) -> bool | None:
    return _TRUTHS.get(text.strip().lower())


def is_blank(value: Value | None) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in _BLANKS)


def find_label(labels: Sequence[Label], value: Value) -> int | None:
    """The position of the label that a value equals, spells or lies in."""
    for reading in _readings(value):
        if reading in labels:
            return labels.index(reading)
        if not isinstance(reading, str) and _is_number(reading):
            for position, label in enumerate(labels):
                if isinstance(label, Interval) and reading in label:
                    return position
    return None


def _is_number(value: Value | None) -> bool:
    return not isinstance(value, bool | str | None) and abs(value) < 1e308


def _readings(value: Value) -> list[Value]:
    """What a value may mean, the most literal first."""
    if isinstance(value, str):
        readings = [value, cell_text(value), parse_number(value), parse_truth(value)]
        return [reading for reading in readings if reading is not None]
    if isinstance(value, bool):
        return [str(value), str(value).lower(), str(value).upper(), value]
    whole = isinstance(value, float) and value.is_integer()
    return [value, str(int(value) if whole else value)]


def label_of(variable: Variable, value: Value | None) -> int:
    """The position of a plain input's label. None is absent or missing."""
    labels = variable.labels
    if labels[-1] is NoFact.OTHER:
        return _label_of_cell(labels, value)
    if value is None and NoFact.ABSENT in labels and NoFact.MISSING not in labels:
        return labels.index(NoFact.ABSENT)
    position = None if value is None else find_label(labels, value)
    if position is not None:
        return position
    if NoFact.MISSING in labels and is_blank(value):
        return labels.index(NoFact.MISSING)
    raise HxError(f"{variable.name}: {refusal(labels, value)}")


def _label_of_cell(labels: Sequence[Label], cell: Value | None) -> int:
    """A table's cell is read exactly as the rule learner read it, and is never refused."""
    number = cell_number(cell)
    if number is not None:
        for position, label in enumerate(labels):
            if isinstance(label, Interval) and number in label:
                return position
    symbol = find_symbol(cell, [label for label in labels if isinstance(label, str)])
    return labels.index(NoFact.OTHER if symbol is None else symbol)


def _cell(variable: Variable, given: object) -> Value:
    number, text = cell_number(given), cell_text(given)
    if not isinstance(variable.labels[0], Interval):
        return text
    if number is None and _MARKED_NUMBER.search(text) and text not in variable.labels:
        raise HxError(
            f"{variable.name}: {text!r:.60} is not a plain number; "
            "write it with a decimal point, and no unit or thousands marks"
        )
    if number is None:
        return text
    if (typed := as_typed(number)) == number:
        return number
    ends = (end for i in variable.labels if isinstance(i, Interval) for end in (i.low, i.high))
    return number if number in ends else typed  # a rule may name the widened number itself


def plain_value(variable: Variable, given: object) -> Value | None:
    """A checked value in its own type, so that "30" and 30.0 both give the label 30."""
    if variable.labels[-1] is NoFact.OTHER:
        return _cell(variable, given)
    value = scalar(given, variable.name)
    if isinstance(value, float) and not math.isfinite(value):
        hint = "; give a missing value as None or null" * (NoFact.MISSING in variable.labels)
        raise HxError(f"{variable.name}: {value} is not a finite number{hint}")
    label = variable.labels[label_of(variable, value)]
    if not isinstance(label, Interval | NoFact):
        return label
    if is_blank(value):
        return None
    number = parse_number(value) if isinstance(value, str) else None
    return value if number is None else number


def value_of(label: Label) -> Value | None:
    """Some value that has the label."""
    if not isinstance(label, Interval):
        if label is NoFact.OTHER:
            return f"<{label.value}>"  # None would be read as an empty cell, which may be a label
        return None if isinstance(label, NoFact) else label
    return label.member()


def refusal(labels: Sequence[Label], value: Value | None) -> str:
    """Why a value has none of the labels."""
    intervals = [label for label in labels if isinstance(label, Interval)]
    if intervals:
        if not _is_number(parse_number(value) if isinstance(value, str) else value):
            return f"{value!r:.60} is not a number such as 1234.5"
        low, high = min(i.low for i in intervals), max(i.high for i in intervals)
        return f"{value} is outside its range, {low:g} to {high:g}"
    known = [label for label in labels if not isinstance(label, Interval | NoFact)]
    expected = f"expected one of {spell_labels(known)}"
    if value is None or value == "":
        return f"has no value; {expected}"
    hint = did_you_mean(str(value), (label for label in known if isinstance(label, str)))
    return f"{expected}, not {spell_labels([value])[:60]}" + (f"; {hint}" if hint else "")


def spell_labels(labels: Sequence[Value]) -> str:
    words = [str(label).lower() if isinstance(label, bool) else repr(label) for label in labels]
    return ", ".join(words if len(words) <= 12 else [*words[:5], "…", words[-1]])
