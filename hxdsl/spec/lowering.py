"""A checked spec to what a model is made of: its signature, and its rules as a circuit."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Literal

from hxdsl.bundle.signature import Group, Input, Interval, Reader, Signature, Variable
from hxdsl.circuit.circuit import FALSE
from hxdsl.circuit.cnf import satisfiable
from hxdsl.circuit.program import GroundProgram, InputFact
from hxdsl.errors import Source
from hxdsl.logic.checker import CheckedProgram
from hxdsl.logic.grounder import ground
from hxdsl.logic.printer import to_scallop
from hxdsl.logic.thresholds import carriers
from hxdsl.spec.mistakes import blamed_on, mistake
from hxdsl.spec.model import Choice, Columns, InputSpec, LearnSpec, Real, Spec
from hxdsl.spec.rules import learned_source
from hxdsl.spec.variables import Alternatives, column_alternatives, head_alternatives
from hxdsl.syntax.headroom import headroom

if TYPE_CHECKING:
    from hxdsl.induction.rules import Learned

_KINDS: dict[type, Literal["network", "choice", "real", "table"]] = {
    Reader: "network", Choice: "choice", Real: "real", Columns: "table",
}  # fmt: skip


@dataclass(frozen=True, slots=True, eq=False)
class Lowered:
    signature: Signature
    program: GroundProgram
    scallop: str
    learned: "dict[str, Learned]"  # by relation


@headroom
def lower(spec: Spec) -> Lowered:
    learned = {learn.relation: _learn(learn, spec) for learn in spec.learns}
    checked = spec.rules.with_learned([source for _, source in learned.values()])
    layout = _Layout(checked)
    for statement in spec.inputs:
        layout.add(statement)
    readers = {name: network.reader for name, network in spec.networks.items()}
    parts = tuple(layout.groups), tuple(layout.inputs), tuple(layout.variables)
    signature = Signature(readers, *parts, layout.interval_columns())
    sizes = [len(variable.labels) for variable in layout.variables]
    program = ground(checked, sizes, layout.facts, layout.intervals)
    _check_assumptions(spec, program)
    results = {relation: result for relation, (result, _) in learned.items()}
    return Lowered(signature, program, to_scallop(checked), results)


def _check_assumptions(spec: Spec, program: GroundProgram) -> None:
    """Assumptions that no instance meets would make every explanation true and empty."""
    names = spec.rules.needed[1:]
    wires = [program.relations[name.text].facts.get((), FALSE) for name in names]
    if not wires or satisfiable(program.circuit, wires):
        return
    for count, name in enumerate(names, 1):
        if not satisfiable(program.circuit, wires[count - 1 : count]):
            raise mistake(name.span, f"`{name.text}` can never hold", "check the rules for it")
        if not satisfiable(program.circuit, wires[:count]):
            earlier = ", ".join(f"`{other.text}`" for other in names[: count - 1])
            raise mistake(name.span, f"`{name.text}` can never hold together with {earlier}")


def _learn(learn: LearnSpec, spec: Spec) -> "tuple[Learned, Source]":
    from hxdsl.induction import learner, scallop

    columns = next(statement.kind for statement in spec.inputs if statement.name == learn.input)
    assert isinstance(columns, Columns)
    with blamed_on(learn.span):
        result = learner.learn(learn.table, learn.settings)
    text = scallop.to_scallop(result, learn.relation, columns.relations)
    return result, learned_source(learn, text)


class _Layout:
    """Numbers the inputs and their variables, in declared and then row-major order."""

    def __init__(self, checked: CheckedProgram) -> None:
        self.checked = checked
        self.groups: list[Group] = []
        self.inputs: list[Input] = []
        self.variables: list[Variable] = []
        self.facts: list[InputFact] = []
        self.intervals: dict[str, dict[float, Interval]] = defaultdict(dict)

    def add(self, spec: InputSpec) -> None:
        first = len(self.inputs)
        if isinstance(spec.kind, Columns):
            for column, alternatives in column_alternatives(spec, self.checked).items():
                self._add_input(f"{spec.name}.{column}", None, (), {None: alternatives})
        else:
            heads = head_alternatives(spec, self.checked)
            network = spec.kind.name if isinstance(spec.kind, Reader) else None
            for index in product(*map(range, spec.shape)):
                name = f"{spec.name}[{','.join(map(str, index))}]" if index else spec.name
                self._add_input(name, network, index, heads)
        members = tuple(range(first, len(self.inputs)))
        kind = _KINDS[type(spec.kind)]
        self.groups.append(Group(spec.name, kind, spec.shape, members, spec.up_to))

    def interval_columns(self) -> tuple[tuple[str, int], ...]:
        sources = [(name, len(self.checked.types[name]) - 1) for name in self.intervals]
        return tuple(sorted({place for each in sources for place in carriers(self.checked, *each)}))

    def _add_input(
        self,
        name: str,
        network: str | None,
        index: tuple[int, ...],
        heads: dict[str | None, Alternatives],
    ) -> None:
        first = len(self.variables)
        for head, alternatives in heads.items():
            for position, alternative in enumerate(alternatives):
                if relation := alternative.relation:
                    row = (*index, alternative.value)
                    self.facts.append(InputFact(relation, row, len(self.variables), position))
                    if isinstance(alternative.label, Interval):
                        self.intervals[relation][float(alternative.value)] = alternative.label
            labels = tuple(alternative.label for alternative in alternatives)
            full_name = name if head is None else f"{name}.{head}"
            self.variables.append(Variable(full_name, len(self.inputs), labels))
        self.inputs.append(Input(name, network, tuple(range(first, len(self.variables)))))
