"""pygls's own client, talking to `hxc lsp` in a child process."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient


class Editor(LanguageClient):
    def __init__(self):
        super().__init__("tests", "1")
        self.published = asyncio.Queue()
        self.versions = {}

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def publish(params):
            self.published.put_nowait(params.diagnostics)

    async def write(self, uri, text):
        """Open or change a file, and wait for its diagnostics."""
        self.send(uri, text)
        return await asyncio.wait_for(self.published.get(), 60)

    def send(self, uri, text):
        version = self.versions[uri] = self.versions.get(uri, 0) + 1
        if version == 1:
            item = types.TextDocumentItem(uri, "hxdsl", version, text)
            self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def hover(self, uri, *at):
        return await self.text_document_hover_async(types.HoverParams(*_pointing(uri, *at)))

    async def definition(self, uri, *at):
        params = types.DefinitionParams(*_pointing(uri, *at))
        return await self.text_document_definition_async(params)

    async def completions(self, uri, *at):
        params = types.CompletionParams(*_pointing(uri, *at))
        return [item.label for item in await self.text_document_completion_async(params)]


def _pointing(uri, line, character):
    return types.TextDocumentIdentifier(uri), types.Position(line, character)


@asynccontextmanager
async def connected():
    editor = Editor()
    await editor.start_io(sys.executable, "-m", "hxdsl", "lsp")
    try:
        await editor.initialize_async(types.InitializeParams(types.ClientCapabilities()))
        editor.initialized(types.InitializedParams())
        yield editor
    finally:
        await editor.shutdown_async(None)
        editor.exit(None)
        await editor.stop()
