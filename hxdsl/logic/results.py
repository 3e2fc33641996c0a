"""The relations of a finished run, as `scli` prints them or as JSON."""

import json
import math
from collections.abc import Mapping
from typing import TypeAlias

from hxdsl.circuit.program import value_text
from hxdsl.logic.library.scalars import FLOATS, INTEGERS
from hxdsl.values import Row

Relations: TypeAlias = Mapping[str, list[Row]]
Types: TypeAlias = Mapping[str, tuple[str, ...]]


def _rows_text(rows: list[Row], types: tuple[str, ...]) -> str:
    if INTEGERS.issuperset(types):
        return ", ".join(map(f"({', '.join(['%d'] * len(types))})".__mod__, rows))
    return ", ".join(f"({', '.join(map(value_text, row, types))})" for row in rows)


def as_scallop_text(relations: Relations, types: Types) -> str:
    return "".join(
        f"{name}: {{{_rows_text(rows, types[name])}}}\n" for name, rows in relations.items()
    )


def _json_value(value: object, kind: str) -> str:
    if kind == "Entity":
        return f'"entity({value:#x})"'
    if isinstance(value, float) and math.isinf(value):
        return "1e999" if value > 0 else "-1e999"  # JSON has no infinity, but these read as it
    return json.dumps(value)


def _json_rows(rows: list[Row], types: tuple[str, ...]) -> str:
    if (FLOATS | {"Entity"}).isdisjoint(types):
        return json.dumps(rows)
    return f"[{', '.join('[' + ', '.join(map(_json_value, row, types)) + ']' for row in rows)}]"


def as_json_text(relations: Relations, types: Types) -> str:
    members = (
        f"{json.dumps(name)}: {_json_rows(rows, types[name])}" for name, rows in relations.items()
    )
    return f'{{"relations": {{{", ".join(members)}}}}}\n'
