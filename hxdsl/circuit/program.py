"""The rules once grounded: every fact that can hold, and the wire that says when."""

from collections.abc import Mapping
from dataclasses import dataclass

from hxdsl.circuit.circuit import Circuit, Wire
from hxdsl.values import Row


@dataclass(frozen=True, slots=True)
class Relation:
    types: tuple[str, ...]  # Scallop's names: "i32", "f64", "String", "bool", …
    facts: dict[Row, Wire]  # sorted by row; a row that is not here never holds


@dataclass(frozen=True, eq=False)
class GroundProgram:
    circuit: Circuit
    relations: Mapping[str, Relation]  # those that the user named, the inputs' among them
