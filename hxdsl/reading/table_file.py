"""Finds the table in a file as people save it."""

import csv
import gzip
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa

from hxdsl.errors import HxError
from hxdsl.limits import TABLE_CELLS
from hxdsl.reading.archives import DAMAGE
from hxdsl.reading.table import refuse_duplicates
from hxdsl.reading.table_cells import cell_text
from hxdsl.reading.table_numbers import with_plain_numbers

SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also stand inside numbers
SAMPLE_ROWS = 100
CHUNK_CELLS = 50_000
_END = "\ud800"  # a line that no UTF-8 file holds: only an open quote joins it to another


def read_frame(path: Path, categorical: Collection[str] = ()) -> pd.DataFrame:
    """The cells of a CSV, TSV, gzip, Parquet or xlsx file. Only Parquet's are not all text.

    Numbers get a decimal point and no thousands marks, except in the columns of `categorical`.
    """
    suffix = path.suffix.lower()
    try:
        if suffix in (".parquet", ".pq"):
            return _read_parquet(path)
        separator = None if suffix in (".xlsx", ".xlsm") else _separator(path)
        frame = _read_separated(path, separator) if separator else _read_workbook(path)
    except UnicodeDecodeError:
        raise HxError(f"{path}: is not UTF-8 text; save it as CSV UTF-8, or as xlsx") from None
    except OSError as error:
        raise HxError(f"{path}: cannot be read: {error.strerror or error}") from None
    except (*DAMAGE, pa.ArrowException) as error:
        raise HxError(f"{path}: cannot be read as a table: {str(error).strip()}") from None
    return with_plain_numbers(frame, path, categorical, separator)


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata

    metadata = read_metadata(path)
    TABLE_CELLS.check(metadata.num_rows * metadata.num_columns, path)
    frame = pd.read_parquet(path)
    return frame.reset_index(drop=not all(frame.index.names))


def _read_workbook(path: Path) -> pd.DataFrame:
    with pd.ExcelFile(path, engine="openpyxl") as file:
        shown = [sheet for sheet in file.book.worksheets if sheet.sheet_state == "visible"]
        for sheet in shown:  # pandas fills the whole rectangle, up to the farthest cell
            TABLE_CELLS.check((sheet.max_row or 0) * (sheet.max_column or 0), path)
        titles = [sheet.title for sheet in shown]
        sheets = pd.read_excel(file, titles, header=None, dtype=str, na_filter=False)
    tables = {name: sheet for name, sheet in sheets.items() if min(sheet.shape) > 1}
    if len(tables) > 1:
        names = ", ".join(f"`{name}`" for name in tables)
        raise HxError(f"{path}: the sheets {names} each hold a table; save the one you mean alone")
    cells = next(iter((tables or sheets).values()), pd.DataFrame()).fillna("")
    header = _header_row(cells.head(SAMPLE_ROWS).to_numpy().tolist(), path)
    return _named(cells.iloc[header].tolist(), cells.iloc[header + 1 :], path)


def _read_separated(path: Path, separator: str) -> pd.DataFrame:
    start = _header_row(_sample(path, separator), path)
    with _open(path) as file:
        rows = islice(_rows(file, separator, path), start, None)
        _, header = next(rows)
        chunks = list(_chunks(rows, len(header), path))
    cells = pa.concat_arrays(chunks)
    del chunks
    columns = (cells.take(np.arange(i, len(cells), len(header))) for i in range(len(header)))
    body = pd.DataFrame({i: column.to_pandas() for i, column in enumerate(columns)})
    return _named(header, body, path)


def _chunks(rows: Iterator[tuple[int, list[str]]], width: int, path: Path) -> Iterator[pa.Array]:
    """The cells in row-major order. Arrow holds them in a fraction of the room."""
    cells: list[str] = []
    count = 0
    for line, row in rows:
        if len(row) == width:
            cells += row
        elif any(map(str.strip, row)):
            raise HxError(
                f"{path}:{line}: ragged row: it has {len(row)} cells, but the header has {width}"
            )
        if len(cells) >= CHUNK_CELLS:
            TABLE_CELLS.check(count := count + len(cells), path)
            yield pa.array(cells, pa.large_string())
            cells = []
    TABLE_CELLS.check(count + len(cells), path)
    yield pa.array(cells, pa.large_string())


def _open(path: Path) -> TextIO:
    csv.field_size_limit(1 << 30)  # a cell may hold a whole array
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


def _rows(file: TextIO, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each with the line on which it starts."""
    reader = csv.reader(chain(file, [_END]), delimiter=separator, skipinitialspace=True)
    line = 1
    for row in reader:
        if row and row[-1].endswith(_END):
            if row != [_END]:
                raise HxError(f"{path}:{line}: a quote opens in this row, and is never closed")
            return
        yield line, row
        line = reader.line_num + 1


def _sample(path: Path, separator: str) -> list[list[str]]:
    with _open(path) as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        return list(islice(reader, SAMPLE_ROWS))


def _separator(path: Path) -> str:
    """The one that splits most of the first rows into the same number of cells."""

    def regularity(separator: str) -> int:
        widths = Counter(len(row) for row in _sample(path, separator) if len(row) > 1)
        return max(widths.values(), default=0)

    return max(SEPARATORS, key=regularity)


def _header_row(rows: Sequence[Sequence[str]], path: Path) -> int:
    """The first row that spans the table. Titles and notes above it fill few columns."""
    filled = [{i for i, cell in enumerate(row) if cell.strip()} for row in rows]
    if not any(filled):
        raise HxError(f"{path}: is empty: it has no header and no rows")
    lengths = Counter(len(row) for row in rows if len(row) > 1 and any(map(str.strip, row)))
    usual = max(lengths, key=lambda length: lengths[length], default=1)
    width = max(len(cells) for cells, row in zip(filled, rows, strict=True) if len(row) <= usual)
    widest = next(i for i, cells in enumerate(filled) if len(cells) == width)
    below_gap = max((i + 1 for i in range(widest) if not filled[i]), default=0)
    for index, cells in enumerate(filled):
        # Two cells above an empty row are a note, such as "Exported on, 1 May".
        if len(cells) >= min(width, 3 if index < below_gap else 2) and 2 * len(cells) > width:
            return index
    return widest


def _named(header: list[str], body: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Name the columns, and drop the rows and columns that hold nothing."""
    idle = body
    for key, title in enumerate(header):  # empty rows, and the header again where files were joined
        if len(idle):
            idle = idle[(idle[key].str.strip() == "") | (idle[key] == title)]
    body = body.drop(idle.index) if len(idle) else body
    names = {}
    for key, title in enumerate(header):
        if name := cell_text(title):
            names[key] = name
        elif (body[key].str.strip() != "").any() and (key or not body[key].is_unique):
            # An unnamed first column of distinct values is the index that pandas and R write.
            raise HxError(f"{path}: column {key + 1} has values but no name in the header")
    refuse_duplicates(names.values(), path)
    return body[list(names)].rename(columns=names).reset_index(drop=True)
