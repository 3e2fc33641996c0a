"""Cells that are taken as written, although their writer may have meant something else."""

import re
import unicodedata
from collections.abc import Iterator

from hxdsl.reading.table import Column, Table
from hxdsl.reading.table_cells import MISSING, PLAIN_NUMBER

FEW_SYMBOLS, MANY_SYMBOLS = 10, 10_000
_WITH_UNIT = re.compile(rf"{PLAIN_NUMBER} ?[^\d\s.,-][^\d]*")


def doubts(table: Table) -> Iterator[str]:
    for column in table.columns:
        symbols = column.symbols[:MANY_SYMBOLS]
        if doubt := _near_twins(symbols) or _units(symbols) or _stray_text(column):
            yield f"{table.name}: in column {column.name!r}, {doubt}"


def _near_twins(symbols: tuple[str, ...]) -> str | None:
    seen: dict[str, str] = {}
    for symbol in symbols:
        key = unicodedata.normalize("NFKC", symbol).casefold().rstrip(".")
        if len(key) > 1 and seen.setdefault(key, symbol) != symbol:
            return f"{seen[key]!r} and {symbol!r} count as different values"
    return None


def _units(symbols: tuple[str, ...]) -> str | None:
    measures = [symbol for symbol in symbols if _WITH_UNIT.fullmatch(symbol)]
    if len(measures) > max(FEW_SYMBOLS, len(symbols) / 2):
        return f"{measures[0]!r} is read as text, not as a number"
    return None


def _stray_text(column: Column) -> str | None:
    strays = (symbol for symbol in column.symbols if symbol.lower() not in MISSING)
    stray = next(strays, None) if column.numeric else None
    return stray and f"{stray!r:.60} is read as text, not as a number"
