import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write the project.")] = Path(),
    template: Annotated[
        str, typer.Option(help="What to start from: digits, pictures, rules or table.")
    ] = "digits",
) -> None:
    """Start a project that works at once."""
    from hxdsl.editor.templates import write_template

    written = write_template(template, folder)
    for path in written:
        print(f"wrote {path}")
    spec = next(path for path in written if path.suffix == ".hx")
    print(f"next: hxc explain {shlex.quote(str(spec))}")
