"""One run of the learner on the user's files, and what it reports."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hxdsl.errors import HxError
from hxdsl.induction import english
from hxdsl.induction.justification import Step, justify
from hxdsl.induction.learner import learn, load_kernels
from hxdsl.induction.rules import Learned
from hxdsl.induction.scoring import Scores, hold_out, score
from hxdsl.induction.settings import Settings
from hxdsl.phrases import counted
from hxdsl.reading.table import Table, from_frame
from hxdsl.reading.table_file import read_frame


@dataclass(frozen=True, slots=True)
class Run:
    table: Table
    learned: Learned
    seconds: float  # from the cells in memory to the finished rules
    test: Table | None
    scores: Scores | None  # None for a test table without labels

    def justification(self, row: int) -> Step:
        """`row` counts from 1, in the test table if there is one."""
        table = self.table if self.test is None else self.test
        if not 1 <= row <= len(table):
            raise HxError(f"{table.name}: has no row {row}; its rows are 1 to {len(table)}")
        return justify(self.learned, table.row(row - 1))

    def lines(self) -> Iterator[str]:
        learned = self.learned
        yield from english.describe_rules(learned, self.table)
        yield ""
        yield f"{english.describe_size(learned)}, from {len(self.table):,} rows ({learned.method})."
        if self.scores is not None:
            count = len(self.scores.rows)
            rows = f"On the {counted(count, 'test row')}"
            if self.test is None:
                rows = f"On {counted(count, 'row')} held out from a second run"
            yield f"{rows}: {english.describe_scores(self.scores)}."
        elif self.test is not None:
            yield f"\nThe test table has no {english.shown(learned.target)}. Predictions, by row:"
            for row, label in enumerate(learned.predict(self.test), 1):
                yield f"{row} {english.shown(label)}"

    def to_dict(self) -> dict[str, Any]:
        learned = self.learned
        result: dict[str, Any] = {
            "format": 1,
            "rules": len(learned.clauses),
            "literals": len(learned.tests),
            "seconds": self.seconds,
        }
        names = ("accuracy", "precision", "recall", "f1")
        scores = {name: getattr(self.scores, name, None) for name in names}
        if self.test is None:
            result["held_out"] = scores
        else:
            deciding = learned.deciding_rules(self.test, np.arange(len(self.test)))
            result |= scores | {
                "predictions": learned.predict(self.test),
                "fallback": (deciding == len(learned.rules)).tolist(),
            }
        *covers, _ = english.coverages(learned, self.table)
        program = [
            {"label": label, **asdict(rule), **asdict(cover)}
            for rule, label, cover in zip(learned.rules, learned.labels, covers, strict=True)
        ]
        return result | {
            "method": learned.method,
            "program": program,
            "otherwise": learned.fallback,
        }


def run_learner(
    path: Path, categorical: Sequence[str], settings: Settings, test: Path | None
) -> Run:
    kinds = dict.fromkeys((*categorical, settings.target), False)
    frame = read_frame(path, kinds)
    load_kernels()
    start = time.perf_counter()
    table = from_frame(frame, str(path), kinds)
    del frame
    learned = learn(table, settings)
    seconds = time.perf_counter() - start
    if test is None:
        return Run(table, learned, seconds, None, hold_out(table, settings))
    rows = _read_like(table, test, learned)
    labelled = learned.target in rows and rows.column(learned.target).symbols not in (("",), ("?",))
    scores = score(learned, rows, np.arange(len(rows))) if labelled else None
    return Run(table, learned, seconds, rows, scores)


def _read_like(table: Table, path: Path, learned: Learned) -> Table:
    """Each column is of the kind that it had in learning, whatever its cells here suggest."""
    frame = read_frame(path, [column.name for column in table.columns if not column.numeric])
    names = [*learned.symbols, *([learned.target] if learned.target in frame else [])]
    kinds = {name: table.column(name).numeric for name in names}
    return learned.respelled(from_frame(frame, str(path), kinds))
