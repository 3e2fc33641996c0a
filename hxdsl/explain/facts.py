"""Facts and decisions as a user types them, matched to the rows of a relation."""

import json
import re
from contextlib import suppress
from ctypes import c_float

from hxdsl.bundle.signature import NoFact, Signature
from hxdsl.circuit.program import GroundProgram, Relation
from hxdsl.errors import HxError, did_you_mean
from hxdsl.reading.labels import parse_json, parse_number, scalar
from hxdsl.values import Decision, Row, Value

_FACT = re.compile(r"\s*([\w:]+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_ARGUMENT = re.compile(r"""\s*(s?"(?:[^"\\]|\\.)*"|'[^']*'|[^,\s"']+)\s*(?:,\s*|\Z)""")
_SURROGATE = re.compile(r"[\ud800-\udfff]")  # how Python holds the other bytes of an argument
_WHOLE = re.compile(r"[iu](\d+|size)")


def parse_fact(text: str, program: GroundProgram, signature: Signature) -> tuple[str, Row]:
    """The relation and row of a fact such as `action("stop")`."""
    place = f"about `{text}`"
    match = _FACT.fullmatch(text)
    if not match:
        raise HxError(f'{place}: expected one fact, such as action("stop")')
    name = match[1]
    if name not in program.relations:
        hint = did_you_mean(name, program.relations)
        raise HxError(f"{place}: there is no relation `{name}`" + (f"; {hint}" if hint else ""))
    (row,) = _match_rows(program.relations[name], [_arguments(match[2] or "", place)], place)
    require_known_fact(program, signature, name, row, place)
    return name, row


def require_known_fact(
    program: GroundProgram, signature: Signature, name: str, row: Row, place: str
) -> None:
    """Refuse a fact whose wire does not say whether it holds, as its values are stand-ins."""
    if name in program.input_relations and not program.relations[name].facts:
        raise HxError(f"{place}: no rule reads that column, so the model does not know its value")
    require_named_symbols(program, signature, name, (row,), place)
    if any(relation == name for relation, _ in signature.interval_columns):
        raise HxError(
            f"{place}: the model knows a real input only by its interval; "
            "ask about a fact that compares it"
        )


def parse_decision(given: Decision | str, relation: Relation) -> Decision:
    """Rows, or their JSON. The brackets around a lone row or value may be left out."""
    place = "the decision in `to`"
    rows = parse_json(given, place) if isinstance(given, str) else given
    columns = len(relation.types)
    if not columns and isinstance(rows, bool):
        rows = [[]] if rows else []
    listed = list(rows) if isinstance(rows, list | tuple) else [rows]
    if listed and not any(isinstance(row, list | tuple) for row in listed):
        listed = [[value] for value in listed] if columns == 1 else [listed]
    nested = [row for row in listed if isinstance(row, list | tuple)]
    if len(nested) < len(listed):
        raise HxError(f"{place}: expected a list of rows, such as [[1], [2]]")
    values = [[scalar(value, place) for value in row] for row in nested]
    return tuple(sorted(_match_rows(relation, values, place)))


def is_numeric(kind: str) -> bool:
    return kind in ("f32", "f64") or bool(_WHOLE.fullmatch(kind))


def _arguments(text: str, place: str) -> list[Value | None]:
    values: list[Value | None] = []
    at, text = 0, text.strip()
    while at < len(text):
        match = _ARGUMENT.match(text, at)
        value = _constant(match[1]) if match else None
        if not match or value is None:
            raise HxError(
                f"{place}: expected a number, true, false or text in quotes at `{text[at:]}`"
            )
        values.append(value)
        at = match.end()
    return values


def _constant(word: str) -> Value | None:
    if word.startswith("'"):
        return word[1:-1]
    if word.endswith('"') or word in ("true", "false"):
        with suppress(json.JSONDecodeError):
            value: Value = json.loads(word.removeprefix("s"), strict=False)
            return value
    return parse_number(word)


def _match_rows(relation: Relation, given: list[list[Value | None]], place: str) -> set[Row]:
    """The relation's own rows, where it has equal ones: an f32 may be spelt in several ways."""
    types = relation.types

    def rounded(row: Row) -> Row:
        pairs = zip(row, types, strict=True)
        return tuple(c_float(float(each)).value if kind == "f32" else each for each, kind in pairs)

    known = {rounded(row): row for row in relation.facts} if "f32" in types else {}
    rows = [_typed_row(values, types, place) for values in given]
    return {known.setdefault(rounded(row), row) for row in rows}


def _typed_row(values: list[Value | None], types: tuple[str, ...], place: str) -> Row:
    if len(values) != len(types):
        shape = f"({', '.join(types)})"
        raise HxError(f"{place}: expected a row of the form {shape}, not {len(values)} values")
    return tuple(_typed(value, kind, place) for value, kind in zip(values, types, strict=True))


def _typed(value: Value | None, kind: str, place: str) -> Value:
    if isinstance(value, bool):
        if kind == "bool":
            return value
    elif isinstance(value, str):
        if _SURROGATE.search(value):
            raise HxError(f"{place}: {json.dumps(value)} is not UTF-8 text")
        if kind in ("String", "&str", "Symbol") or (kind == "char" and len(value) == 1):
            return value
    elif value is not None and is_numeric(kind) and abs(value) < 1e308:
        if not _WHOLE.fullmatch(kind):
            return float(value)
        if value == int(value):
            return int(value)
    raise HxError(f"{place}: {json.dumps(value)} is not a value of type {kind}")


def require_named_symbols(
    program: GroundProgram, signature: Signature, name: str, rows: Decision, place: str
) -> None:
    """Refuse a symbol that the rules know only as a table column's "any other value"."""
    others = [
        (fact.row[-1], signature.variables[fact.variable])
        for fact in program.inputs
        if signature.variables[fact.variable].labels[fact.label] is NoFact.OTHER
    ]
    for stand_in, variable in others:
        for column, held in enumerate(zip(*program.relations[name].facts, strict=True)):
            unnamed = [row[column] for row in rows if row[column] not in variable.labels]
            if stand_in in held and (symbols := [each for each in unnamed if each != stand_in]):
                raise HxError(
                    f"{place}: the model knows {json.dumps(symbols[0])} only as "
                    f"any other value of {variable.name}"
                )
