"""A results file, one line an instance, that an interrupted run goes on from."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hxdsl.batch.job import Item, Job, Outcome
from hxdsl.errors import HxError, writing
from hxdsl.report.escaping import spreadsheet_cell

_COLUMNS = ("key", "instance", "decision", "reason", "features", "proved", "seconds", "error")


class Journal:
    """JSON Lines, or CSV if the name says so. Each line begins with the key of its question."""

    def __init__(self, path: Path, job: Job) -> None:
        self.path = path
        self._job = job
        self._keys: dict[int, str] = {}  # of the instances under way
        self._is_csv = path.suffix.lower() == ".csv"
        self.failures = 0  # among the lines that were already there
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
            key = self._job.key(number, item)
            resuming = resuming and self._holds(key)
            if not resuming:
                self._keys[number] = key
            if again or not resuming:
                yield number, item

    def append(self, outcome: Outcome) -> None:
        key = self._keys.pop(outcome.number, None)
        if key and self._is_csv:
            self._append(_csv_line((key, outcome.number, *_summary(outcome.data))))
        elif key:
            self._append(json.dumps({"key": key} | outcome.data).encode() + b"\n")

    def _holds(self, key: str) -> bool:
        line = self._stored_line((f"{key}," if self._is_csv else f'{{"key": "{key}"').encode())
        if line is not None:
            failed = not line.endswith(b",\r\n") if self._is_csv else b'"error": "' in line[:60]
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


def _summary(data: dict[str, Any]) -> tuple[object, ...]:
    if "error" in data:
        return ("", "", "", "", "", data["error"])
    decision = "; ".join(", ".join(map(_plain, row)) if row else "true" for row in data["decision"])
    if "guarantee" not in data:
        return (decision, "", "", "", "", "")
    selected = [entry for entry in data["inputs"] if entry["selected"]]
    return (
        decision,
        "; ".join(f"{entry['name']} = {_plain(entry['label'])}" for entry in selected),
        sum(len(entry.get("features", ())) for entry in selected),
        _plain(data["guarantee"]["sufficient"]),
        f"{data['seconds']:.4f}",
        "",
    )


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _csv_line(cells: tuple[object, ...]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(spreadsheet_cell(str(cell)) for cell in cells)
    return line.getvalue().encode()
