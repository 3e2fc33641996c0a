"""Decides whether a file's numbers are written 1,234.5 or 1.234,5, and makes them plain."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hxdsl.errors import HxError

SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
SIGNS = "-+\N{MINUS SIGN}"
_NOT_POINTS = rf"[0-9][,{SPACES}][0-9]"
_MARKS = rf"{_NOT_POINTS}|^[^0-9.]*[0-9]{{1,3}}(?:\.[0-9]{{3}}){{2}}[^0-9.]*$"
_GROUPED = r"[0-9]\.[0-9]{3}\b"


def _number(digits: str) -> str:
    """A pattern for `digits` with their sign, exponent and currency or per cent sign."""
    return rf"\s*[{SIGNS}(]?(?:[$€£¥] ?-?)?{digits}(?:[eE][-+]?[0-9]+)?(?: ?[$€£¥%])?[-)]?\s*"


@dataclass(frozen=True, slots=True)
class Notation:
    decimal: str
    thousands: str

    def fits(self, cells: "pd.Series[str]") -> "pd.Series[bool]":
        whole = f"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{self.thousands}][0-9]{{3}})+)"
        pattern = _number(f"{whole}(?:[{self.decimal}][0-9]*)?")
        return cells.str.fullmatch(pattern) & cells.str.contains("[0-9]")

    def plain(self, cells: "pd.Series[str]") -> "pd.Series[str]":
        digits = cells.str.replace(f"[{self.thousands}]", "", regex=True)
        return cells.mask(self.fits(cells), digits.str.replace(self.decimal, ".", regex=False))


POINT, COMMA = Notation(".", "," + SPACES), Notation(",", "." + SPACES)


def with_plain_numbers(
    frame: pd.DataFrame, path: Path, categorical: Collection[str], separator: str | None
) -> pd.DataFrame:
    """A column's own cells decide its notation, and where they cannot, the other columns do.

    A workbook has no `separator`, and there a cell that holds a number always reads with a point.
    """
    texts = {name.casefold() for name in categorical}
    columns = {str(n): cells for n, cells in frame.items() if str(n).casefold() not in texts}
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    marks = f"{_MARKS}|{_GROUPED}" if separator == ";" else _MARKS
    marked = {name: cells for name, cells in columns.items() if _holds(cells, marks)}
    # Elsewhere 12.345.678 may be an id, which says nothing of the other columns.
    telling = {n for n, cells in marked.items() if separator == ";" or _holds(cells, _NOT_POINTS)}
    judged = columns if separator and telling else marked
    possible = {name: _notations(cells) for name, cells in judged.items()}
    certain = {
        found[0]
        for name, found in possible.items()
        if found == [POINT] or (found == [COMMA] and name in telling)
    }
    for name, notations in possible.items():
        if len(notations) == 2 and len(certain) == 1:
            notations = list(certain)
        elif len(notations) == 2:
            _refuse_ambiguous(frame[name], path)
        if notations and _holds(frame[name], f"[,{notations[0].thousands}]"):
            codes, distinct = frame[name].factorize()
            frame[name] = notations[0].plain(pd.Series(distinct)).array.take(codes)
    return frame


def _holds(cells: "pd.Series[str]", pattern: str) -> bool:
    """As `cells.str.contains(pattern).any()`, whose overhead shows in a wide table."""
    distinct = pc.unique(pa.array(cells, pa.large_string()))
    return bool(pc.any(pc.match_substring_regex(distinct, pattern)).as_py())


def _notations(cells: "pd.Series[str]") -> list[Notation]:
    """Those under which every cell that looks like a number is one. None for a column of words."""
    cells = cells.drop_duplicates()
    numbers = cells[cells.str.fullmatch(_number(f"[0-9.,][0-9.,{SPACES}]*"))]
    if 2 * len(numbers) <= cells.str.contains("[0-9]").sum():
        return []
    return [notation for notation in (POINT, COMMA) if notation.fits(numbers).all()]


def _refuse_ambiguous(cells: "pd.Series[str]", path: Path) -> None:
    differing = cells[POINT.plain(cells) != COMMA.plain(cells)]
    if len(differing):
        raise HxError(
            f"{path}: `{differing.iloc[0]}` in column `{cells.name}` may have a decimal mark or a "
            "thousands mark; save the table as xlsx, or with decimal points and no thousands marks"
        )
