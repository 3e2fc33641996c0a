"""Collecting mistakes, so that a user sees them all in one run."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from hxdsl.errors import Diagnostic, HxError, SourceError, Span, did_you_mean
from hxdsl.limits import Limit

_MOST = 100  # past this many, checking stops


class Mistakes:
    def __init__(self, found: Iterable[Diagnostic] = ()) -> None:
        self.found = list(found)

    def add(self, span: Span, message: str, hint: str | None = None) -> None:
        self._extend([Diagnostic(span, message, hint)])

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Note what the body raises, and go on after it."""
        try:
            yield
        except SourceError as error:
            self._extend(error.diagnostics)

    def _extend(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.found += diagnostics
        if len(self.found) >= _MOST:
            raise SourceError(self.found[:_MOST]) from None

    def raise_any(self) -> None:
        if self.found:
            raise SourceError(self.found)


def mistake(span: Span, message: str, hint: str | None = None) -> SourceError:
    return SourceError([Diagnostic(span, message, hint)])


def unknown(span: Span, what: str, name: str, known: Iterable[str]) -> SourceError:
    names = list(known)
    listed = f"choose from: {', '.join(names)}" if 0 < len(names) <= 20 else None
    return mistake(span, f"unknown {what} `{name}`", did_you_mean(name, names) or listed)


def within(limit: Limit, size: int, span: Span) -> None:
    if size > limit.value:
        raise mistake(span, limit.refusal, limit.hint)


@contextmanager
def blamed_on(span: Span) -> Iterator[None]:
    """Give a place in the spec to a mistake in a file that it names."""
    try:
        yield
    except SourceError:
        raise
    except HxError as error:
        raise mistake(span, str(error)) from None
