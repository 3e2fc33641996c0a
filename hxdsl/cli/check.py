import sys
from pathlib import Path
from typing import Annotated

import typer


def check(spec: Annotated[Path, typer.Argument(help="The spec to check.")]) -> None:
    """Report every mistake in a spec, without training or running its Python."""
    from hxdsl.spec.loader import load_spec

    checked = load_spec(spec)
    for warning in checked.warnings:
        print(warning, file=sys.stderr)
    # Only grounding shows rules that never end, or assumptions that never hold.
    if not checked.learns:
        from hxdsl.spec.lowering import lower

        lower(checked)
    print(f"{spec}: no errors")
