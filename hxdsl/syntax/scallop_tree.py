"""The tree of a Scallop program. Equality ignores positions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, cast

from hxdsl.errors import Span
from hxdsl.values import Value

LiteralKind: TypeAlias = Literal["integer", "float", "bool", "char", "string", "symbol"]


@dataclass(frozen=True, slots=True)
class Node:
    span: Span = field(compare=False, repr=False)  # of its name, operator or first token


@dataclass(frozen=True, slots=True)
class Name(Node):
    """A type's name, where it is used."""

    name: str


@dataclass(frozen=True, slots=True)
class Constant(Node):
    kind: LiteralKind
    value: Value


@dataclass(frozen=True, slots=True)
class Variable(Node):
    """Or a declared constant: only the checker can tell."""

    name: str
    type: Name | None = None  # `(x: i32)` among an aggregate's variables


@dataclass(frozen=True, slots=True)
class Wildcard(Node):
    pass


@dataclass(frozen=True, slots=True)
class Operation(Node):
    operator: str  # as written; "if" has three operands
    operands: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Cast(Node):
    operand: Node
    type: Name


@dataclass(frozen=True, slots=True)
class Call(Node):
    function: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class New(Node):
    constructor: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Atom(Node):
    """In the place of a value, it is a term of an algebraic data type."""

    relation: str
    arguments: tuple[Node, ...]
    type_argument: str | None = None  # `range<i32>`


@dataclass(frozen=True, slots=True)
class Not(Node):
    operand: Node


@dataclass(frozen=True, slots=True)
class And(Node):
    parts: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Or(Node):
    parts: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Implies(Node):
    premise: Node
    conclusion: Node


@dataclass(frozen=True, slots=True)
class Case(Node):
    variable: Variable
    pattern: Node


@dataclass(frozen=True, slots=True)
class Setting(Node):
    """An argument of an attribute, or a parameter of an aggregator."""

    name: str | None
    value: Value | tuple[object, ...]


@dataclass(frozen=True, slots=True)
class Aggregate(Node):
    """`results := operator<parameters>[keys](variables: body where groups: domain)`."""

    operator: str
    results: tuple[Variable | Wildcard, ...]  # none for a bare `exists(…)` or `forall(…)`
    parameters: tuple[Setting, ...]
    keys: tuple[Variable, ...]
    variables: tuple[Variable, ...]
    body: Node
    groups: tuple[Variable, ...]
    domain: Node | None


@dataclass(frozen=True, slots=True)
class Attribute(Node):
    """It speaks of the next item."""

    name: str
    settings: tuple[Setting, ...]


@dataclass(frozen=True, slots=True)
class Import(Node):
    path: str


@dataclass(frozen=True, slots=True)
class Definition(Node):
    name: str
    type: Name | None
    value: Node | None  # None for a member of an enum that takes the next number


@dataclass(frozen=True, slots=True)
class Constants(Node):
    definitions: tuple[Definition, ...]


@dataclass(frozen=True, slots=True)
class Alias(Node):
    """A subtype too: Scallop treats both as the type that they name."""

    name: str
    type: Name


@dataclass(frozen=True, slots=True)
class Enum(Node):
    name: str
    members: tuple[Definition, ...]


@dataclass(frozen=True, slots=True)
class Column(Node):
    name: str | None
    type: Name
    bound: bool = False


@dataclass(frozen=True, slots=True)
class Shape(Node):
    """The declared columns of a relation or a constructor."""

    name: str
    columns: tuple[Column, ...]


@dataclass(frozen=True, slots=True)
class DataType(Node):
    name: str
    constructors: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class RelationTypes(Node):
    relations: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class FactSet(Node):
    relation: str
    rows: tuple[tuple[Constant | Variable, ...], ...]
    uncertain: Span | None = field(default=None, compare=False)  # a tag, or alternatives


@dataclass(frozen=True, slots=True)
class Rule(Node):
    heads: tuple[Atom, ...]
    body: Node | None  # None for a fact
    uncertain: Span | None = field(default=None, compare=False)
    last_line: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class AggregateRule(Node):
    """`rel total = sum(…)`, whose columns are the aggregate's results."""

    relation: str
    aggregate: Aggregate
    last_line: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Query(Node):
    target: Atom | Variable


Item: TypeAlias = (
    Attribute | Import | Constants | Alias | Enum | DataType | RelationTypes
    | FactSet | Rule | AggregateRule | Query
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Program:
    items: tuple[Item, ...]


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for name in cast("tuple[str, ...]", node.__match_args__)[1:]:
        _gather(getattr(node, name), found)
    return found


def _gather(part: object, found: list[Node]) -> None:
    if isinstance(part, Node):
        found.append(part)
    elif isinstance(part, tuple):
        for inner in part:
            _gather(inner, found)


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending.extend(children(node))


def atoms(formula: Node | None) -> Iterator[Atom]:
    """Those that read a relation. Quicker than `walk`, as it enters no value."""
    if isinstance(formula, Atom):
        yield formula
    elif isinstance(formula, And | Or | Not | Implies | Aggregate):
        for part in children(formula):
            yield from atoms(part)
