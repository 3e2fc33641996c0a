"""Scallop's value types, and how its operators and casts compute on each.

An operation without a result raises ArithmeticError or ValueError, which drops the row.
"""

import math
import operator
import re
from collections.abc import Callable
from ctypes import c_float
from decimal import Decimal
from functools import cache
from typing import Any, TypeAlias

from hxdsl.values import Value

Function: TypeAlias = Callable[..., Any]
FAILURES = (ArithmeticError, ValueError)

WIDTHS = {
    f"{sign}{size}": 64 if size == "size" else int(size)
    for sign in "iu"
    for size in ("32", "8", "16", "64", "128", "size")
}
INTEGERS = frozenset(WIDTHS)
SIGNED = frozenset(name for name in WIDTHS if name[0] == "i")
FLOATS = frozenset(("f32", "f64"))
NUMBERS = INTEGERS | FLOATS
STRINGS = frozenset(("String", "&str"))
ALL_TYPES = NUMBERS | STRINGS | {"bool", "char", "Symbol", "Entity"}

_INTEGER_TEXT = re.compile(r"[+-]?[0-9]+")
_FLOAT_TEXT = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)", re.I)


@cache
def bounds(kind: str) -> tuple[int, int]:
    low = -(1 << WIDTHS[kind] - 1) if kind in SIGNED else 0
    return low, low + (1 << WIDTHS[kind]) - 1


def _double(x: float) -> float:
    """Values are keys of tables, so NaN is no value, and zero has no sign."""
    if x != x:
        raise ArithmeticError
    return x + 0.0


def _single(x: float) -> float:
    if x != x:
        raise ArithmeticError
    return c_float(x).value + 0.0


@cache
def narrowing(kind: str) -> Function:
    """What brings an exact result into a number type: floats round, integers wrap."""
    if kind in FLOATS:
        return _single if kind == "f32" else _double
    low, high = bounds(kind)
    return lambda x: (x - low) % (high - low + 1) + low


def fit(value: Any, kind: str) -> Value:
    """A literal or a label as a value of its type; ValueError if it does not fit."""
    if kind in FLOATS:
        rounded: float = narrowing(kind)(value if type(value) is float else float(str(value)))
        if math.isinf(rounded):
            raise ValueError(value)
        return rounded
    if kind in INTEGERS:
        low, high = bounds(kind)
        if not low <= value <= high or value != int(value):
            raise ValueError(value)
        return int(value)
    plain: Value = value
    return plain


def can_hold(kind: str, label: Value) -> bool:
    if isinstance(label, bool):
        return kind == "bool"
    if isinstance(label, str):
        return kind in STRINGS or kind == "Symbol" or (kind == "char" and len(label) == 1)
    if isinstance(label, int) and kind in INTEGERS:
        return bounds(kind)[0] <= label <= bounds(kind)[1]
    return kind in FLOATS


def shortest(x: float) -> float:
    """The shortest decimal that reads as this f32: 0.1, not 0.10000000149."""
    for pattern in ("%.6g", "%.7g", "%.8g"):
        if c_float(candidate := float(pattern % x)).value == x:
            return candidate
    return float(f"{x:.9g}")


def as_text(value: Any, kind: str) -> str:
    if kind == "bool":
        return "true" if value else "false"
    if kind == "Entity":
        return f"entity({value:#x})"
    if kind in FLOATS and math.isfinite(value):
        digits = Decimal(repr(shortest(value) if kind == "f32" else value))
        return f"{digits:f}".removesuffix(".0")
    return str(value)


def truncated_division(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _float_division(a: float, b: float) -> float:
    return a / b if b else a * math.inf


def _integer_operator(symbol: str, kind: str) -> Function:
    low, high = bounds(kind)
    wrap = narrowing(kind)
    return {
        "+": lambda a, b: x if low <= (x := a + b) <= high else min(max(x, low), high),
        "-": lambda a, b: x if low <= (x := a - b) <= high else min(max(x, low), high),
        "*": lambda a, b: x if low <= (x := a * b) <= high else wrap(x),
        "/": lambda a, b: wrap(truncated_division(a, b)),
        "%": lambda a, b: a - b * truncated_division(a, b),
    }[symbol]


COMPARISONS: dict[str, Function] = {
    "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
CONNECTIVES: dict[str, Function] = {"&&": operator.and_, "||": operator.or_, "^": operator.xor}
_ON_FLOATS: dict[str, Function] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _float_division, "%": math.fmod,
}  # fmt: skip


def binary_operator(symbol: str, kind: str) -> Function:
    """`kind` is the type of the operands."""
    if symbol not in _ON_FLOATS:
        return COMPARISONS.get(symbol) or CONNECTIVES[symbol]
    if kind in INTEGERS:
        return _integer_operator(symbol, kind)
    if kind in FLOATS:
        exact, rounded = _ON_FLOATS[symbol], narrowing(kind)
        return lambda a, b: rounded(exact(a, b))
    return operator.add


def unary_operator(symbol: str, kind: str) -> Function:
    if symbol == "!":
        return operator.not_
    narrow = narrowing(kind)
    return (lambda x: narrow(-x)) if symbol == "-" else operator.pos


def parse_number(text: str, kind: str) -> Value:
    if not (_FLOAT_TEXT if kind in FLOATS else _INTEGER_TEXT).fullmatch(text):
        raise ValueError(text)
    value: Value = narrowing(kind)(float(text)) if kind in FLOATS else fit(int(text), kind)
    return value


def cast(source: str, target: str) -> Function | None:
    """None if Scallop has no such cast."""
    if source == target:
        return lambda x: x
    if target == "String":
        return lambda x: as_text(x, source)
    if target not in NUMBERS:
        return None
    if source in STRINGS or source == "char":
        return lambda text: parse_number(text, target)
    if source in FLOATS and target in INTEGERS:
        low, high = bounds(target)
        return lambda x: int(min(max(x, low), high))
    return narrowing(target) if source in NUMBERS else None


def printed(row: tuple[Any, ...], types: tuple[str, ...]) -> tuple[Any, ...]:
    """An f32 leaves as the decimal that Scallop prints for it, which keeps the order."""
    return tuple([shortest(v) if kind == "f32" else v for v, kind in zip(row, types, strict=True)])
