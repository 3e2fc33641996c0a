"""Checks a parsed program, and translates it to typed, stratified clauses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hxdsl.errors import Diagnostic, SourceError, Span, did_you_mean
from hxdsl.logic.checking.declarations import MOST_REPORTED, Declarations
from hxdsl.logic.checking.desugar import desugar
from hxdsl.logic.checking.fact_files import read_facts
from hxdsl.logic.checking.inference import ONLY, Slot
from hxdsl.logic.checking.rewrites import simplified
from hxdsl.logic.checking.strata import Stratum, Uses, stratify
from hxdsl.logic.checking.translation import Translation
from hxdsl.logic.clauses import Origin
from hxdsl.logic.library.functions import PREDICATES, UNSUPPORTED
from hxdsl.logic.sources import read_source, resolve_imports
from hxdsl.syntax.headroom import headroom
from hxdsl.syntax.scallop import tree
from hxdsl.syntax.scallop.parser import parse_scallop
from hxdsl.syntax.scallop.text import query_name

_HINTS_TO_SCALLOP = ("goal", "storage", "scheduler", "no_temp_relation")  # they change no result
KEPT_ATTRIBUTES = ("demand", "hidden", *_HINTS_TO_SCALLOP)
_ATTRIBUTES = ("file", *KEPT_ATTRIBUTES)


@dataclass(frozen=True, slots=True)
class InputRelation:
    name: str
    types: tuple[str, ...]  # a `type` declaration in the rules overrides them
    span: Span


@dataclass(frozen=True)
class CheckedProgram:
    types: dict[str, tuple[str, ...]]  # of every relation, with aliases resolved
    spans: dict[str, Span]  # where each is first defined
    inputs: tuple[str, ...]
    needed: tuple[str, ...]
    shown: tuple[str, ...]  # the queried relations, or all if there is no query
    strata: tuple[Stratum, ...]
    items: tuple[tree.Item, ...]  # imports resolved and sugar removed
    files: tuple[Path, ...]
    warnings: tuple[Diagnostic, ...]
    result_types: dict[tuple[Span, str], str]  # of what an aggregate takes from its rows

    @cached_property
    def uses(self) -> Uses:
        return Uses(self.strata)


@headroom
def check(
    program: tree.Program,
    inputs: Sequence[InputRelation] = (),
    *,
    crisp: bool,
    needed: Sequence[str] = (),
) -> CheckedProgram:
    """Raise SourceError with every mistake found.

    `crisp` is for a spec: it refuses probabilities and undefined relations, and keeps every
    relation, queried or not. Names in `needed` that do not exist are left to the caller.
    """
    return _Checker(program, inputs, crisp).check(needed)


def check_file(path: Path) -> CheckedProgram:
    """A plain program, as `hxc run` takes it."""
    return check(parse_scallop(read_source(path)), crisp=False)


def _with_attributes(items: list[tree.Item]) -> Iterator[tuple[tree.Item, list[tree.Attribute]]]:
    attributes: list[tree.Attribute] = []
    for item in items:
        if isinstance(item, tree.Attribute):
            attributes.append(item)
        else:
            yield item, attributes
            attributes = []


def defined_by(item: tree.Item) -> list[tuple[str, Span]]:
    """The relations that an item declares or adds to."""
    match item:
        case tree.Rule():
            return [(head.relation, head.span) for head in item.heads]
        case tree.FactSet() | tree.AggregateRule():
            return [(item.relation, item.span)]
        case tree.RelationTypes():
            return [(shape.name, shape.span) for shape in item.relations]
    return []


class _Checker:
    def __init__(self, program: tree.Program, inputs: Sequence[InputRelation], crisp: bool) -> None:
        self._items, self._files = resolve_imports(program)
        self._inputs = {relation.name: relation for relation in inputs}
        self._crisp = crisp
        self._names = Declarations()
        self._spans = {relation.name: relation.span for relation in inputs}
        self._hidden: set[str] = set()
        self._queries: dict[str, None] = {}

    def check(self, needed: Sequence[str]) -> CheckedProgram:
        names = self._names
        items = tuple(self._translate(item) for item in self._declare())
        self._check_uses()
        names.finish_types()
        types = {name: tuple(s.type for s in slots) for name, slots in names.columns.items()}
        shown = tuple(self._queries or sorted(types.keys() - self._hidden))
        roots = types if self._crisp else shown
        strata = stratify(simplified(names.definitions), roots, names.mistakes)
        if names.mistakes:
            raise SourceError(names.mistakes[:MOST_REPORTED])
        return CheckedProgram(
            types,
            self._spans,
            tuple(self._inputs),
            tuple(n for n in needed if n in types),
            shown,
            strata,
            items,
            tuple(self._files),
            tuple(dict.fromkeys(names.warnings))[:MOST_REPORTED],
            {place: slot.type for place, slot in names.results.items()},
        )

    def _declare(self) -> list[tree.Item]:
        """What holds throughout the program. Constants hold only from where they stand."""
        names = self._names
        names.declare_types(self._items)
        items: list[tree.Item] = []
        for item, attributes in _with_attributes(self._items):
            items += [attribute for attribute in attributes if attribute.name != "file"]
            items.append(item)
            for shape in item.relations if isinstance(item, tree.RelationTypes) else ():
                names.declare_relation(shape)
            for name, span in defined_by(item):
                self._spans.setdefault(name, span)
                if name in PREDICATES and not PREDICATES[name].family:
                    names.report(span, f"`{name}` is built in, and cannot be defined")
            for attribute in attributes:
                items += self._attribute(attribute, item)
        if self._items and isinstance(self._items[-1], tree.Attribute):
            names.report(self._items[-1].span, "an attribute needs an item after it")
        for relation in self._inputs.values():
            if relation.name in names.columns:
                self._check_override(relation)
            else:
                slots = tuple(Slot(ONLY[kind], relation.span) for kind in relation.types)
                names.columns[relation.name] = slots
                names.first_use[relation.name] = relation.span
        return items

    def _check_override(self, relation: InputRelation) -> None:
        if len(self._names.columns[relation.name]) != len(relation.types):
            wanted = f"{relation.name}({', '.join(relation.types)})"
            message = f"the input `{relation.name}` has another number of columns"
            self._names.report(self._names.first_use[relation.name], message, f"it is `{wanted}`")

    def _attribute(self, attribute: tree.Attribute, item: tree.Item) -> list[tree.Item]:
        names, relations = self._names, [name for name, _ in defined_by(item)]
        match attribute.name, [setting.value for setting in attribute.settings], item:
            case "hidden", _, _:
                self._hidden.update(relations)
            case "demand", [str(pattern)], _ if set(pattern) <= {"b", "f"}:
                names.demands |= dict.fromkeys(relations, tuple(c == "b" for c in pattern))
            case "demand", _, _:
                names.report(attribute.span, '`@demand` takes a pattern such as "bf"')
            case "file", _, tree.RelationTypes(relations=shapes):
                return [facts for shape in shapes for facts in self._read(attribute, shape)]
            case name, _, _ if name not in _ATTRIBUTES:
                message = f"the attribute `@{name}` is not supported: hxdsl leaves out plug-ins"
                names.report(attribute.span, message, did_you_mean(name, _ATTRIBUTES))
        return []

    def _read(self, attribute: tree.Attribute, shape: tree.Shape) -> list[tree.Item]:
        kinds = tuple(slot.type for slot in self._names.columns[shape.name])
        try:
            facts, path = read_facts(attribute, shape, kinds)
        except SourceError as error:
            self._names.mistakes += error.diagnostics
            return []
        self._files.append(path)
        return [facts]

    def _translate(self, item: tree.Item) -> tree.Item:
        names = self._names
        try:
            match item:
                case tree.Rule() | tree.AggregateRule():
                    item = desugar(item)
                    self._check_crisp(item)
                    for head in item.heads:
                        self._rule(item, head)
                case tree.FactSet():
                    self._check_crisp(item)
                    names.add_facts(item.relation, item.rows, item.span)
                case tree.Enum():
                    names.declare_enum(item)
                case tree.Constants():
                    for definition in item.definitions:
                        names.declare_constant(definition)
                case tree.Query():
                    self._query(item.target)
        except SourceError as error:
            names.mistakes += error.diagnostics
        return item

    def _check_crisp(self, item: tree.Rule | tree.FactSet) -> None:
        if item.uncertain and self._crisp:
            message = "a proof needs crisp rules, without probabilities or `;`"
            self._names.report(item.uncertain, message, "make the uncertain part an `input`")
        for name, span in defined_by(item):
            if name in self._inputs:
                self._names.report(span, f"`{name}` is an input, so no rule or fact can add to it")

    def _rule(self, rule: tree.Rule, head: tree.Atom) -> None:
        if rule.body is None and all(map(self._is_constant, head.arguments)):
            self._names.add_facts(head.relation, (head.arguments,), head.span)
        else:
            origin = Origin(head.relation, rule.span, rule.last_line)
            Translation(self._names, origin).rule(head.relation, head, rule.body)

    def _is_constant(self, node: tree.Node) -> bool:
        is_named = isinstance(node, tree.Variable) and node.name in self._names.constants
        return is_named or isinstance(node, tree.Constant)

    def _query(self, target: tree.Atom | tree.Variable) -> None:
        if isinstance(target, tree.Variable):
            self._queries[target.name] = None
            if target.name not in self._spans:
                self._names.report_unknown(target.span, "relation", target.name, self._spans)
        else:
            origin = Origin(query_name(target), target.span)
            self._queries[origin.relation] = None
            Translation(self._names, origin).query(origin.relation, target)

    def _check_uses(self) -> None:
        names = self._names
        for name, span in self._spans.items():
            if name not in names.columns:  # `rel r = {}`
                names.columns[name], names.first_use[name] = (), span
                self._hidden.add(name)
        for name, span in names.first_use.items():
            if name in self._spans:
                continue
            hint = (
                f"write `{name}<T>(…)`" if name in PREDICATES else names.nearest(name, self._spans)
            )
            if name in UNSUPPORTED:
                names.report_unknown(span, "relation", name, ())
            elif self._crisp:
                names.report(span, f"unknown relation `{name}`", hint)
            else:
                names.warn(span, f"`{name}` is never defined, so it is empty", hint)
        for name, demand in names.demands.items():
            if len(demand) != len(names.columns[name]):
                names.report(
                    self._spans[name], f"`@demand` needs one letter for each column of `{name}`"
                )
