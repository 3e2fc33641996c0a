"""A checked program as one file that Scallop runs to the same relations."""

from collections.abc import Mapping
from dataclasses import replace

from hxdsl.errors import Span
from hxdsl.logic.checker import CheckedProgram
from hxdsl.syntax import scallop_tree as tree
from hxdsl.syntax.scallop_text import Writer


class _GuardedWriter(Writer):
    """Scallop panics on an integer division by zero. A failing cast drops the row, as we do."""

    def __init__(self, divisions: Mapping[Span, str]) -> None:
        self._divisions = divisions

    def operation(self, node: tree.Operation) -> str:
        span = node.span
        if node.operator not in ("/", "%") or span not in self._divisions:
            return super().operation(node)
        dividend, divisor = node.operands
        is_zero = tree.Operation(span, "==", (divisor, tree.Constant(span, "integer", 0)))
        kind = tree.Name(span, self._divisions[span])
        digits = tree.Cast(span, divisor, tree.Name(span, "String"))
        text = tree.Operation(span, "if", (is_zero, tree.Constant(span, "string", ""), digits))
        return super().operation(replace(node, operands=(dividend, tree.Cast(span, text, kind))))


def to_scallop(checked: CheckedProgram) -> str:
    """Inputs are declared and left empty, and the needed relations are queried."""
    declared = {
        shape.name
        for item in checked.items
        if isinstance(item, tree.RelationTypes)
        for shape in item.relations
    }
    writer = _GuardedWriter(checked.divisions)
    lines = [
        *(
            f"type {name}({', '.join(checked.types[name])})"
            for name in checked.inputs
            if name not in declared
        ),
        *map(writer.item, checked.items),
    ]
    written = set(lines)
    lines += [f"query {name}" for name in checked.needed if f"query {name}" not in written]
    return "".join(f"{line}\n" for line in lines)
