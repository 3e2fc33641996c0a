"""`table(…)` inputs and `learn` blocks checked. Only a spec that has them loads a table reader."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hxdsl.induction.settings import Settings
from hxdsl.reading.table_cells import cell_text, find_symbol
from hxdsl.spec import vocabulary
from hxdsl.spec.forms import Arguments
from hxdsl.spec.mistakes import Mistakes, blamed_on, mistake, unknown
from hxdsl.spec.model import Columns, InputSpec, LearnSpec
from hxdsl.syntax.spec import tree

if TYPE_CHECKING:
    from hxdsl.reading.table import Table


def check_table(given: Arguments) -> Columns:
    path, categorical = given.values["file"], given.values.get("categorical", ())
    with blamed_on(given.span):
        table = _read(path, categorical, path.stat().st_mtime_ns)
    return Columns(path, table, _columns(given, "ignore", table), categorical)


@lru_cache(maxsize=2)  # an editor checks the spec again at every key
def _read(path: Path, categorical: tuple[str, ...], _changed: int) -> "Table":
    from hxdsl.reading.table import read_table

    return read_table(path, categorical)


def _columns(given: Arguments, setting: str, table: "Table") -> tuple[str, ...]:
    """The columns that a setting names, as the table spells them."""
    if setting not in given.values:
        return ()
    node, log, names = given.nodes[setting].value, Mistakes(), []
    for item in node.values if isinstance(node, tree.Items) else (node,):
        assert isinstance(item, tree.Constant)
        name = str(item.value)
        with log.noted():
            if name not in table:
                raise unknown(item.span, "column", name, (column.name for column in table.columns))
            names.append(table.column(name).name)
    log.raise_any()
    return tuple(names)


def check_learn(
    node: tree.Learn, inputs: Mapping[str, InputSpec | None], log: Mistakes
) -> LearnSpec | None:
    """None if its table or its target is unknown."""
    given = vocabulary.LEARN.bind(node.block.settings, node.name.span, log)
    with log.noted():
        source = None if given.wrong("from", "target", "positive") else _table_input(given, inputs)
        return _learn(node.name, given, source, log) if source else None
    return None


def _learn(name: tree.Name, given: Arguments, source: InputSpec, log: Mistakes) -> LearnSpec:
    columns, values = source.kind, given.values
    assert isinstance(columns, Columns)
    table, ignore = columns.table, tuple[str, ...]()
    with log.noted():
        ignore = _columns(given, "ignore", table)
    (target,) = _columns(given, "target", table) or (table.columns[-1].name,)
    if table.column(target).numeric:  # read it again as text, so that a label keeps its spelling
        table = _read(columns.path, (*columns.categorical, target), columns.path.stat().st_mtime_ns)
    positive, labels = None, table.column(target).symbols
    if "positive" in values:
        positive = cell_text(values["positive"])
        if find_symbol(positive, labels) is None:
            with log.noted():
                raise unknown(given.span_of("positive"), f"`{target}` value", positive, labels)
    method: dict[str, Any] = {}
    if "method" in values:
        method = {"method": values["method"].form, **values["method"].values}
    settings = Settings(target, positive, ignore, **method)
    return LearnSpec(name.text, name.span, source.name, table, settings)


def _table_input(given: Arguments, inputs: Mapping[str, InputSpec | None]) -> InputSpec | None:
    tables = {n: spec for n, spec in inputs.items() if not spec or isinstance(spec.kind, Columns)}
    name = given.values.get("from")
    if name is None and (len(tables) == 1 or None in tables.values()):
        return next(iter(tables.values())) if len(tables) == 1 else None
    if name in tables:
        return tables[name]
    if not tables or name in inputs:
        message = "`learn` needs a table input"
        raise mistake(given.span_of("from"), message, 'declare `input row: table("file.csv")`')
    if name is None:
        raise mistake(given.span, "there are several tables", "name one with `from = …`")
    raise unknown(given.span_of("from"), "table input", name, tables)


def with_relations(spec: InputSpec, learns: Sequence[LearnSpec]) -> InputSpec:
    """Name the relations of a table's columns. What is ignored or to be predicted is no input."""
    if not isinstance(spec.kind, Columns):
        return spec
    from hxdsl.induction.relations import column_relations

    left_out = {*spec.kind.ignored, *(x.settings.target for x in learns if x.input == spec.name)}
    named = column_relations(spec.name, spec.kind.table.columns)
    relations = {column: named[column] for column in named if column not in left_out}
    return replace(spec, kind=replace(spec.kind, relations=relations))


def only_from_inputs(learn: LearnSpec, inputs: Mapping[str, InputSpec | None]) -> LearnSpec:
    """Keep a learner from the columns that the rules will not see."""
    source = inputs[learn.input]
    assert source and isinstance(source.kind, Columns)
    seen = source.kind.relations.keys() - set(learn.settings.ignore) | {learn.settings.target}
    ignore = tuple(column.name for column in learn.table.columns if column.name not in seen)
    return replace(learn, settings=replace(learn.settings, ignore=ignore))
