from pathlib import Path
from typing import Annotated

import typer

from hxdsl.cli.arguments import Json


def build(
    spec: Annotated[Path, typer.Argument(metavar="SPEC")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The bundle; build/<name> by default.")
    ] = None,
    json: Json = False,
) -> None:
    """Train a spec's networks and write its bundle. Runs the spec's Python."""
    import sys
    from json import dumps

    from hxdsl import compiler
    from hxdsl.bundle.store import default_folder

    report = compiler.build(spec, out or default_folder(spec))
    print(report, file=sys.stderr if json else sys.stdout)
    if json:
        print(dumps(report.to_dict()))
