"""The tree as text again, in the narrower form that Scallop's own parser accepts."""

from collections.abc import Callable, Iterable
from decimal import Decimal

from hxdsl.syntax.scallop import tree
from hxdsl.syntax.scallop.reductions import PRECEDENCE
from hxdsl.syntax.scallop.tokens import quote

_UNARY, _UNIT = 5, 6  # above every binary operator


def literal_text(value: object) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case float():
            digits = f"{Decimal(repr(value)):f}"
            return digits if "." in digits else digits + ".0"
        case str():
            return quote(value)
        case tuple():
            return f"[{', '.join(map(literal_text, value))}]"
    return str(value)


def _constant(node: tree.Constant) -> str:
    if node.kind == "symbol":
        return f's"{node.value}"'
    if node.kind == "char":
        escapes = {"\t": "\\t", "\n": "\\n", "\\": "\\\\", "'": "\\'"}
        return f"'{escapes.get(str(node.value), node.value)}'"
    return literal_text(node.value)


def _level(node: tree.Node) -> int:
    match node:
        case tree.Operation(operands=(_,)) | tree.Cast():
            return _UNARY
        case tree.Operation():
            return PRECEDENCE.get(node.operator, 0)
    return _UNIT


def _listed(nodes: Iterable[tree.Node], text: Callable[[tree.Node], str]) -> str:
    return ", ".join(map(text, nodes))


def _settings(settings: tuple[tree.Setting, ...]) -> str:
    return ", ".join(
        f"{setting.name} = {literal_text(setting.value)}"
        if setting.name
        else literal_text(setting.value)
        for setting in settings
    )


def _shape(shape: tree.Shape) -> str:
    columns = (
        "bound " * column.bound + (f"{column.name}: " if column.name else "") + column.type.name
        for column in shape.columns
    )
    return f"{shape.name}({', '.join(columns)})"


class Writer:
    """Takes formulas without `implies`. Probabilities are left out."""

    def item(self, item: tree.Item) -> str:
        match item:
            case tree.Attribute():
                return f"@{item.name}" + (f"({_settings(item.settings)})" if item.settings else "")
            case tree.Constants():
                return "const " + ", ".join(map(self._definition, item.definitions))
            case tree.Alias():
                return f"type {item.name} = {item.type.name}"
            case tree.Enum():
                return f"type {item.name} = " + " | ".join(map(self._definition, item.members))
            case tree.DataType():
                return f"type {item.name} = " + " | ".join(map(_shape, item.constructors))
            case tree.RelationTypes():
                return "type " + ", ".join(map(_shape, item.relations))
            case tree.FactSet():
                rows = (f"({_listed(row, self.value)})" for row in item.rows)
                return f"rel {item.relation} = {{{', '.join(rows)}}}"
            case tree.Rule():
                body = f" = {self.formula(item.body)}" if item.body else ""
                return "\n".join(f"rel {self.value(head)}{body}" for head in item.heads)
            case tree.Query():
                return f"query {self.value(item.target)}"
        raise AssertionError(item)

    def _definition(self, node: tree.Definition) -> str:
        declared = f": {node.type.name}" if node.type else ""
        return node.name + declared + (f" = {self.value(node.value)}" if node.value else "")

    def formula(self, node: tree.Node) -> str:
        match node:
            case tree.And() | tree.Or():
                word = " and " if isinstance(node, tree.And) else " or "
                return word.join(
                    f"({self.formula(part)})"
                    if isinstance(part, tree.And | tree.Or)
                    else self.formula(part)
                    for part in node.parts
                )
            case tree.Not():
                return f"not {self.formula(node.operand)}"
            case tree.Case():
                return f"case {node.variable.name} is {self.value(node.pattern)}"
            case tree.Aggregate():
                return self._aggregate(node)
            case tree.Atom() | tree.Operation(operator="!" | "==" | "!=" | "<" | "<=" | ">" | ">="):
                return self.value(node)
        # A condition must be a comparison, or start with `!`.
        return f"!(!{self.value(node, _UNIT)})"

    def _aggregate(self, node: tree.Aggregate) -> str:
        results = _listed(node.results, self.value)
        return "".join((
            f"({results}) := " if len(node.results) > 1 else results and f"{results} := ",
            node.operator,
            f"<{_settings(node.parameters)}>" if node.parameters else "",
            f"[{_listed(node.keys, self.value)}]" if node.keys else "",
            f"({_listed(node.variables, self.value)}: " if node.variables else "(",
            self.formula(node.body),
            f" where {_listed(node.groups, self.value)}: " if node.domain else "",
            f"{self.formula(node.domain)})" if node.domain else ")",
        ))  # fmt: skip

    def value(self, node: tree.Node, level: int = 0) -> str:
        """In parentheses only if it binds more loosely than `level`."""
        match node:
            case tree.Constant():
                text = _constant(node)
            case tree.Variable():
                text = f"({node.name}: {node.type.name})" if node.type else node.name
            case tree.Atom():
                generic = f"<{node.type_argument}>" if node.type_argument else ""
                text = f"{node.relation}{generic}({_listed(node.arguments, self.value)})"
            case tree.Call():
                text = f"${node.function}({_listed(node.arguments, self.value)})"
            case tree.New():
                text = f"new {node.constructor}({_listed(node.arguments, self.value)})"
            case tree.Cast():
                text = f"{self.value(node.operand, _UNIT)} as {node.type.name}"
            case tree.Operation():
                text = self.operation(node)
            case _:
                text = "_"
        return f"({text})" if _level(node) < level else text

    def operation(self, node: tree.Operation) -> str:
        first, *others = node.operands
        if not others:
            return node.operator + self.value(first, _UNIT)
        if node.operator == "if":
            then, otherwise = map(self.value, others)
            return f"if {self.value(first, 1)} then {then} else {otherwise}"
        level = PRECEDENCE[node.operator]
        left = self.value(first, level + (level == PRECEDENCE["=="]))  # comparisons do not chain
        return f"{left} {node.operator} {self.value(others[0], level + 1)}"


class _QueryWriter(Writer):
    def operation(self, node: tree.Operation) -> str:
        operands = [self.value(operand) for operand in node.operands]
        if len(operands) != 2:
            return super().operation(node)
        return f"({operands[0]} {node.operator} {operands[1]})"


def query_name(atom: tree.Atom) -> str:
    """The name under which Scallop prints the answers to `query atom`."""
    return _QueryWriter().value(atom)
