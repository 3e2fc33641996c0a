"""Translates the values of one rule to typed terms."""

from hxdsl.errors import Span
from hxdsl.logic.checking.declarations import SIGNED_NUMBERS, Declarations
from hxdsl.logic.checking.entity_text import EntityReader
from hxdsl.logic.checking.inference import ONLY, Slot
from hxdsl.logic.clauses import Apply, Const, Term
from hxdsl.logic.library.functions import FUNCTIONS
from hxdsl.logic.library.scalars import ALL_TYPES, COMPARISONS, CONNECTIVES, NUMBERS
from hxdsl.phrases import counted
from hxdsl.syntax.scallop import tree

_ADDABLE = NUMBERS | {"String"}


class Expressions:
    """Each method takes the slot of the place where the value stands."""

    def __init__(self, names: Declarations) -> None:
        self._names = names
        self.slots: dict[str, Slot] = {}  # a name has one type throughout its rule
        self.spans: dict[str, Span] = {}
        self.creates_entities = False

    def fresh(self, slot: Slot, span: Span) -> str:
        name = f"#{len(self.slots)}"
        self.slots[name], self.spans[name] = slot, span
        return name

    def variable(self, node: tree.Variable, slot: Slot) -> str:
        if node.type:
            self._narrow(slot, self._names.allowed(node.type), node)
        if node.name in self.slots:
            self._names.inference.join(self.slots[node.name], slot, node.span, node.name)
        else:
            self.slots[node.name], self.spans[node.name] = slot, node.span
        return node.name

    def term(self, node: tree.Node, slot: Slot) -> Term:
        match node:
            case tree.Variable() if node.name not in self._names.constants:
                return self.variable(node, slot)
            case tree.Variable() | tree.Constant():
                known = self._names.known(node)
                assert known is not None
                return self._names.literal(known, slot, node.span)
            case tree.Operation():
                return self._apply(
                    node.operator, node.operands, self._operands(node, slot), slot, node
                )
            case tree.Cast():
                self._narrow(slot, self._names.allowed(node.type), node)
                source = Slot()
                self._names.casts.append((source, slot, node.span))
                return self._apply("as", (node.operand,), (source,), slot, node)
            case tree.Call():
                return self._call(node, slot)
            case tree.New():
                return self._new(node, slot)
            case tree.Wildcard():
                self._names.report(node.span, "`_` stands only as an argument of an atom in a body")
            case tree.Atom():
                hint = "a function starts with `$`, and `new` builds a term"
                self._names.report(node.span, f"`{node.relation}(…)` is not a value", hint)
            case _:
                hint = "join values with `&&`, `||` and `!`"
                self._names.report(node.span, "this is a formula, but a value is expected", hint)
        return Const(0, Slot())

    def _narrow(self, slot: Slot, allowed: frozenset[str], node: tree.Node) -> None:
        what = f"the result of `{node.operator}`" if isinstance(node, tree.Operation) else "this"
        self._names.inference.narrow(slot, allowed, node.span, what)

    def _apply(
        self,
        operator: str,
        operands: tuple[tree.Node, ...],
        slots: tuple[Slot, ...],
        slot: Slot,
        node: tree.Node,
    ) -> Apply:
        terms = tuple([self.term(*pair) for pair in zip(operands, slots, strict=True)])
        return Apply(operator, terms, slots, slot, node.span)

    def _operands(self, node: tree.Operation, slot: Slot) -> tuple[Slot, ...]:
        operator, count = node.operator, len(node.operands)
        if operator == "if":
            return Slot(ONLY["bool"]), slot, slot
        if operator in COMPARISONS:
            self._narrow(slot, ONLY["bool"], node)
            return (Slot(ALL_TYPES if operator in ("==", "!=") else NUMBERS, node.span),) * 2
        if operator in CONNECTIVES or operator == "!":
            self._narrow(slot, ONLY["bool"], node)
        else:
            special = {("+", 2): _ADDABLE, ("-", 1): SIGNED_NUMBERS}
            self._narrow(slot, special.get((operator, count), NUMBERS), node)
        return (slot,) * count

    def _call(self, node: tree.Call, slot: Slot) -> Term:
        name, count = f"${node.function}", len(node.arguments)
        if node.function == "parse_entity" and count == 1:
            return self._parsed(node, slot)
        function = FUNCTIONS.get(node.function)
        if function is None:
            self._names.report_unknown(node.span, "function", name, [f"${f}" for f in FUNCTIONS])
            return Const(0, Slot())
        most = len(function.parameters)
        least = most - function.optional
        if count < least or (count > most and not function.repeats):
            wanted = counted(least if count < least else most, "argument")
            self._names.report(node.span, f"`{name}` takes {wanted}, not {count}")
            return Const(0, Slot())
        self._narrow(slot, ONLY.get(function.result, function.family), node)
        kinds = (function.parameters[min(position, most - 1)] for position in range(count))
        slots = tuple(slot if kind == "T" else Slot(ONLY.get(kind, ALL_TYPES)) for kind in kinds)
        return self._apply(name, node.arguments, slots, slot, node)

    def _parsed(self, node: tree.Call, slot: Slot) -> Term:
        self.creates_entities = True
        self._narrow(slot, ONLY["Entity"], node)
        term = self._apply("$parse_entity", node.arguments, (Slot(ONLY["String"]),), slot, node)
        term.function = EntityReader(self._names.constructors).root
        return term

    def _new(self, node: tree.New, slot: Slot) -> Term:
        kinds = self._names.constructor(node.constructor, len(node.arguments), node.span)
        if kinds is None:
            return Const(0, Slot())
        self.creates_entities = True
        self._narrow(slot, ONLY["Entity"], node)
        slots = tuple(Slot(ONLY[kind]) for kind in kinds)
        return self._apply(f"new {node.constructor}", node.arguments, slots, slot, node)
