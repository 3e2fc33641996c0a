"""A mapping from names to values, matched with a model's inputs."""

import re
from collections.abc import Mapping
from typing import Any

from hxdsl.bundle.signature import Group, NoFact, Signature
from hxdsl.errors import HxError, did_you_mean
from hxdsl.reading.labels import flatten, is_blank, plain_value, scalar, split_text
from hxdsl.reading.sampler import Kept, Sampler
from hxdsl.reading.table_cells import cell_text
from hxdsl.values import Value


def tidy(fields: Mapping[Any, object]) -> dict[str, object]:
    """Names without padding, and `cell[1, 2]` as `cell[1,2]`."""
    return {_tidy_name(cell_text(name)): value for name, value in fields.items()}


def named_values(given: Any, place: str) -> dict[str, object]:
    """The tidy fields of a mapping, a data frame's row or a data frame of one row."""
    if hasattr(given, "columns") and hasattr(given, "iloc"):
        if len(given) != 1:
            raise HxError(f"{place} is one row, but the data frame has {len(given):,}")
        given = given.astype(object).iloc[0]
    if hasattr(given, "notna"):
        given = given.astype(object).where(given.notna(), None)
    if not hasattr(given, "items"):
        raise HxError(f"give each input by name, as in `name=value`, not a {type(given).__name__}")
    return tidy(dict(given.items()))


def _tidy_name(name: str) -> str:
    return re.sub(r"\[[\d, ]+\]", lambda m: m[0].replace(" ", ""), name) if "[" in name else name


def in_known_case(fields: dict[str, object], names: set[str]) -> dict[str, object]:
    """Let a heading such as `Age` give `age`, where nothing else does."""
    lacking = {name.casefold(): name for name in sorted(names - fields.keys())}
    return {
        key if key in names else lacking.get(key.casefold(), key): value
        for key, value in fields.items()
    }


def names_of(signature: Signature) -> set[str]:
    """Every name under which a value may be given."""
    names = {source.name for source in signature.inputs}
    for group in signature.groups:
        names.add(group.name)
        if group.kind == "table":
            names.update(_column(signature, group, position) for position in group.inputs)
    return names


def read_fields(
    signature: Signature, fields: Mapping[str, object], samplers: Mapping[str, Sampler[Kept]]
) -> list[Kept | Value | None]:
    """A value for each input, from tidy fields. Fields that name no input are passed over."""
    values: list[Kept | Value | None] = [None] * len(signature.inputs)
    for group in signature.groups:
        found: list[Any]
        if group.shape and group.name in fields:
            _refuse_both(signature, group, fields)
        if group.kind == "table":
            found = _table_row(signature, group, fields)
        elif (network := signature.inputs[group.inputs[0]].network) is None:
            found = _plain_values(signature, group, fields)
        else:
            found = _samples(signature, group, fields, samplers[network])
        for position, value in zip(group.inputs, found, strict=False):
            values[position] = value
    return values


def _refuse_both(signature: Signature, group: Group, fields: Mapping[str, object]) -> None:
    for position in group.inputs:
        if (name := signature.inputs[position].name) in fields:
            raise HxError(f"`{name}` is given twice: alone, and as part of `{group.name}`")


def _samples(
    signature: Signature, group: Group, fields: Mapping[str, object], sampler: Sampler[Kept]
) -> list[Kept | None]:
    try:
        if group.name in fields:
            found = sampler.many(fields[group.name], group.name, group)
        else:
            found = [sampler.one(*pair) for pair in _one_by_one(signature, group, fields)]
    except RecursionError:
        raise HxError(f"{group.name}: is nested too deeply") from None
    while group.up_to and found and found[-1] is None:
        found = found[:-1]
    _check_count(group, len(found), tiles=sampler.space.kind == "image")
    for position, sample in zip(group.inputs, found, strict=False):
        if sample is None:
            why = "; only the last ones may be absent" * group.up_to
            raise HxError(f"{signature.inputs[position].name}: has no value{why}")
    return found


