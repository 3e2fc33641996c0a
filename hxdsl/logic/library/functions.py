"""Scallop's built-in functions and foreign predicates. A new one is one more entry here."""

import math
import re
import string
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from hxdsl import limits
from hxdsl.logic.library.hashing import hash_values
from hxdsl.logic.library.scalars import (
    ALL_TYPES,
    FLOATS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    WIDTHS,
    Function,
    as_text,
    narrowing,
)
from hxdsl.values import Row

Kinds: TypeAlias = tuple[str, ...]

UNSUPPORTED = {
    **dict.fromkeys(("DateTime", "Duration", "datetime_ymd", "$datetime_day"), "dates"),
    **dict.fromkeys(("$datetime_month", "$datetime_month0", "$datetime_year"), "dates"),
    **dict.fromkeys(("Tensor", "$dim", "$dot", "tensor_shape"), "tensors"),
    **dict.fromkeys(("categorical", "uniform"), "random samples"),
    **dict.fromkeys(("soft_eq", "soft_neq", "soft_gt", "soft_lt"), "soft comparisons"),
    "new_tag_variable": "tag variables",
}


@dataclass(frozen=True, slots=True)
class Builtin:
    parameters: Kinds  # "T" is one type of `family` throughout, and "any" is any type
    result: str
    make: Callable[[Kinds], Function]  # given the types of the arguments
    family: frozenset[str] = ALL_TYPES
    optional: int = 0  # how many of the last parameters may be left out
    repeats: bool = False  # the last parameter, any number of times


@dataclass(frozen=True, slots=True)
class Predicate:
    given: Kinds
    produced: Kinds
    rows: Callable[..., Iterable[Row]]  # of the produced values, for the given ones
    family: frozenset[str] | None = None  # of `name<T>`


def _numeric(function: Function, *parameters: str, family: frozenset[str] = FLOATS) -> Builtin:
    def make(kinds: Kinds) -> Function:
        narrow = narrowing(kinds[0])

        def apply(*arguments: Any) -> Any:
            try:
                return narrow(function(*arguments))
            except OverflowError:
                return math.inf

        return apply

    return Builtin(parameters or ("T",), "T", make, family)


def _on_text(function: Function, *parameters: str, result: str = "String", **how: Any) -> Builtin:
    return Builtin(("String", *parameters), result, lambda _: function, **how)


def _rounding(function: Function) -> Builtin:
    return _numeric(lambda x: x if math.isinf(x) else function(x), family=NUMBERS)


def _extreme(function: Function) -> Builtin:
    return Builtin(("T",), "T", lambda _: lambda *values: function(values), NUMBERS, repeats=True)


def _sign(kinds: Kinds) -> Function:
    narrow = narrowing(kinds[0])
    return (lambda x: narrow((x > 0) - (x < 0))) if kinds[0] in SIGNED | FLOATS else lambda _: 1


def _power(kinds: Kinds) -> Function:
    narrow = narrowing(kinds[0])
    return lambda base, exponent: narrow(pow(base, exponent, 1 << WIDTHS[kinds[0]]))


def _format(kinds: Kinds) -> Function:
    def fill(template: str, *values: Any) -> str:
        texts = [*map(as_text, values, kinds[1:]), ""]
        return "".join(map("".join, zip(template.split("{}"), texts, strict=True)))

    return fill


def _substring(text: str, begin: int, end: int | None = None) -> str:
    data = text.encode()
    end = len(data) if end is None else end
    if not begin <= end <= len(data):
        raise ValueError(begin)
    return data[begin:end].decode()


def _char_at(text: str, position: int) -> str:
    if position >= len(text):
        raise ValueError(position)
    return text[position]


def _replace(text: str, old: str, new: str) -> str:
    """The one function whose result can dwarf its arguments, so it is measured first."""
    if text.count(old) * len(new) > limits.GROUND_STEPS.value:
        raise MemoryError
    return text.replace(old, new)


def _recase(old: str, new: str) -> Builtin:
    table = str.maketrans(old, new)
    return _on_text(lambda text: text.translate(table))


FUNCTIONS = {
    "abs": _numeric(abs, family=NUMBERS),
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "sign": Builtin(("T",), "T", _sign, NUMBERS),
    "max": _extreme(max),
    "min": _extreme(min),
    "pow": Builtin(("T", "u32"), "T", _power, INTEGERS),
    "powf": _numeric(math.pow, "T", "T"),
    "atan2": _numeric(math.atan2, "T", "T"),
    **{
        name: _numeric(getattr(math, name))
        for name in ("exp", "exp2", "log", "log2", "sin", "cos", "tan", "asin", "acos", "atan")
    },
    "hash": Builtin(("any",), "u64", lambda k: lambda *v: hash_values(v, k), ALL_TYPES, 1, True),
    "format": Builtin(("String", "any"), "String", _format, optional=1, repeats=True),
    "substring": _on_text(_substring, "usize", "usize", optional=1),
    "string_concat": _on_text(lambda *parts: "".join(parts), optional=1, repeats=True),
    "string_length": _on_text(lambda text: len(text.encode()), result="usize"),
    "string_char_at": _on_text(_char_at, "usize", result="char"),
    "string_index_of": _on_text(
        lambda a, b: a.encode().index(b.encode()), "String", result="usize"
    ),
    "string_replace": _on_text(_replace, "String", "String"),
    "string_trim": _on_text(str.strip),
    "string_upper": _recase(string.ascii_lowercase, string.ascii_uppercase),
    "string_lower": _recase(string.ascii_uppercase, string.ascii_lowercase),
}


def _find(text: str, pattern: str) -> Iterator[Row]:
    for match in re.finditer(re.escape(pattern.encode()), text.encode()):
        yield match.start(), match.start() + len(pattern)  # Scallop adds characters to bytes


def _split(text: str, separator: str) -> Iterable[Row]:
    return zip(text.split(separator) if separator else ("", *text))


PREDICATES = {
    "range": Predicate(("T", "T"), ("T",), lambda low, high: zip(range(low, high)), INTEGERS),
    "float_eq": Predicate(("T", "T"), (), lambda a, b: [()] * (abs(a - b) < 0.001), FLOATS),
    "string_chars": Predicate(("String",), ("usize", "char"), enumerate),
    "string_index": Predicate(("String",), ("usize",), lambda text: zip(range(len(text.encode())))),
    "string_find": Predicate(("String", "String"), ("usize", "usize"), _find),
    "string_split": Predicate(("String", "String"), ("String",), _split),
}
