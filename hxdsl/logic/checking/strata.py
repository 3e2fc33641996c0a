"""The order in which relations are computed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from hxdsl.errors import Diagnostic
from hxdsl.logic.checking.rewrites import oriented
from hxdsl.logic.clauses import Aggregation, Clause, Definition, Match, is_helper
from hxdsl.logic.graphs import components


@dataclass(frozen=True, slots=True)
class Stratum:
    """Relations that depend on one another, and otherwise on earlier strata alone."""

    relations: frozenset[str]
    definitions: tuple[Definition, ...]
    recursive: bool


def reads(definition: Definition) -> Iterator[str]:
    if isinstance(definition, Clause):
        yield from (literal.relation for literal in definition.body if isinstance(literal, Match))
    elif isinstance(definition, Aggregation):
        yield from filter(None, (definition.source, definition.domain))


class Uses:
    """For each relation, the definitions that read it and those that add to it."""

    def __init__(self, strata: Iterable[Stratum]) -> None:
        self.readers: defaultdict[str, list[Definition]] = defaultdict(list)
        self.writers: defaultdict[str, list[Definition]] = defaultdict(list)
        for definition in chain.from_iterable(stratum.definitions for stratum in strata):
            self.writers[definition.relation].append(definition)
            for relation in dict.fromkeys(reads(definition)):
                self.readers[relation].append(definition)


def stratify(
    definitions: Iterable[Definition], roots: Iterable[str], mistakes: list[Diagnostic]
) -> tuple[Stratum, ...]:
    """Only what the roots need is kept, and so only that has to be stratified."""
    by_relation: defaultdict[str, list[Definition]] = defaultdict(list)
    needs: defaultdict[str, list[str]] = defaultdict(list)
    for definition in definitions:
        by_relation[definition.relation].append(definition)
        needs[definition.relation] += reads(definition)
    strata = []
    for component in components(roots, needs.__getitem__):
        names = frozenset(component)
        members = tuple(
            oriented(definition, names) if isinstance(definition, Clause) else definition
            for name in component
            for definition in by_relation[name]
        )
        strata.append(Stratum(names, members, not names.isdisjoint(needs[component[0]])))
        if strata[-1].recursive:
            mistakes += _forbidden_cycles(strata[-1])
    return tuple(strata)


def _forbidden_cycles(stratum: Stratum) -> Iterator[Diagnostic]:
    names = sorted(name for name in stratum.relations if not is_helper(name))
    hint = "the cycle runs through " + ", ".join(f"`{name}`" for name in names[:10])
    for definition in stratum.definitions:
        subject = f"`{definition.origin.relation}` depends on itself through"
        if isinstance(definition, Aggregation):
            yield Diagnostic(definition.origin.span, f"{subject} `{definition.operator}`", hint)
        elif isinstance(definition, Clause):
            for literal in definition.body:
                if (
                    isinstance(literal, Match)
                    and literal.negated
                    and literal.relation in stratum.relations
                ):
                    yield Diagnostic(literal.span, f"{subject} negation", hint)
