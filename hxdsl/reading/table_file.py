"""Finds the table in a file as people save it. pandas does the parsing."""

import csv
import gzip
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO
from zipfile import BadZipFile

import pandas as pd

from hxdsl.errors import HxError
from hxdsl.limits import TABLE_CELLS
from hxdsl.reading.table import refuse_duplicates
from hxdsl.reading.table_cells import cell_text
from hxdsl.reading.table_numbers import with_plain_numbers

SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also stand inside numbers
SAMPLE_ROWS = 100
CHUNK_CELLS = 1_000_000


def read_frame(path: Path, categorical: Collection[str] = ()) -> pd.DataFrame:
    """The cells of a CSV, TSV, gzip, Parquet or xlsx file. Only Parquet's are not all text.

    Numbers get a decimal point and no thousands marks, except in the columns of `categorical`.
    """
    suffix = path.suffix.lower()
    workbook = suffix in (".xlsx", ".xlsm")
    try:
        if suffix in (".parquet", ".pq"):
            return _read_parquet(path)
        frame = _read_workbook(path) if workbook else _read_separated(path)
    except UnicodeDecodeError:
        raise HxError(f"{path}: is not UTF-8 text; save it as CSV UTF-8, or as xlsx") from None
    except OSError as error:
        raise HxError(f"{path}: cannot be read: {error.strerror or error}") from None
    except (ValueError, KeyError, SyntaxError, EOFError, BadZipFile, zlib.error) as error:
        raise HxError(f"{path}: cannot be read as a table: {str(error).strip()}") from None
    except csv.Error as error:
        raise HxError(f"{path}: cannot be read as a table: {error}; is a quote open?") from None
    return with_plain_numbers(frame, path, categorical, marked_only=workbook)


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata

    metadata = read_metadata(path)
    TABLE_CELLS.check(metadata.num_rows * metadata.num_columns, path)
    frame = pd.read_parquet(path)
    return frame.reset_index(drop=not all(frame.index.names))


def _read_workbook(path: Path) -> pd.DataFrame:
    sheets = pd.read_excel(
        path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
    )
    tables = {name: sheet for name, sheet in sheets.items() if min(sheet.shape) > 1}
    if len(tables) > 1:
        names = ", ".join(f"`{name}`" for name in tables)
        raise HxError(f"{path}: the sheets {names} each hold a table; save the one you mean alone")
    cells = next(iter((tables or sheets).values())).fillna("")
    header = _header_row(cells.head(SAMPLE_ROWS).to_numpy().tolist(), path)
    return _named(cells.iloc[header:], path)


def _read_separated(path: Path) -> pd.DataFrame:
    separator = max(SEPARATORS, key=lambda candidate: _regularity(path, candidate))
    rows, line_ends = _sample(path, separator)
    header = _header_row(rows, path)
    width, chunks = len(rows[header]), []
    with _open(path) as file:
        for _ in range(line_ends[header - 1] if header else 0):
            file.readline()
        try:
            for chunk in pd.read_csv(
                file, sep=separator, header=None, dtype=str, na_filter=False,
                skipinitialspace=True, chunksize=max(2, CHUNK_CELLS // width), low_memory=False,
            ):  # fmt: skip
                TABLE_CELLS.check((chunk.index[-1] + 1) * width, path)
                chunks.append(chunk)
        except pd.errors.ParserError:
            _refuse_ragged(path, separator, header)
            raise
    cells = pd.concat(chunks)
    # pandas pads a short row, and cuts a long one that opens a chunk, without a word.
    if len(chunks) > 1 or (cells.iloc[:, -1] == "").any():
        _refuse_ragged(path, separator, header)
    return _named(cells, path)


def _open(path: Path) -> TextIO:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


def _sample(path: Path, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    with _open(path) as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        sample = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    return [row for row, _ in sample], [line for _, line in sample]


def _regularity(path: Path, separator: str) -> int:
    """How many of the first rows the separator splits into the same number of cells."""
    widths = Counter(len(row) for row in _sample(path, separator)[0] if len(row) > 1)
    return max(widths.values(), default=0)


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


def _refuse_ragged(path: Path, separator: str, header: int) -> None:
    with _open(path) as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        width = len(next(islice(reader, header, None)))
        for row in reader:
            if len(row) != width and any(map(str.strip, row)):
                raise HxError(
                    f"{path}:{reader.line_num}: ragged row: "
                    f"it has {len(row)} cells, but the header has {width}"
                )


def _named(cells: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Name the columns by the first row, and drop the rows and columns that hold nothing."""
    header, body = cells.iloc[0], cells.iloc[1:]
    idle = body
    for key, title in header.items():  # empty rows, and the header again where files were joined
        if len(idle):
            idle = idle[(idle[key].str.strip() == "") | (idle[key] == title)]
    body = body.drop(idle.index) if len(idle) else body
    names = {}
    for position, (key, title) in enumerate(header.items()):
        if name := cell_text(title):
            names[key] = name
        elif (body[key].str.strip() != "").any() and (position or not body[key].is_unique):
            # An unnamed first column of distinct values is the index that pandas and R write.
            raise HxError(f"{path}: column {position + 1} has values but no name in the header")
    refuse_duplicates(names.values(), path)
    return body[list(names)].rename(columns=names).reset_index(drop=True)
