"""The rules once grounded: every fact that can hold, and the wire that says when."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hxdsl.circuit.circuit import TRUE, Circuit, Wire
from hxdsl.circuit.trace import Trace
from hxdsl.values import Row, Value


@dataclass(frozen=True, slots=True)
class Relation:
    types: tuple[str, ...]  # Scallop's names: "i32", "f64", "String", "bool", …
    facts: dict[Row, Wire]  # sorted by row; a row that is not here never holds


@dataclass(frozen=True, slots=True)
class InputFact:
    """A row that holds just when a variable has a label. Both are given by position."""

    relation: str
    row: Row
    variable: int
    label: int


@dataclass(frozen=True, eq=False)
class GroundProgram:
    circuit: Circuit
    relations: Mapping[str, Relation]  # those that the user named, the inputs' among them
    input_relations: tuple[str, ...] = ()
    trace: Trace | None = None

    @cached_property
    def inputs(self) -> tuple[InputFact, ...]:
        first_leaves = self.circuit.first_leaves
        facts = []
        for name in self.input_relations:
            for row, wire in self.relations[name].facts.items():
                if wire > TRUE and wire // 2 < self.circuit.first_gate:
                    variable = self.circuit.variable_of(wire // 2)
                    facts.append(InputFact(name, row, variable, wire // 2 - first_leaves[variable]))
        return tuple(facts)

    def save(self, folder: Path) -> None:
        from hxdsl.circuit.program_file import write_program

        write_program(self, folder)

    @staticmethod
    def load(folder: Path) -> "GroundProgram":
        """A relation's rows are decoded when it is first read."""
        from hxdsl.circuit.program_file import read_program

        return read_program(folder)

    def listing(self) -> Iterator[str]:
        """Each ground rule on a line, and last their size."""
        from hxdsl.circuit.listing import ground_rules

        return ground_rules(self)


def value_text(value: Value, kind: str) -> str:
    """As Scallop prints it."""
    if kind == "char":
        return f"'{value}'"
    if kind == "Entity":
        return f"entity({value:#x})"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return ("s" if kind == "Symbol" else "") + json.dumps(value, ensure_ascii=False)


def fact_text(relation: str, row: Row, types: tuple[str, ...]) -> str:
    return f"{relation}({', '.join(map(value_text, row, types))})"
