"""Registers the commands, and turns the user's mistakes into a message and status 2."""

import os
import sys
from importlib import import_module

import typer

from hxdsl.errors import HxError, SourceError

# Each is the function of that name in the module of that name.
COMMANDS = (
    "init", "check", "build", "predict", "explain", "verify", "run", "learn", "bench", "fmt", "lsp",
)  # fmt: skip


def main() -> None:
    if sys.argv[1:2] in (["predict"], ["explain"]):  # there, only --workers spends cores
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(help="Compile neuro-symbolic models, and prove why they decide.")(lambda: None)
    for name in COMMANDS:
        app.command(name)(getattr(import_module(f"hxdsl.cli.{name}"), name))
    try:
        app()
    except HxError as error:
        print(error if isinstance(error, SourceError) else f"error: {error}", file=sys.stderr)
        sys.exit(2)
