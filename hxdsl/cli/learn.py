"""`hxc learn`."""

import csv
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hxdsl.errors import HxError, read_text, refuse_overwriting, writing
from hxdsl.induction.settings import Method, Settings

if TYPE_CHECKING:
    from hxdsl.induction.run import Run

Columns = list[str] | None


def learn(
    table: Annotated[Path, Argument(help="CSV, TSV, gzip, Parquet or xlsx.", metavar="TABLE")],
    target: Annotated[str, Option(help="The column to predict.", metavar="COLUMN")],
    positive: Annotated[
        str | None, Option(help="Learn when the target has this value.", metavar="VALUE")
    ] = None,
    ignore: Annotated[Columns, Option(help="Columns to leave out.", metavar="A,B")] = None,
    categorical: Annotated[
        Columns, Option(help="Columns whose numbers are only names.", metavar="A,B")
    ] = None,
    method: Annotated[Method, Option(help="auto tunes FOLD-SE on held-out rows.")] = "auto",
    ratio: Annotated[
        float | None, Option(help="Exceptions for each row that a rule covers (0.5).")
    ] = None,
    tail: Annotated[
        float | None, Option(help="Least share or count of rows for a fold_se rule (0.005).")
    ] = None,
    test: Annotated[Path | None, Option(help="Rows to predict and score.", metavar="TABLE")] = None,
    row: Annotated[
        int | None, Option(help="Justify this row (from 1) of the test table, or else of TABLE.")
    ] = None,
    spec: Annotated[Path | None, Option(help="Write a spec.", metavar="FILE")] = None,
    scallop: Annotated[Path | None, Option(help="Write Scallop rules.", metavar="FILE")] = None,
    asp: Annotated[
        Path | None, Option(help="Write a program for clingo or s(CASP).", metavar="FILE")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Learn readable rules from a table."""
    from hxdsl.induction.run import run_learner
    from hxdsl.induction.spec_text import to_spec
    from hxdsl.reading.table_doubts import doubts

    settings = Settings(target, positive, _names(ignore), method, ratio, tail)
    refuse_overwriting([table, test], [spec, scallop, asp])
    done = run_learner(table, _names(categorical), settings, test)
    for doubt in doubts(done.table.without(settings.ignore)):
        print(f"warning: {doubt}", file=sys.stderr)
    tree = None if row is None else done.justification(row)
    if spec:
        _write_spec(spec, to_spec(table, _names(categorical), settings, spec.parent))
    _write_programs(done, scallop, asp)
    if as_json:
        print(json.dumps(done.to_dict() | ({"justification": asdict(tree)} if tree else {})))
    else:
        print("\n".join([*done.lines(), *(["", f"Row {row}: {tree}"] if tree else [])]))


def _names(options: Columns) -> tuple[str, ...]:
    """Each option is one line of CSV, so a name that holds a comma goes in double quotes."""
    lines = csv.reader(options or (), skipinitialspace=True)
    return tuple(name.strip() for line in lines for name in line if name.strip())


def _write_spec(path: Path, text: str) -> None:
    """Unlike the programs, a spec is there to be edited."""
    if path.is_file() and read_text(path) not in ("", text):
        raise HxError(f"{path}: holds another spec; remove it, or give --spec another name")
    _write(path, text)


def _write_programs(done: "Run", scallop: Path | None, asp: Path | None) -> None:
    from hxdsl.induction.asp import to_asp
    from hxdsl.induction.relations import column_relations
    from hxdsl.induction.scallop import to_program
    from hxdsl.induction.spec_text import INPUT, relation_name

    if scallop:
        relations = column_relations(INPUT, done.table.columns)
        name = relation_name(done.learned.target, done.learned.positive)
        _write(scallop, to_program(done.learned, name, relations))
    if asp:
        _write(asp, to_asp(done.learned, done.table, done.test))


def _write(path: Path, text: str) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