def _plain_values(
    signature: Signature, group: Group, fields: Mapping[str, object]
) -> list[Value | None]:
    variables = [signature.variables[signature.inputs[i].variables[0]] for i in group.inputs]
    if group.name not in fields:
        found = [value for value, _ in _one_by_one(signature, group, fields)]
    elif isinstance(given := fields[group.name], str) and group.shape:
        found = split_text(given, group.name)
    else:
        found = flatten(given, group.name)
    while group.up_to and found and _is_absent(found[-1], group, variables[0].labels):
        found.pop()
    _check_count(group, len(found))
    values = [plain_value(*pair) for pair in zip(variables, found, strict=False)]
    if None in values and group.kind == "choice":
        name = variables[values.index(None)].name
        raise HxError(f"{name}: has no value; only the last ones may be absent")
    return values


def _is_absent(given: object, group: Group, labels: tuple[object, ...]) -> bool:
    value = scalar(given, group.name)
    return is_blank(value) and value not in labels


def _one_by_one(
    signature: Signature, group: Group, fields: Mapping[str, object]
) -> list[tuple[object, str]]:
    """The values given under the inputs' own names."""
    names = [signature.inputs[position].name for position in group.inputs]
    absent = [name for name in names if name not in fields]
    if len(absent) == len(names):
        raise _not_given(signature, group.name, fields)
    if absent and not group.up_to:
        raise _not_given(signature, absent[0], fields)
    if len(group.shape) == 1 and not is_blank(
        scalar(fields.get(f"{group.name}[{len(names)}]"), "")
    ):
        raise HxError(f"{group.name}[{len(names)}]: is one too many; indices count from 0")
    return [(fields.get(name), name) for name in names]


def _check_count(group: Group, count: int, tiles: bool = False) -> None:
    wanted = len(group.inputs)
    if count == wanted or (group.up_to and count < wanted):
        return
    takes = f"{'at most ' * group.up_to}{wanted} input{'s' * (wanted > 1)}"
    given = f"{count} were given" if count != 1 else "1 was given"
    if tiles and count == 1:
        grid = "x".join(map(str, group.shape))
        given += f", and it does not have the size or proportions of {grid} tiles"
    raise HxError(f"{group.name}: takes {takes}, but {given}")


def _column(signature: Signature, group: Group, position: int) -> str:
    return signature.inputs[position].name.removeprefix(f"{group.name}.")


def _table_row(
    signature: Signature, group: Group, fields: Mapping[str, object]
) -> list[Value | None]:
    cells = {**fields, **_row_cells(fields[group.name], group)} if group.name in fields else fields
    values = []
    for position in group.inputs:
        source = signature.inputs[position]
        variable = signature.variables[source.variables[0]]
        column = _column(signature, group, position)
        name = next((n for n in map(_tidy_name, (source.name, column)) if n in cells), None)
        if name is None and variable.labels != (NoFact.OTHER,):  # else no rule reads it
            raise _not_given(signature, source.name, cells, column)
        values.append(plain_value(variable, None if name is None else cells[name]))
    return values


def _row_cells(row: object, group: Group) -> dict[str, object]:
    """Under the inputs' full names."""
    if not hasattr(row, "items"):
        return {}  # a column with the table's own name
    return {f"{group.name}.{name}": cell for name, cell in named_values(row, group.name).items()}


def _not_given(
    signature: Signature, name: str, fields: Mapping[str, object], short: str | None = None
) -> HxError:
    others = {other.lower(): other for other in fields.keys() - names_of(signature)}
    near = next((o for o in others if did_you_mean(o, [name.lower(), (short or name).lower()])), "")
    hint = f"; is `{others[near]}` meant to be it?" if near else ""
    return HxError(f"no value is given for the input `{name}`{hint}")
