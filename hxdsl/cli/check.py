import sys
from pathlib import Path
from typing import Annotated

import typer


def check(spec: Annotated[Path, typer.Argument(help="A spec or a Scallop file.")]) -> None:
    """Report every mistake in a spec, without training or running its Python."""
    from hxdsl.logic.checker import check_file
    from hxdsl.spec.loader import load_spec
    from hxdsl.spec.lowering import lower
    from hxdsl.syntax.scallop.parser import is_scallop

    checked = None if is_scallop(spec.name) else load_spec(spec)
    for warning in (checked or check_file(spec)).warnings:
        print(warning, file=sys.stderr)
    # Only grounding shows rules that never end, or assumptions that never hold.
    if checked and not checked.learns:
        lower(checked)
    print(f"{spec}: no errors")
