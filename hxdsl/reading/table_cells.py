"""One cell of a table, read the same way when rules are learned and when they are applied."""

import math
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from numbers import Real

PLAIN_NUMBER = r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
# Spellings of "no value". Each stays a symbol, but none counts against a column being numeric.
MISSING = frozenset({"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"})

_DECORATION = re.compile(r"^\+|[$€£¥%] ?| (?=[$€£¥%]$)")
_DEBIT = re.compile(r"^\((.+)\)$|^(.+)-$")  # how accounts write a negative number
_PLAIN_NUMBER = re.compile(PLAIN_NUMBER)


def cell_text(value: object) -> str:
    """The cell as a symbol. A missing cell is the empty string."""
    if value is None:
        return ""
    if not isinstance(value, (str, int)) and isinstance(value, Real):
        if math.isnan(value):
            return ""
        return str(value).removesuffix(".0")
    return unicodedata.normalize("NFC", str(value).strip()).replace("\r\n", "\n")


def cell_number(value: object) -> float | None:
    """The cell as a finite number, without its currency or per cent sign. None for a symbol."""
    if not isinstance(value, (str, int)) and isinstance(value, (float, Real)):
        number = float(value)
    else:
        number = _spelled_number(str(value))
    return number + 0.0 if math.isfinite(number) else None


@lru_cache(maxsize=4096)  # a column repeats its cells
def _spelled_number(text: str) -> float:
    text = unicodedata.normalize("NFKC", text.strip()).replace("\N{MINUS SIGN}", "-")
    text = _DEBIT.sub(r"-\1\2", _DECORATION.sub("", text))
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else math.nan


def meaning(symbol: str) -> str:
    """What two spellings of one symbol share: programs turn 1 into 1.0, and true into TRUE."""
    if symbol.endswith(".0") and symbol[:-2].removeprefix("-").isdecimal():
        return symbol[:-2]
    return symbol.lower() if symbol.lower() in ("true", "false") else symbol


def find_symbol(value: object, symbols: Collection[str]) -> str | None:
    """The one of `symbols` that `value` spells."""
    text = cell_text(value)
    if text in symbols:
        return text
    wanted = meaning(text)
    return next((symbol for symbol in symbols if meaning(symbol) == wanted), None)
