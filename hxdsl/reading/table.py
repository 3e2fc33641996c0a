"""A table whose cells are coded as integers: the form that rules are learned from."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from hxdsl.arrays import Floats, Ints, Ints32
from hxdsl.errors import HxError, did_you_mean
from hxdsl.limits import TABLE_CELLS
from hxdsl.reading.table_cells import MISSING, PLAIN_NUMBER, cell_number, cell_text, meaning
from hxdsl.reading.table_floats import all_as_typed

if TYPE_CHECKING:
    import pandas as pd

COMMON_ROWS = 10


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    """A code counts through `numbers` and then through `symbols`. Both are sorted."""

    name: str
    numeric: bool
    numbers: Floats = field(repr=False)
    symbols: tuple[str, ...] = field(repr=False)
    codes: Ints32 = field(repr=False)

    @property
    def distinct(self) -> int:
        return len(self.numbers) + len(self.symbols)

    def value(self, code: int) -> float | str:
        count = len(self.numbers)
        return float(self.numbers[code]) if code < count else self.symbols[code - count]

    def cell(self, row: int) -> float | str:
        return self.value(self.codes[row])

    def text(self, row: int) -> str:
        return cell_text(self.cell(row))

    def common_symbols(self) -> tuple[str, ...]:
        """The symbols that name a category, and so give away no single row."""
        counts = np.bincount(self.codes, minlength=self.distinct)[len(self.numbers) :]
        return tuple(self.symbols[i] for i in np.flatnonzero(counts >= COMMON_ROWS))

    def as_symbols(self) -> "Column":
        if not self.numeric:
            return self
        texts = [*map(cell_text, self.numbers.tolist()), *self.symbols]
        return _coded(self.name, False, np.full(len(texts), np.nan), texts, self.codes)

    def spelled_like(self, symbols: Iterable[str]) -> "Column":
        known = {meaning(symbol): symbol for symbol in symbols}
        texts = [known.get(meaning(symbol), symbol) for symbol in self.symbols]
        numbers = np.append(self.numbers, np.full(len(texts), np.nan))
        return _coded(self.name, self.numeric, numbers, texts, self.codes)


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    _by_name: dict[str, Column] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_by_name", {column.name: column for column in self.columns})

    def __len__(self) -> int:
        return len(self.columns[0].codes) if self.columns else 0

    def __contains__(self, name: str) -> bool:
        return cell_text(name) in self._by_name

    def column(self, name: str) -> Column:
        found = self._by_name.get(name) or self._by_name.get(cell_text(name))
        if found is None:
            raise _no_column(self.name, name, self._by_name)
        return found

    def without(self, names: Iterable[str]) -> "Table":
        dropped = {self.column(name) for name in names}
        return Table(self.name, tuple(c for c in self.columns if c not in dropped))

    def take(self, rows: Ints) -> "Table":
        return Table(self.name, tuple(replace(c, codes=c.codes[rows]) for c in self.columns))

    def row(self, index: int) -> dict[str, float | str]:
        return {column.name: column.cell(index) for column in self.columns}


def read_table(path: Path, categorical: Collection[str] = ()) -> Table:
    """Read a file. Name the target in `categorical`, so that its labels keep their spelling."""
    from hxdsl.reading.table_file import read_frame

    kinds = dict.fromkeys(categorical, False)
    return from_frame(read_frame(path, categorical), str(path), kinds)


def from_frame(
    frame: "pd.DataFrame", name: str, numeric: Mapping[str, bool] | None = None
) -> Table:
    """Code a data frame. A column that `numeric` leaves out is numeric if most of its cells are."""
    names = [cell_text(header) for header in frame.columns]
    refuse_duplicates(names, name)
    if not len(frame):
        raise HxError(f"{name}: has no rows")
    TABLE_CELLS.check(frame.size, name)
    kinds = {cell_text(header): kind for header, kind in (numeric or {}).items()}
    for header in kinds:
        if header not in names:
            raise _no_column(name, header, names)
    columns = zip(names, frame.items(), strict=True)
    return Table(name, tuple(_column(n, cells, kinds.get(n)) for n, (_, cells) in columns))


def refuse_duplicates(names: Iterable[str], place: object) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise HxError(f"{place}: duplicate column name `{name}`; give each column its own")


def _no_column(table: str, name: str, names: Collection[str]) -> HxError:
    same = [f"did you mean `{known}`?" for known in names if known.lower() == name.lower()]
    listed = ", ".join(list(names)[:30]) + (", …" if len(names) > 30 else "")
    hint = same[0] if same else did_you_mean(name, names) or f"its columns are {listed}"
    return HxError(f"{table}: has no column `{name}`; {hint}")


def _column(name: str, cells: "pd.Series[Any]", numeric: bool | None) -> Column:
    if cells.dtype.kind in "fiu" and numeric is not False:
        return _column_of_numbers(name, cells.to_numpy(np.float64, na_value=np.nan))
    if cells.dtype == object:  # hashing alone would merge True with 1
        cells = cells.astype("string")
    positions, index = cells.factorize(use_na_sentinel=False)
    distinct = cast("pd.Index[Any]", index)
    if numeric is None and cells.dtype == "category":
        numeric = False
    numbers = np.full(len(distinct), np.nan) if numeric is False else _numbers(distinct)
    texts = _texts(distinct[np.isnan(numbers)])
    if numeric is None:
        counts = np.bincount(positions)
        words = counts[np.isnan(numbers)][[text.lower() not in MISSING for text in texts]]
        numeric = bool(counts[~np.isnan(numbers)].sum() > words.sum())
        if not numeric and len(texts) < len(distinct):
            numbers, texts = np.full(len(distinct), np.nan), _texts(distinct)
    return _coded(name, numeric, numbers, texts, positions)


def _column_of_numbers(name: str, cells: Floats) -> Column:
    distinct, positions = np.unique(cells, return_inverse=True)
    finite = np.isfinite(distinct)
    texts = [cell_text(value) for value in distinct[~finite]]
    return _coded(name, True, np.where(finite, distinct, np.nan), texts, positions)


def _texts(cells: "pd.Index[Any]") -> list[str]:
    pairs = zip(cells.tolist(), cells.isna(), strict=True)
    return ["" if missing else cell_text(cell) for cell, missing in pairs]


def _numbers(cells: "pd.Index[Any]") -> Floats:
    """`cell_number` of each cell, with NaN for a symbol. Arrow converts the plain ones at once."""
    import pyarrow as pa
    import pyarrow.compute as pc

    text = pa.array(cells if cells.dtype == "string" else cells.astype("string"))
    with suppress(pa.ArrowInvalid):
        numbers = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return np.where(np.isfinite(numbers), numbers, np.nan)
    plain = pc.match_substring_regex(text, f"^{PLAIN_NUMBER}$")
    numbers = pc.if_else(plain, text, None).cast(pa.float64()).to_numpy(zero_copy_only=False).copy()
    others = np.flatnonzero(~np.isfinite(numbers))
    numbers[others] = [cell_number(cell) for cell in text.take(others).to_pylist()]
    return np.asarray(numbers)


def _coded(
    name: str, numeric: bool, numbers: Floats, texts: list[str], positions: Ints | Ints32
) -> Column:
    """`positions` index `numbers`, whose NaNs stand for `texts` in order."""
    is_symbol = np.isnan(numbers)
    codes = np.empty(len(numbers), np.int32)
    ranked, codes[~is_symbol] = np.unique(all_as_typed(numbers[~is_symbol]), return_inverse=True)
    meanings = [meaning(text) for text in texts]
    spellings = dict(zip(meanings, texts, strict=True))
    symbols = {text: code for code, text in enumerate(sorted(spellings.values()), len(ranked))}
    codes[is_symbol] = [symbols[spellings[meant]] for meant in meanings]
    return Column(name, numeric, ranked, tuple(symbols), codes[positions])
