"""`$parse_entity`: a term of an algebraic data type, read from a string while the rules run."""

from functools import lru_cache

from hxdsl.errors import HxError, Source
from hxdsl.logic.checking.declarations import Declarations
from hxdsl.logic.clauses import Facts, instances_of
from hxdsl.syntax.scallop import tree
from hxdsl.syntax.scallop.parser import parse_scallop
from hxdsl.values import Row, Value


class EntityReader:
    def __init__(self, constructors: dict[str, tuple[str, ...]]) -> None:
        self._constructors = constructors
        self._read = lru_cache(maxsize=1024)(self._terms)

    def root(self, text: str) -> Value:
        if not (terms := self._read(text)):
            raise ValueError(text)
        return terms[-1].rows[0][0]

    def instances(self, constructor: str, text: str) -> list[Row]:
        """The entity and the arguments of each subterm that is built with the constructor."""
        relation = instances_of(constructor)
        return [term.rows[0] for term in self._read(text) if term.relation == relation]

    def _terms(self, text: str) -> list[Facts]:
        """Subterms first; none if the text is no term."""
        try:
            items = parse_scallop(Source("", f"const term = {text}")).items
        except HxError:
            return []
        names = Declarations()
        names.constructors = self._constructors
        match items:
            case [tree.Constants(definitions=[tree.Definition(value=tree.Atom() as term)])]:
                names.known(term)
        return [] if names.mistakes else [t for t in names.definitions if isinstance(t, Facts)]
