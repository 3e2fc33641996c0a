"""The names of a program: its types, constants, constructors and relations."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeAlias

from hxdsl.errors import Diagnostic, Span, did_you_mean
from hxdsl.logic.checking.inference import ONLY, Inference, Slot
from hxdsl.logic.clauses import Const, Definition, Facts, Origin, instances_of
from hxdsl.logic.library import scalars
from hxdsl.logic.library.functions import PREDICATES, UNSUPPORTED
from hxdsl.logic.library.hashing import entity
from hxdsl.logic.library.scalars import ALL_TYPES, FLOATS, NUMBERS, SIGNED, STRINGS
from hxdsl.phrases import counted
from hxdsl.syntax.scallop import tree

_LITERAL_TYPES = {
    "integer": NUMBERS, "float": FLOATS, "string": STRINGS,
    "bool": ONLY["bool"], "char": ONLY["char"], "symbol": ONLY["Symbol"],
}  # fmt: skip
SIGNED_NUMBERS = SIGNED | FLOATS
MOST_REPORTED = 100  # mistakes, and warnings
_MOST_COMPARED = 50_000  # names, in the search for hints

_Rows: TypeAlias = Sequence[Sequence[tree.Node]]


@dataclass(slots=True)
class Known:
    """A value that is written out or named, and the types that it can take."""

    value: Any
    allowed: frozenset[str]


class Declarations:
    def __init__(self) -> None:
        self.mistakes: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []
        self.inference = Inference(self.mistakes)
        self.definitions: list[Definition] = []
        self.constants: dict[str, Known] = {}
        self.constructors: dict[str, tuple[str, ...]] = {}
        self.columns: dict[str, tuple[Slot, ...]] = {}
        self.first_use: dict[str, Span] = {}
        self.demands: dict[str, tuple[bool, ...]] = {}  # which columns are bound
        self.results: dict[tuple[Span, str], Slot] = {}  # by aggregate and variable
        self.serial = count(1)  # numbers the helper relations
        self.casts: list[tuple[Slot, Slot, Span]] = []
        self._facts: list[tuple[_Rows, list[list[Any]], Origin]] = []
        self._compared = 0
        self._aliases: dict[str, str] = {}
        self._literals: list[tuple[Const, Span]] = []

    def report(self, span: Span, message: str, hint: str | None = None) -> None:
        self.mistakes.append(Diagnostic(span, message, hint))

    def warn(self, span: Span, message: str, hint: str | None = None) -> None:
        self.warnings.append(Diagnostic(span, message, hint, "warning"))

    def nearest(self, name: str, known: Collection[str]) -> str | None:
        self._compared += len(known)
        return did_you_mean(name, known) if self._compared <= _MOST_COMPARED else None

    def report_unknown(self, span: Span, what: str, name: str, known: Collection[str]) -> None:
        if name in UNSUPPORTED:
            self.report(span, f"`{name}` is not supported: hxdsl leaves out {UNSUPPORTED[name]}")
        else:
            self.report(span, f"unknown {what} `{name}`", self.nearest(name, known))

    def declare_types(self, items: Sequence[tree.Item]) -> None:
        named = [i for i in items if isinstance(i, tree.Alias | tree.Enum | tree.DataType)]
        for item in named:
            if item.name in self._aliases:
                self.report(item.span, f"the type `{item.name}` is declared twice")
            elif isinstance(item, tree.Alias):
                self._aliases[item.name] = item.type.name
            else:
                self._aliases[item.name] = "usize" if isinstance(item, tree.Enum) else "Entity"
        for item in named:
            if isinstance(item, tree.Alias):
                self.allowed(item.type)
            for shape in item.constructors if isinstance(item, tree.DataType) else ():
                if shape.name in self.constructors:
                    self.report(shape.span, f"the constructor `{shape.name}` is declared twice")
                self.constructors[shape.name] = tuple(slot.type for slot in self.slots(shape))

    def allowed(self, declared: tree.Name) -> frozenset[str]:
        """The one type that a name stands for; any type after a mistake, to avoid a cascade."""
        name, seen = declared.name, set()
        while name in self._aliases and name not in seen:
            seen.add(name)
            name = self._aliases[name]
        if name in seen:
            self.report(declared.span, f"the type `{name}` is defined by itself")
        elif name not in ALL_TYPES and not seen:
            self.report_unknown(declared.span, "type", name, [*ALL_TYPES, *self._aliases])
        return ONLY.get(name, ALL_TYPES)

    def slots(self, shape: tree.Shape) -> tuple[Slot, ...]:
        return tuple(Slot(self.allowed(column.type), column.span) for column in shape.columns)

    def declare_relation(self, shape: tree.Shape) -> None:
        if shape.name in self.columns:
            first = f"it is first declared at {self.first_use[shape.name]}"
            self.report(shape.span, f"the relation `{shape.name}` is declared twice", first)
            return
        self.columns[shape.name], self.first_use[shape.name] = self.slots(shape), shape.span
        if any(column.bound for column in shape.columns):
            self.demands[shape.name] = tuple(column.bound for column in shape.columns)

    def relation(self, name: str, arity: int, span: Span) -> tuple[Slot, ...]:
        """The columns of a relation that is used with `arity` arguments."""
        columns = self.columns.get(name)
        if columns is not None and len(columns) == arity:
            return columns
        fresh = tuple([Slot() for _ in range(arity)])
        if columns is None:
            self.columns[name], self.first_use[name] = fresh, span
        else:
            message = f"`{name}` has {counted(len(columns), 'column')}, not {arity}"
            self.report(span, message, f"see {self.first_use[name]}")
        return fresh

    def constructor(self, name: str, arity: int, span: Span) -> tuple[str, ...] | None:
        kinds = self.constructors.get(name)
        if kinds is None and (name in self.columns or name in PREDICATES):
            self.report(span, f"`{name}` is a relation, but a value is expected")
        elif kinds is None:
            self.report_unknown(span, "constructor", name, self.constructors)
        elif len(kinds) != arity:
            self.report(span, f"`{name}` takes {counted(len(kinds), 'argument')}, not {arity}")
            return None
        return kinds

    def declare_enum(self, enum: tree.Enum) -> None:
        following = 0
        for member in enum.members:
            match member.value:
                case tree.Constant(kind="integer", value=int(number)) if number >= following:
                    following = number
                case tree.Node(span=span):
                    self.report(span, f"`{member.name}` needs a whole number from {following} up")
            self._define(member, Known(following, ONLY["usize"]))
            following += 1

    def declare_constant(self, definition: tree.Definition) -> None:
        assert definition.value is not None
        known = self.known(definition.value)
        if known and definition.type:
            slot = Slot(self.allowed(definition.type), definition.type.span)
            self.literal(known, slot, definition.value.span)
            known = Known(known.value, slot.allowed)
        self._define(definition, known or Known(0, ALL_TYPES))

    def _define(self, definition: tree.Definition, known: Known) -> None:
        if definition.name in self.constants:
            self.report(definition.span, f"the constant `{definition.name}` is declared twice")
        self.constants[definition.name] = known

    def known(self, node: tree.Node) -> Known | None:
        """The value of a literal, a constant, or a constructor applied to those."""
        if isinstance(node, tree.Constant):
            is_negative = node.kind == "integer" and int(node.value) < 0
            return Known(node.value, SIGNED_NUMBERS if is_negative else _LITERAL_TYPES[node.kind])
        match node:
            case tree.Variable() if node.name in self.constants:
                return self.constants[node.name]
            case tree.Variable():
                self.report_unknown(node.span, "constant", node.name, self.constants)
            case tree.Atom():
                return self._entity(node)
            case _:
                self.report(node.span, "a constant is a literal or a term, and computes nothing")
        return None

    def _entity(self, node: tree.Atom) -> Known | None:
        before = len(self.mistakes)
        kinds = self.constructor(node.relation, len(node.arguments), node.span)
        values = []
        for argument, kind in zip(node.arguments, kinds or (), strict=False):
            if known := self.known(argument):
                self.inference.narrow(Slot(ONLY[kind]), known.allowed, argument.span, "this")
                values.append(self.fit(known.value, kind, argument.span))
        if kinds is None or len(self.mistakes) > before:
            return None
        identity = entity(node.relation, tuple(values), kinds)
        origin = Origin(node.relation, node.span)
        self.definitions.append(Facts(instances_of(node.relation), [(identity, *values)], origin))
        return Known(identity, ONLY["Entity"])

    def literal(self, known: Known, slot: Slot, span: Span) -> Const:
        self.inference.narrow(slot, known.allowed, span, "this")
        constant = Const(known.value, slot)
        self._literals.append((constant, span))
        return constant

    def fit(self, value: Any, kind: str, span: Span) -> Any:
        if type(value) in (str, bool):
            return value
        try:
            return scalars.fit(value, kind)
        except ValueError:
            self.report(span, f"{value} does not fit `{kind}`", "declare a wider type")
            return value

    def add_facts(self, relation: str, rows: _Rows, span: Span) -> None:
        values = []
        for row in rows:
            columns = self.relation(relation, len(row), row[0].span if row else span)
            cells = []
            for cell, slot in zip(row, columns, strict=True):
                if known := self.known(cell):
                    self.inference.narrow(slot, known.allowed, cell.span, "this")
                cells.append(known.value if known else 0)
            values.append(cells)
        self._facts.append((rows, values, Origin(relation, span)))

    def finish_types(self) -> None:
        """Once every use is seen, each value takes the form of its type."""
        if self.mistakes:
            return  # types that could not be inferred would only add false ones
        for constant, span in self._literals:
            constant.value = self.fit(constant.value, constant.slot.type, span)
        for rows, values, origin in self._facts:
            kinds = [slot.type for slot in self.columns[origin.relation]]
            fitted = [
                tuple([self.fit(v, k, c.span) for v, k, c in zip(cells, kinds, row, strict=False)])
                for cells, row in zip(values, rows, strict=True)
            ]
            self.definitions.append(Facts(origin.relation, fitted, origin))
        for source, target, span in self.casts:
            if not scalars.cast(source.type, target.type):
                self.report(span, f"`{source.type}` cannot be cast to `{target.type}`")
