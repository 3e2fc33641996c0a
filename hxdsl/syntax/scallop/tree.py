"""The tree of a Scallop program. Equality ignores positions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, TypeVar, cast, dataclass_transform

from hxdsl.errors import Span
from hxdsl.values import Value

LiteralKind: TypeAlias = Literal["integer", "float", "bool", "char", "string", "symbol"]
_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def _node(kind: type[_Class]) -> type[_Class]:
    """Frozen to the type checker alone, as a frozen instance takes three times as long to make."""
    return dataclass(slots=True)(kind)


@_node
class Node:
    span: Span = field(compare=False, repr=False)  # of its name, operator or first token


@_node
class Name(Node):
    """A type's name, where it is used."""

    name: str


@_node
class Constant(Node):
    kind: LiteralKind
    value: Value


@_node
class Variable(Node):
    """Or a declared constant: only the checker can tell."""

    name: str
    type: Name | None = None  # `(x: i32)` among an aggregate's variables


@_node
class Wildcard(Node):
    pass


@_node
class Operation(Node):
    operator: str  # as written; "if" has three operands
    operands: tuple[Node, ...]


@_node
class Cast(Node):
    operand: Node
    type: Name


@_node
class Call(Node):
    function: str
    arguments: tuple[Node, ...]


@_node
class New(Node):
    constructor: str
    arguments: tuple[Node, ...]


@_node
class Atom(Node):
    """In the place of a value, it is a term of an algebraic data type."""

    relation: str
    arguments: tuple[Node, ...]
    type_argument: str | None = None  # `range<i32>`


@_node
class Not(Node):
    operand: Node


@_node
class And(Node):
    parts: tuple[Node, ...]


@_node
class Or(Node):
    parts: tuple[Node, ...]


@_node
class Implies(Node):
    premise: Node
    conclusion: Node


@_node
class Case(Node):
    variable: Variable
    pattern: Node


@_node
class Setting(Node):
    """An argument of an attribute, or a parameter of an aggregator."""

    name: str | None
    value: Value | tuple[object, ...]


@_node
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


@_node
class Attribute(Node):
    """It speaks of the next item."""

    name: str
    settings: tuple[Setting, ...]


@_node
class Import(Node):
    path: str


@_node
class Definition(Node):
    name: str
    type: Name | None
    value: Node | None  # None for a member of an enum that takes the next number


@_node
class Constants(Node):
    definitions: tuple[Definition, ...]


@_node
class Alias(Node):
    """A subtype too: Scallop treats both as the type that they name."""

    name: str
    type: Name


@_node
class Enum(Node):
    name: str
    members: tuple[Definition, ...]


@_node
class Column(Node):
    name: str | None
    type: Name
    bound: bool = False


@_node
class Shape(Node):
    """The declared columns of a relation or a constructor."""

    name: str
    columns: tuple[Column, ...]


@_node
class DataType(Node):
    name: str
    constructors: tuple[Shape, ...]


@_node
class RelationTypes(Node):
    relations: tuple[Shape, ...]


@_node
class FactSet(Node):
    relation: str
    rows: tuple[tuple[Constant | Variable, ...], ...]
    uncertain: Span | None = field(default=None, compare=False)  # a tag, or alternatives


@_node
class Rule(Node):
    heads: tuple[Atom, ...]
    body: Node | None  # None for a fact
    uncertain: Span | None = field(default=None, compare=False)
    last_line: int = field(default=0, compare=False)


@_node
class AggregateRule(Node):
    """`rel total = sum(…)`, whose columns are the aggregate's results."""

    relation: str
    aggregate: Aggregate
    last_line: int = field(default=0, compare=False)


@_node
class Query(Node):
    target: Atom | Variable


Item: TypeAlias = (
    Attribute | Import | Constants | Alias | Enum | DataType | RelationTypes
    | FactSet | Rule | AggregateRule | Query
)  # fmt: skip


@_node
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
