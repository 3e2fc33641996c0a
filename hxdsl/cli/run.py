import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from hxdsl.circuit.program import GroundProgram
    from hxdsl.logic.checker import CheckedProgram


def run(
    file: Annotated[
        Path, typer.Argument(help="A Scallop program; with --ground, a spec or bundle too.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    ground: Annotated[
        bool, typer.Option("--ground", help="Print the ground rules and their size instead.")
    ] = False,
) -> None:
    """Evaluate a plain Scallop program, and print the relations that it queries."""
    from hxdsl.errors import HxError
    from hxdsl.logic.grounder import evaluate
    from hxdsl.logic.results import as_json_text, as_scallop_text

    if ground and as_json:
        raise HxError("--ground prints text, so it cannot go with --json")
    if ground:
        sys.stdout.writelines(f"{line}\n" for line in _grounded(file).listing())
        return
    if file.suffix.lower() == ".hx":
        raise HxError(f"{file}: is a spec; use `hxc predict`, or add --ground to see its rules")
    checked = _checked(file)
    text = as_json_text if as_json else as_scallop_text
    sys.stdout.write(text(evaluate(checked), checked.types))


def _checked(file: Path) -> "CheckedProgram":
    from hxdsl.logic.checker import check_file

    checked = check_file(file)
    for warning in checked.warnings:
        print(warning, file=sys.stderr)
    return checked


def _grounded(file: Path) -> "GroundProgram":
    if file.is_dir():
        from hxdsl.bundle.store import load_bundle

        return load_bundle(file).program
    if file.suffix.lower() == ".hx":
        from hxdsl.spec.loader import load_spec
        from hxdsl.spec.lowering import lower

        return lower(load_spec(file)).program
    from hxdsl.logic.grounder import ground

    return ground(_checked(file), (), ())
