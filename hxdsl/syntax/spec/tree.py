"""A spec as it was written. Equality ignores position, so reformatting changes nothing."""

from dataclasses import dataclass, field
from typing import TypeAlias

from hxdsl.errors import Diagnostic, Span
from hxdsl.values import Value


@dataclass(frozen=True, slots=True)
class Node:
    span: Span = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Name(Node):
    text: str


@dataclass(frozen=True, slots=True)
class Constant(Node):
    value: Value


@dataclass(frozen=True, slots=True)
class Range(Node):
    low: Constant
    high: Constant


@dataclass(frozen=True, slots=True)
class Items(Node):
    """`[a, b]` or `(a, b)`."""

    values: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Setting:
    name: Name
    value: "Expression"


@dataclass(frozen=True, slots=True)
class Block(Node):
    settings: tuple[Setting, ...]


@dataclass(frozen=True, slots=True)
class Call(Node):
    name: Name
    arguments: tuple["Expression | Setting", ...]


Expression: TypeAlias = Name | Constant | Range | Items | Block | Call


@dataclass(frozen=True, slots=True)
class Shape(Node):
    sizes: tuple[Constant, ...]
    up_to: bool


@dataclass(frozen=True, slots=True)
class Network(Node):
    name: Name
    block: Block


@dataclass(frozen=True, slots=True)
class Input(Node):
    name: Name
    shape: Shape | None
    kind: Expression


@dataclass(frozen=True, slots=True)
class Learn(Node):
    name: Name
    block: Block


@dataclass(frozen=True, slots=True)
class Rules(Node):
    """The offsets of the Scallop between the braces."""

    start: int = field(compare=False, repr=False)
    end: int = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class RulesFrom(Node):
    path: Constant


@dataclass(frozen=True, slots=True)
class Output(Node):
    name: Name
    block: Block | None


@dataclass(frozen=True, slots=True)
class Assume(Node):
    names: tuple[Name, ...]


@dataclass(frozen=True, slots=True)
class Section(Node):
    """`data`, `test`, `train` or `explain`."""

    keyword: str
    block: Block


@dataclass(frozen=True, slots=True)
class Broken:
    """What is known of a statement that did not parse, so that one mistake is reported once."""

    keyword: str | None
    name: str | None


Statement: TypeAlias = (
    Network | Input | Learn | Rules | RulesFrom | Output | Assume | Section | Broken
)


@dataclass(frozen=True, slots=True)
class Tree:
    statements: tuple[Statement, ...]
    mistakes: tuple[Diagnostic, ...]
