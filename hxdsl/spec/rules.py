"""A spec's rules checked against its inputs, its output and its assumptions."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hxdsl.errors import Diagnostic, Source, SourceError, Span
from hxdsl.logic.checker import CheckedProgram, InputRelation, check, defined_by
from hxdsl.logic.library.scalars import FLOATS, NUMBERS, can_hold
from hxdsl.logic.sources import read_source, resolve_imports
from hxdsl.logic.thresholds import comparisons
from hxdsl.spec.inputs import head_relation, heads, measured, relations
from hxdsl.spec.kinds import Location
from hxdsl.spec.mistakes import Mistakes, blamed_on, mistake, unknown
from hxdsl.spec.model import Columns, InputSpec, LearnSpec
from hxdsl.syntax.scallop import tree as scallop
from hxdsl.syntax.scallop.parser import parse_scallop
from hxdsl.syntax.scallop.tokens import RESERVED
from hxdsl.syntax.spec import tree
from hxdsl.values import Value

Parse = Callable[[Source, int, int | None], scallop.Program]


@dataclass(frozen=True, slots=True)
class Rules:
    written: scallop.Program
    inputs: tuple[InputRelation, ...]
    needed: tuple[tree.Name, ...]  # the output, then the assumptions
    checked: CheckedProgram  # with a placeholder for each relation that is yet to be learned

    def with_learned(self, learned: Sequence[Source]) -> CheckedProgram:
        return _check(self.written, learned, self.inputs, self.needed) if learned else self.checked


def parse_rules(
    source: Source, spec: tree.Tree, parse: Parse, log: Mistakes
) -> tuple[scallop.Program | None, list[Path]]:
    """All `rules` statements as one program, if they parse, and the files that they name."""
    programs, files, before = [], [], len(log.found)
    for node in spec.statements:
        with log.noted():
            if isinstance(node, tree.Rules):
                programs.append(parse(source, node.start, node.end))
            elif isinstance(node, tree.RulesFrom) and Location().read(node.path) not in files:
                files.append(Location().read(node.path))
                with blamed_on(node.path.span):
                    as_typed = Path(source.name).parent / str(node.path.value)
                    programs.append(parse(read_source(as_typed), 0, None))
    return _joined(programs) if len(log.found) == before else None, files


def check_rules(
    written: scallop.Program,
    inputs: Mapping[str, InputSpec | None],
    learns: Mapping[str, LearnSpec | None],
    needed: Sequence[tree.Name],
    log: Mistakes,
) -> Rules | None:
    """A name that maps to None has a mistake of its own, and its relations are not missed."""
    specs, learned = list(filter(None, inputs.values())), list(filter(None, learns.values()))
    given = tuple(relation for spec in specs for relation in relations(spec))
    found, rules = Mistakes(), None
    with found.noted():
        declared = [(r.name, r.span) for r in given] + [(x.relation, x.span) for x in learned]
        _check_declared(declared)
        try:
            checked = _check(written, map(_placeholder, learned), given, needed)
        except SourceError:
            _check_needed(needed, {*dict(declared), *defined(written)}, found)
            raise
        _check_needed(needed, checked.spans, found)
        for spec in specs:
            _check_input(checked, spec, found)
        rules = Rules(written, given, tuple(needed), checked)
    excused = [name for name, spec in (*inputs.items(), *learns.items()) if spec is None]
    log.found += (diagnostic for diagnostic in found.found if not _misses(diagnostic, excused))
    return rules


def _misses(diagnostic: Diagnostic, names: Iterable[str]) -> bool:
    openings = (f"unknown relation `{name}{end}" for name in names for end in "`_")
    return diagnostic.message.startswith(tuple(openings))


def defined(program: scallop.Program) -> dict[str, Span]:
    """Where each relation is first declared or derived, even in rules that have mistakes."""
    items, _ = resolve_imports(program)
    return dict(reversed([pair for item in items for pair in defined_by(item)]))


def _joined(programs: Iterable[scallop.Program]) -> scallop.Program:
    return scallop.Program(tuple(item for program in programs for item in program.items))


def _check(
    written: scallop.Program,
    learned: Iterable[Source],
    inputs: Sequence[InputRelation],
    needed: Sequence[tree.Name],
) -> CheckedProgram:
    program = _joined([*map(parse_scallop, learned), written])
    return check(program, inputs, crisp=True, needed=[name.text for name in needed])


def learned_source(learn: LearnSpec, text: str) -> Source:
    return Source(f"learn {learn.relation}", text)


def _placeholder(learn: LearnSpec) -> Source:
    column, value = ("String", '""') if learn.settings.positive is None else ("", "")
    return learned_source(learn, f"type {learn.relation}({column}) rel {learn.relation}({value})")


def _check_declared(declared: Sequence[tuple[str, Span]]) -> None:
    log, first = Mistakes(), dict[str, Span]()
    for name, span in declared:
        if name in RESERVED:
            log.add(span, f"`{name}` is a reserved word in the rules", "choose another name")
        elif name in first:
            hint = f"rename this, or what is declared on line {first[name].line}"
            log.add(span, f"two declarations give the relation `{name}`", hint)
        first.setdefault(name, span)
    log.raise_any()


def _check_needed(needed: Sequence[tree.Name], known: Collection[str], log: Mistakes) -> None:
    for name in needed:
        if name.text not in known:
            with log.noted():
                raise unknown(name.span, "relation", name.text, sorted(known))


def _check_input(checked: CheckedProgram, spec: InputSpec, log: Mistakes) -> None:
    """The rules may declare other types for an input, but they must hold its values."""
    samples: dict[str, Sequence[Value]] = {head_relation(spec, h): h.labels for h in heads(spec)}
    if isinstance(spec.kind, Columns):
        samples = {column.symbols: ["text"] for column in spec.kind.relations.values()}
    for relation, labels in samples.items():
        with log.noted():
            _check_fit(checked, spec, relation, labels)
    for relation in measured(spec):
        with log.noted():
            _check_fit(checked, spec, relation, ())
            if checked.types[relation][-1] not in FLOATS:
                message = f"the rules declare `{relation}` as {checked.types[relation][-1]}"
                raise mistake(spec.span, message, "it can be any number: declare it as f64")
            if relation in checked.needed:
                message = f"`{relation}` can only be compared with constants, so is no output"
                raise mistake(spec.span, message, "compare it in a rule, and output that")
            comparisons(checked, relation, len(spec.shape))


def _check_fit(
    checked: CheckedProgram, spec: InputSpec, relation: str, labels: Sequence[Value]
) -> None:
    *index_types, label_type = checked.types[relation]
    wanted = [("index", size - 1, kind) for size, kind in zip(spec.shape, index_types, strict=True)]
    for what, value, kind in (*wanted, *(("label", label, label_type) for label in labels)):
        if not can_hold(kind, value):
            shown = json.dumps(value, ensure_ascii=False)
            message = f"the {what} {shown} does not fit {kind}, which the rules declare for it"
            raise mistake(spec.span, message, f"change `type {relation}(…)` or the input")


def check_assumption(name: tree.Name, rules: Rules) -> None:
    if rules.checked.types.get(name.text):
        hint = f"assume a relation without arguments: `rel holds() = {name.text}(…)`"
        raise mistake(name.span, f"`{name.text}` has arguments", hint)


def check_claim(claim: str, span: Span, output: str, rules: Rules) -> None:
    types = rules.checked.types.get(output)
    if claim != "exactly" and types is not None and not (len(types) == 1 and types[0] in NUMBERS):
        found = f"`{output}` has ({', '.join(types)})"
        raise mistake(span, f"`{claim}` needs an output of one numeric column, but {found}")
