"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Target = Annotated[
    Path,
    typer.Argument(metavar="SPEC|BUNDLE", help="A spec is built first if its bundle is stale."),
]
Values = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME=VALUE]...", help="digit=a.png,b.png  age=30  cell=board.png"),
]
Example = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Take held-out example N, counted from 0.")
]
ExampleCount = Annotated[
    int | None, typer.Option("--examples", min=1, metavar="N", help="Take the first N examples.")
]
Instances = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Take every instance of a JSON Lines or CSV file."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Results = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write a batch to a .jsonl or .csv file, or resume it."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Cores to use; all by default.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run a batch on this Dask cluster.")
]
Png = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the inputs and the reason.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a report as one page.")]
