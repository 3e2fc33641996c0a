"""The language server: `Analysis` spoken in the protocol's terms."""

import asyncio
import re
from bisect import bisect_right
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from hxdsl.editor.analysis import Analysis, Entry
from hxdsl.errors import Diagnostic, HxError, Source, Span
from hxdsl.syntax.formatter import format_source

_KINDS = {
    "keyword": types.CompletionItemKind.Keyword,
    "setting": types.CompletionItemKind.Property,
    "word": types.CompletionItemKind.Function,
    "network": types.CompletionItemKind.Class,
    "input": types.CompletionItemKind.Variable,
    "relation": types.CompletionItemKind.Function,
    "constant": types.CompletionItemKind.Constant,
}
_LONG = 50_000  # characters, which take about as long to analyse as a key to type
_PAUSE = 0.005  # seconds, in which edits that queued up during an analysis arrive
_Changed = types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams
_Pointed = types.HoverParams | types.DefinitionParams | types.CompletionParams


class Server(LanguageServer):
    def __init__(self) -> None:
        # pygls applies ranged edits by Python's line breaks, which are more than the protocol's.
        whole = types.TextDocumentSyncKind.Full
        super().__init__("hxdsl", version("hxdsl"), text_document_sync_kind=whole)
        self.analyses: dict[str, Analysis] = {}
        self._due: dict[str, asyncio.TimerHandle] = {}

    def analyse_soon(self, uri: str) -> None:
        """A long file keeps up with typing, as only the last of a burst of edits is analysed."""
        self.cancel(uri)
        if len(self.workspace.get_text_document(uri).source) < _LONG:
            self.analyse(uri)
        else:
            self._due[uri] = asyncio.get_running_loop().call_later(_PAUSE, self.analyse, uri)

    def cancel(self, uri: str) -> None:
        if due := self._due.pop(uri, None):
            due.cancel()

    def current(self, uri: str) -> Analysis:
        if uri in self._due or uri not in self.analyses:
            self.analyse(uri)
        return self.analyses[uri]

    def analyse(self, uri: str) -> None:
        self.cancel(uri)
        document = self.workspace.get_text_document(uri)
        text = re.sub(r"\r\n?", "\n", document.source)
        source = Source(document.path, re.sub("^\ufeff", " ", text))
        analysis = self.analyses[uri] = Analysis(source, self.analyses.get(uri))
        found = [self._diagnostic(diagnostic, source) for diagnostic in analysis.diagnostics]
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, found, document.version)
        )

    def pointed(self, params: _Pointed) -> tuple[Analysis, int]:
        """The file, and the cursor's offset in its text."""
        analysis, position = self.current(params.text_document.uri), params.position
        lines = analysis.source.text.split("\n")
        units = accumulate(map(self._units, analysis.source.line(position.line + 1)))
        before = sum(len(line) + 1 for line in lines[: position.line])
        return analysis, before + bisect_right(list(units), position.character)

    def range_of(self, span: Span) -> types.Range:
        line, start = span.source.line(span.line), span.column - 1
        first, last = (self._units(line[:column]) for column in (start, start + span.width))
        return types.Range(
            types.Position(span.line - 1, first), types.Position(span.line - 1, last)
        )

    def location_of(self, span: Span) -> types.Location:
        name = span.source.name
        open_as = (uri for uri, known in self.analyses.items() if known.source.name == name)
        uri = next(open_as, Path(name).resolve().as_uri())
        return types.Location(uri, self.range_of(span))

    def _units(self, text: str) -> int:
        return int(self.workspace.position_codec.client_num_units(text))

    def _diagnostic(self, found: Diagnostic, source: Source) -> types.Diagnostic:
        span, message, related = found.span, found.message, None
        if span.source.name != source.name:  # shown where the other file is named
            related = [types.DiagnosticRelatedInformation(self.location_of(span), message)]
            span, message = _mention(Path(span.source.name).name, source), f"{span}: {message}"
        return types.Diagnostic(
            self.range_of(span),
            f"{message}\nhint: {found.hint}" if found.hint else message,
            types.DiagnosticSeverity[found.severity.title()],
            source="hxdsl",
            related_information=related,
        )


def _mention(name: str, source: Source) -> Span:
    for number, line in enumerate(source.text.split("\n"), 1):
        if f'{name}"' in line:
            return Span(source, number, line.index(f'{name}"') + 1, len(name))
    return Span(source, 1, 1)


def _changed(server: Server, params: _Changed) -> None:
    server.analyse_soon(params.text_document.uri)


def _saved(server: Server, _: types.DidSaveTextDocumentParams) -> None:
    """Any open spec may name the saved file."""
    for uri in list(server.analyses):
        server.analyse_soon(uri)


def _closed(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.cancel(uri)
    server.analyses.pop(uri, None)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))


def _hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    entry = Analysis.entry_at(*server.pointed(params))
    return types.Hover(_markdown(entry)) if entry and entry.usage else None


def _markdown(entry: Entry) -> types.MarkupContent:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", entry.usage))])
    text = f"{fence}hx\n{entry.usage}\n{fence}\n{entry.about}"
    return types.MarkupContent(types.MarkupKind.Markdown, text.rstrip())


def _definition(server: Server, params: types.DefinitionParams) -> types.Location | None:
    entry = Analysis.entry_at(*server.pointed(params))
    return server.location_of(entry.span) if entry and entry.span else None


def _completion(server: Server, params: types.CompletionParams) -> list[types.CompletionItem]:
    return [
        types.CompletionItem(
            entry.name, kind=_KINDS[entry.role], detail=entry.usage, documentation=entry.about
        )
        for entry in Analysis.completions(*server.pointed(params))
    ]


def _format(server: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    source = server.current(params.text_document.uri).source
    try:
        text = format_source(source)
    except HxError:
        return []  # its mistakes are on show already
    lines = source.text.count("\n") + 1
    end = server.range_of(Span(source, lines, len(source.line(lines)) + 1)).end
    return [types.TextEdit(types.Range(types.Position(0, 0), end), text)] * (text != source.text)


def make_server() -> Server:
    server = Server()
    for method, handler in (
        (types.TEXT_DOCUMENT_DID_OPEN, _changed),
        (types.TEXT_DOCUMENT_DID_CHANGE, _changed),
        (types.TEXT_DOCUMENT_DID_SAVE, _saved),
        (types.TEXT_DOCUMENT_DID_CLOSE, _closed),
        (types.TEXT_DOCUMENT_HOVER, _hover),
        (types.TEXT_DOCUMENT_DEFINITION, _definition),
        (types.TEXT_DOCUMENT_COMPLETION, _completion),
        (types.TEXT_DOCUMENT_FORMATTING, _format),
    ):
        server.feature(method)(handler)
    return server
