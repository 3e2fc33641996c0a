"""`input` statements checked, and the relations through which the rules see them."""

import math
from collections.abc import Iterator, Mapping, Sequence

from hxdsl.bundle.signature import Head, Reader
from hxdsl.limits import GROUND_FACTS, INPUTS
from hxdsl.logic.checker import InputRelation
from hxdsl.spec import vocabulary
from hxdsl.spec.forms import Arguments, expected
from hxdsl.spec.kinds import Labels, Whole
from hxdsl.spec.mistakes import Mistakes, mistake, unknown, within
from hxdsl.spec.model import Choice, Columns, InputKind, InputSpec, NetworkSpec, Real
from hxdsl.spec.tables import check_table
from hxdsl.syntax.spec import tree
from hxdsl.values import Value


def check_input(
    node: tree.Input, networks: Mapping[str, NetworkSpec | None], log: Mistakes
) -> InputSpec | None:
    """None if what the rules see of it is unknown."""
    written = node.shape.sizes if node.shape else ()
    shape = [1] * len(written)
    for axis, size in enumerate(written):
        with log.noted():
            shape[axis] = Whole().read(size)
    with log.noted():
        kind = _kind(node.kind, networks)
        if node.shape and isinstance(kind, Columns):
            raise mistake(node.shape.span, "a table input is one row, and takes no `[ ]`")
        up_to = node.shape is not None and node.shape.up_to
        if kind:
            return InputSpec(node.name.text, node.name.span, kind, tuple(shape), up_to)
    return None


def _kind(node: tree.Expression, networks: Mapping[str, NetworkSpec | None]) -> InputKind | None:
    match node:
        case tree.Name(text=name) if name in networks:
            network = networks[name]
            return network.reader if network else None
        case tree.Name(text=name) if name not in ("real", "table"):
            if name == "bool":
                raise mistake(node.span, "unknown network `bool`", "write `[false, true]`")
            raise unknown(node.span, "network", name, [*networks, "real", "table"])
        case tree.Name() | tree.Call():
            given = vocabulary.PLAIN_INPUT.read(node)
            return _real(given) if given.form == "real" else check_table(given)
        case tree.Range() | tree.Items():
            return Choice(Labels(1).read(node))
    raise expected("a network, labels, `real(low, high)` or `table(file)`", node)


def _real(given: Arguments) -> Real:
    low, high = given.values.get("low", -math.inf), given.values.get("high", math.inf)
    if low >= high:
        raise mistake(given.span, f"`low` ({low:g}) must be below `high` ({high:g})")
    return Real(low, high)


def check_sizes(inputs: Sequence[InputSpec]) -> None:
    count = facts = 0
    for spec in inputs:
        size = len(spec.kind.relations) if isinstance(spec.kind, Columns) else math.prod(spec.shape)
        count += size
        facts += size * sum(len(head.labels) for head in heads(spec))
        within(INPUTS, count, spec.span)
        within(GROUND_FACTS, facts, spec.span)


def heads(spec: InputSpec) -> tuple[Head, ...]:
    """The labels of an input, where the spec lists them."""
    if isinstance(spec.kind, Choice):
        return (Head(None, spec.kind.labels),)
    return spec.kind.heads if isinstance(spec.kind, Reader) else ()


def head_relation(spec: InputSpec, head: Head) -> str:
    return spec.name if head.name is None else f"{spec.name}_{head.name}"


def relations(spec: InputSpec) -> Iterator[InputRelation]:
    indices = ("i32",) * len(spec.shape)
    for head in heads(spec):
        yield InputRelation(head_relation(spec, head), (*indices, _type(head.labels)), spec.span)
    for name in measured(spec):
        yield InputRelation(name, (*indices, "f64"), spec.span)
    if isinstance(spec.kind, Columns):
        for column in spec.kind.relations.values():
            yield InputRelation(column.symbols, ("String",), spec.span)


def measured(spec: InputSpec) -> list[str]:
    """The relations whose numbers stand for intervals."""
    if isinstance(spec.kind, Columns):
        return [column.numbers for column in spec.kind.relations.values() if column.numbers]
    return [spec.name] if isinstance(spec.kind, Real) else []


def _type(labels: tuple[Value, ...]) -> str:
    whole = [label for label in labels if type(label) is int]
    if whole:
        return "i32" if -(2**31) <= min(whole) <= max(whole) < 2**31 else "i64"
    return {bool: "bool", float: "f64", str: "String"}[type(labels[0])]
