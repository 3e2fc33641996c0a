"""A checked program as one file that Scallop runs to the same relations."""

import re
from collections.abc import Mapping
from dataclasses import replace

from hxdsl.errors import Span
from hxdsl.logic.checker import CheckedProgram
from hxdsl.syntax import scallop_tree as tree
from hxdsl.syntax.scallop_text import Writer
from hxdsl.syntax.scallop_tokens import quote

# Scallop replaces one kind of escape after another, so it reads a backslash and an n, however
# they are written in one literal, as a backslash and a line break.
_MISREAD = re.compile(r"(?<=\\)(?=[trn0'])")


def _pieces(node: tree.Node) -> list[str]:
    if isinstance(node, tree.Constant) and node.kind == "string":
        return _MISREAD.split(str(node.value))
    return []


class _GuardedWriter(Writer):
    """Steps around the faults of Scallop that would change a result."""

    def __init__(self, divisions: Mapping[Span, str]) -> None:
        self._divisions = divisions

    def item(self, item: tree.Item) -> str:
        if isinstance(item, tree.FactSet) and any(_pieces(c)[1:] for r in item.rows for c in r):
            facts = (tree.Atom(item.span, item.relation, row) for row in item.rows)
            return "\n".join(f"rel {self.value(fact)}" for fact in facts)  # a set computes nothing
        return Writer().item(item) if isinstance(item, tree.Constants) else super().item(item)

    def value(self, node: tree.Node, level: int = 0) -> str:
        if len(pieces := _pieces(node)) > 1:
            return f"$string_concat({', '.join(map(quote, pieces))})"
        return super().value(node, level)

    def operation(self, node: tree.Operation) -> str:
        """Scallop panics on a division by zero. A failing cast drops the row, as we do."""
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
