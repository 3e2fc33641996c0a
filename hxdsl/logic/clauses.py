"""The core language that every rule is translated to: typed clauses and aggregations.

A relation whose name holds a `#` is a helper that the translation made up.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from hxdsl.errors import Span
from hxdsl.logic.checking.inference import Slot
from hxdsl.values import Row


@dataclass(frozen=True, slots=True, eq=False)
class Origin:
    """The rule as the user wrote it."""

    relation: str
    span: Span
    last_line: int = 0


@dataclass(slots=True, eq=False)
class Const:
    value: Any  # converted to its type once that is known
    slot: Slot


@dataclass(slots=True, eq=False)
class Apply:
    operator: str  # a symbol, "if", "as", "$function" or "new Constructor"
    operands: tuple["Term", ...]
    operand_slots: tuple[Slot, ...]
    slot: Slot
    span: Span
    function: Callable[..., Any] | None = None  # if the operator's name does not determine it
    variables: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        self.variables = variables_in(self.operands)

    def on(self, *operands: "Term") -> "Apply":
        return Apply(
            self.operator, operands, self.operand_slots, self.slot, self.span, self.function
        )


Term: TypeAlias = str | Const | Apply  # a string is a variable
Argument: TypeAlias = str | Const | None  # None is `_`


def variables_in(terms: Iterable[Term | None]) -> frozenset[str]:
    found: list[str] = []
    for term in terms:
        if isinstance(term, str):
            found.append(term)
        elif isinstance(term, Apply):
            found += term.variables
    return frozenset(found)


@dataclass(slots=True, eq=False)
class Match:
    relation: str
    arguments: tuple[Argument, ...]
    span: Span
    negated: bool = False
    variables: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        self.variables = variables_in(self.arguments)


@dataclass(slots=True, eq=False)
class Generate:
    """A foreign predicate."""

    predicate: str
    rows: Callable[..., Iterable[Row]]
    given: tuple[Term, ...]
    arguments: tuple[Argument, ...]  # what it produces
    span: Span
    variables: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        self.variables = variables_in(self.given + self.arguments)


# A condition is a Boolean Apply. If it is `==` with a lone variable on one side, it can bind it.
Literal: TypeAlias = Match | Generate | Apply
Body: TypeAlias = list[Literal]


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    relation: str
    head: tuple[Term, ...]
    body: Body
    origin: Origin


@dataclass(frozen=True, slots=True, eq=False)
class Facts:
    relation: str
    rows: list[Row]
    origin: Origin


@dataclass(frozen=True, slots=True, eq=False)
class Aggregation:
    """Rows of `source` are (group, keys, values); those of `relation` are (group, results)."""

    relation: str
    operator: str
    parameters: dict[str, Any]
    source: str
    group_width: int
    key_width: int
    domain: str | None  # its rows start with the groups; without it, the rows of `source` do
    slot: Slot  # of the last value
    origin: Origin


Definition: TypeAlias = Clause | Facts | Aggregation


def is_helper(name: str) -> bool:
    return "#" in name


def demand_of(relation: str) -> str:
    """The relation that holds the bound columns that are asked for."""
    return f"#demand {relation}"


def steps_of(relation: str) -> str:
    """The rows of a transitive relation that need no transitivity."""
    return f"#steps {relation}"


def instances_of(constructor: str) -> str:
    """The relation of (entity, arguments) for each term that is built with the constructor."""
    return f"#new {constructor}"


def equation(left: Term, right: Term, slot: Slot, span: Span) -> Apply:
    return Apply("==", (left, right), (slot, slot), Slot(frozenset(("bool",))), span)
