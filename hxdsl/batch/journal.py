"""A results file, one line an instance, that an interrupted run goes on from."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from hxdsl.batch.job import Item, Job, Outcome
from hxdsl.batch.records import file_marks
from hxdsl.bundle.signature import Signature
from hxdsl.errors import HxError, writing
from hxdsl.report import summary
from hxdsl.report.escaping import spreadsheet_cell

_COLUMNS = ("key", "instance", "id", *summary.COLUMNS, "error")


def is_csv(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".csv"


class Journal:
    """JSON Lines, or CSV if the name says so. Each line begins with the key of its question."""

    def __init__(self, path: Path, job: Job, signature: Signature) -> None:
        self.path = path
        self._job, self._signature = job, signature
        self._keys: dict[int, str] = {}  # of the instances under way
        self._is_csv = is_csv(path)
        self.lines = 0  # results in the file
        self.failures = 0  # among them
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            self._file = path.open("rb+")
        header = "\ufeff".encode() + _csv_line(_COLUMNS)  # the mark tells Excel that it is UTF-8
        if self._is_csv and self._stored_line(header) is None:
            self._append(header)

    def close(self) -> None:
        self._file.close()

    def pending(self, items: Iterable[Item], again: bool) -> Iterator[tuple[int, Item]]:
        """The items that the file lacks, numbered; with `again`, the others too."""
        resuming = True
        for number, item in enumerate(items):
            key = self._job.key(number, item, file_marks(item, self._signature))
            resuming = resuming and self._holds(key)
            if not resuming:
                self._keys[number] = key
            if again or not resuming:
                yield number, item

    def append(self, outcome: Outcome) -> None:
        key = self._keys.pop(outcome.number, None)
        if key is None:
            return
        self.lines += 1
        self.failures += outcome.error is not None
        if self._is_csv:
            cells = outcome.row or ("",) * len(summary.COLUMNS)
            self._append(_csv_line((key, outcome.number, outcome.id, *cells, outcome.error or "")))
        else:
            self._append(json.dumps({"key": key} | outcome.data).encode() + b"\n")

    def _holds(self, key: str) -> bool:
        line = self._stored_line((f"{key}," if self._is_csv else f'{{"key": "{key}"').encode())
        if line is not None:
            failed = not line.endswith(b",\r\n") if self._is_csv else b'"error": "' in line[:60]
            self.lines += 1
            self.failures += failed
        return line is not None

    def _stored_line(self, beginning: bytes) -> bytes | None:
        start = self._file.tell()
        line = self._file.readline()
        whole = line.endswith(b"\n")
        if not (line.startswith(beginning) or (not whole and beginning.startswith(line))):
            raise HxError(
                f"{self.path}: holds other results than those of this bundle, these options and "
                "these instances; remove it, or name another file"
            )
        if whole:
            return line
        self._file.seek(start)
        self._file.truncate()  # a line cut short by the interruption
        return None

    def _append(self, line: bytes) -> None:
        with writing(self.path):
            self._file.write(line)
            self._file.flush()


def _csv_line(cells: tuple[object, ...]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(spreadsheet_cell(str(cell)) for cell in cells)
    return line.getvalue().encode()
