from typing import Annotated

import typer


def lsp(
    # Some clients always pass it.
    _stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,
) -> None:
    """Serve an editor, over standard input and output."""
    from hxdsl.editor.server import make_server

    make_server().start_io()
