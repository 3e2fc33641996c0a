"""A stranger's `rules.scl`, before real Scallop is given it."""

from hxdsl.errors import Diagnostic, Source, SourceError
from hxdsl.logic.checker import KEPT_ATTRIBUTES
from hxdsl.syntax.scallop import tree
from hxdsl.syntax.scallop.parser import parse_scallop


def require_self_contained(source: Source) -> None:
    """Scallop would follow an import, read a `@file` and run a plug-in. A build writes none."""
    for item in parse_scallop(source).items:
        foreign = isinstance(item, tree.Attribute) and item.name not in KEPT_ATTRIBUTES
        if foreign or isinstance(item, tree.Import):
            message = "a bundle's rules may not read files or use plug-ins"
            raise SourceError([Diagnostic(item.span, message)])
