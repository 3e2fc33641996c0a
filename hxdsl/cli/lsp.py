import gc
from typing import Annotated

import typer


def lsp(
    # Some clients always pass it.
    _stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,
) -> None:
    """Serve an editor, over standard input and output."""
    from hxdsl.editor.server import make_server

    server = make_server()
    gc.freeze()  # or each full collection would walk all of the protocol's classes
    server.start_io()
