"""Registers the commands, and turns the user's mistakes into a message and status 2."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from hxdsl.errors import HxError, SourceError

# Each is the function of that name in the module of that name.
COMMANDS = (
    "init", "check", "build", "predict", "explain", "verify", "run", "learn", "bench", "fmt", "lsp",
)  # fmt: skip
_USE_EVERY_CORE = ("build", "learn")  # in their matrix products; elsewhere only --workers does
_CLOSED_PIPE = 141  # as shells report a program that SIGPIPE ended


def main() -> None:
    if not any(name in sys.argv[1:2] for name in _USE_EVERY_CORE):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = _status()
    gc.freeze()  # spares the collection at exit, which is slow after Numba or torch
    sys.exit(status)


def _status() -> str | int | None:
    try:
        return _run()
    except HxError as error:
        print(error if isinstance(error, SourceError) else f"error: {error}", file=sys.stderr)
        return 2
    except OSError as error:  # such as a full disk behind standard output
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit writes it again
        if isinstance(error, BrokenPipeError):
            return _CLOSED_PIPE
        print(f"error: {error}", file=sys.stderr)
        return 2


def _run() -> str | int | None:
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_hxc)
    for name in COMMANDS:
        app.command(name)(getattr(import_module(f"hxdsl.cli.{name}"), name))
    try:
        app()
    except SystemExit as leaving:  # typer's status for a closed pipe, 1, means "refuted" here
        return _CLOSED_PIPE if isinstance(leaving.__context__, BrokenPipeError) else leaving.code
    finally:
        sys.stdout.flush()
    return 0


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("hxdsl", version("hxdsl"))
        raise typer.Exit


def _hxc(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Compile neuro-symbolic models, and prove why they decide."""
