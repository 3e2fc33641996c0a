from pathlib import Path
from typing import Annotated

import typer

from hxdsl.cli import arguments
from hxdsl.errors import HxError

_SUMMARIES = {
    "confirmed": "Confirmed: all that the guarantee says is true.",
    "refuted": "Refuted: the explanation says something false.",
    "undecided": "Undecided: nothing was found false, but not all is confirmed; raise --timeout.",
}


def verify(
    bundle: Annotated[Path, typer.Argument(help="The bundle that was explained.")],
    file: Annotated[Path, typer.Argument(help="What `hxc explain --save` wrote.")],
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="Leave the rest undecided after this.")
    ] = 300.0,
    json: arguments.Json = False,
) -> None:
    """Check a saved explanation again, independently of how it was found."""
    from json import dumps

    from hxdsl.audit.auditor import audit
    from hxdsl.bundle.store import load_bundle

    if not timeout > 0:
        raise HxError(f"--timeout must be above 0, not {timeout}")
    result = audit(load_bundle(bundle), file, timeout)
    if json:
        print(dumps(result.to_dict()))
    else:
        for finding in result.findings:
            detail = f": {finding.detail}" if finding.detail else ""
            print(f"{finding.verdict:<9}  {finding.statement}{detail}")
        if result.unchecked:
            print(f"{'unchecked':<9}  {', '.join(result.unchecked)}: no part of the guarantee")
        print(_SUMMARIES[result.verdict])
    if result.verdict != "confirmed":
        raise typer.Exit(1)
