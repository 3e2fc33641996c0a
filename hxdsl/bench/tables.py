"""The comparison's three tables."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mean

from hxdsl.bench.comparison import Results
from hxdsl.bench.journal import Entry
from hxdsl.report.escaping import printable, spreadsheet_cell

Row = Sequence[str]


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    header: Row
    rows: list[Row]

    def markdown(self) -> str:
        rows = [self.header, ["---"] * len(self.header), *self.rows]
        lines = [f"| {' | '.join(map(_markdown_cell, row))} |" for row in rows]
        return "\n".join([f"## {self.title}", "", *lines, ""])

    def csv(self) -> str:
        text = io.StringIO()
        rows = ([spreadsheet_cell(cell) for cell in row] for row in (self.header, *self.rows))
        csv.writer(text, lineterminator="\n").writerows(rows)
        return text.getvalue()


def tables(results: Sequence[Results]) -> list[Table]:
    sizes = ["Mean features", "Min", "Max", "Mean seconds"]
    checks = ["Sufficient at 1, %", "Sufficient at small epsilon, %", "Undecided checks, %"]
    return [
        Table(
            "Training",
            ["Task", "Build seconds", "Accuracy, %", "CNN seconds", "CNN accuracy, %"],
            [_training(each) for each in results],
        ),
        Table(
            "Explanation size and time",
            ["Task", "Method", "Instances", *sizes, *checks],
            [[task, method, *_sizes(entries)] for task, method, entries, _ in _runs(results)],
        ),
        Table(
            "Share of inputs",
            ["Task", "Method", "Min, %", "Mean, %", "Max, %"],
            [[task, name, *_shares(entries, each)] for task, name, entries, each in _runs(results)],
        ),
    ]


def _runs(results: Sequence[Results]) -> Iterator[tuple[str, str, list[Entry], Results]]:
    for each in results:
        for method, entries in each.methods.items():
            if entries:
                yield each.model.plan.name, method, entries, each


def _training(results: Results) -> Row:
    own = [f"{results.training['seconds']:.1f}", _percent(results.model.accuracy)]
    cnn = results.baseline
    other = [f"{cnn['seconds']:.1f}", _percent(cnn["accuracy"])] if cnn else ["", ""]
    return [results.model.plan.name, *own, *other]


def _sizes(entries: list[Entry]) -> Row:
    sizes = [sum(len(features) for _, features in entry["sets"]) for entry in entries]
    verdicts = [entry["verdicts"] for entry in entries]
    return [
        str(len(entries)),
        *(f"{measure(sizes):.0f}" for measure in (mean, min, max)),
        f"{mean(entry['seconds'] for entry in entries):.3f}",
        *(f"{100 * own.count('proved') / len(own):.0f}" for own in zip(*verdicts, strict=True)),
        f"{100 * mean(verdict == 'unknown' for own in verdicts for verdict in own):.0f}",
    ]


def _shares(entries: list[Entry], results: Results) -> Row:
    present = (sum(value is not None for value in each.values) for each in results.model.examples)
    shares = [len(e["sets"]) / max(1, count) for e, count in zip(entries, present, strict=False)]
    return [_percent(share) for share in (min(shares), mean(shares), max(shares))]


def _percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.2f}"


def _markdown_cell(text: str) -> str:
    return re.sub(r"([\\|<>\[\]`*&])", r"\\\1", printable(text))
