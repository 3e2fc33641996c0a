"""Rules that are sound, but are unlikely to be what was meant."""

import json
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from itertools import islice

from hxdsl.errors import Diagnostic, did_you_mean
from hxdsl.logic.checker import CheckedProgram
from hxdsl.spec.inputs import head_relation, heads
from hxdsl.spec.model import Columns, InputSpec
from hxdsl.syntax.scallop import tree
from hxdsl.values import Value

_MOST = 10  # of a kind, as each one searches all names for a hint


def doubts(checked: CheckedProgram, inputs: Iterable[InputSpec]) -> Iterator[Diagnostic]:
    yield from islice(_unfed(checked), _MOST)
    yield from checked.warnings
    yield from islice(_unmatched(checked, inputs), _MOST)


def _unfed(checked: CheckedProgram) -> Iterator[Diagnostic]:
    """Relations that have a type and nothing else, as when an input goes by another name."""
    fed = {definition.relation for stratum in checked.strata for definition in stratum.definitions}
    for name, span in checked.spans.items():
        if name not in fed and name not in checked.inputs:
            hint = did_you_mean(name, checked.inputs) or f"declare `input {name}: …`"
            yield Diagnostic(span, f"no input or rule gives `{name}`", hint, "warning")


def _unmatched(checked: CheckedProgram, inputs: Iterable[InputSpec]) -> Iterator[Diagnostic]:
    """Text that a rule asks of an input which never gives it, as when a label is mistyped."""
    known = {name: set(texts) for spec in inputs for name, texts in _texts(spec)}
    for item in checked.items if known else ():
        for name, label in _asked(item.body, known) if isinstance(item, tree.Rule) else ():
            if label.value not in known[name]:
                hint = did_you_mean(str(label.value), map(str, known[name]))
                shown = json.dumps(label.value, ensure_ascii=False)
                message = f"{shown} is not among the known values of `{name}`"
                yield Diagnostic(label.span, message, hint, "warning")


def _texts(spec: InputSpec) -> Iterator[tuple[str, Collection[Value]]]:
    for head in heads(spec):
        if isinstance(head.labels[0], str):
            yield head_relation(spec, head), head.labels
    if isinstance(spec.kind, Columns):
        for column, relations in spec.kind.relations.items():
            yield relations.symbols, spec.kind.table.column(column).symbols


def _asked(body: tree.Node | None, known: Container[str]) -> Iterator[tuple[str, tree.Constant]]:
    """The constants of `light("red")`, and of `light(c), c == "red"` where only it gives c."""
    atoms = list(tree.atoms(body))
    sources: dict[str, str] = {}
    uses = defaultdict(set)
    for atom in atoms:
        for argument in atom.arguments:
            if isinstance(argument, tree.Variable):
                uses[argument.name].add(atom.relation)
    for atom in (atom for atom in atoms if atom.relation in known):
        match atom.arguments[-1]:
            case tree.Constant() as label:
                yield atom.relation, label
            case tree.Variable(name=name) if len(uses[name]) == 1:
                sources[name] = atom.relation
    for node in tree.walk(body) if body and sources else ():
        match node:
            case tree.Operation(
                operator="==" | "!=", operands=(tree.Variable(name=name), tree.Constant() as label)
            ) if name in sources:
                yield sources[name], label
