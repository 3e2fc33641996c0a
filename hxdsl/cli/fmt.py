import sys
from pathlib import Path
from typing import Annotated

import typer

from hxdsl.errors import HxError, SourceError


def fmt(
    paths: Annotated[list[Path], typer.Argument(help="Specs, Scallop files, or folders of them.")],
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing; exit 1 if a file would change.")
    ] = False,
) -> None:
    """Lay out specs and Scallop files in the standard way."""
    from hxdsl.editor.files import format_file, sources_in

    status = 0
    for path in sources_in(paths):
        try:
            if format_file(path, write=not check):
                print(f"would format {path}" if check else f"formatted {path}")
                status = max(status, int(check))
        except HxError as error:
            print(error if isinstance(error, SourceError) else f"error: {error}", file=sys.stderr)
            status = 2
    raise typer.Exit(status)
