"""Where the value of one input column can flow, and the constants that it meets there.

If all that the rules do with a value is compare it with constants, then one value can stand for
all those between two constants. Any other use is refused.
"""

from hxdsl.errors import Diagnostic, SourceError, Span
from hxdsl.logic.binding import assignment
from hxdsl.logic.checker import CheckedProgram
from hxdsl.logic.clauses import (
    Aggregation,
    Apply,
    Clause,
    Const,
    Facts,
    Generate,
    Match,
    Term,
    variables_in,
)
from hxdsl.logic.grounding.ledger import Budget, OverLimitError
from hxdsl.logic.grounding.steps import evaluator
from hxdsl.logic.library import scalars
from hxdsl.values import Value

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def comparisons(checked: CheckedProgram, relation: str, column: int) -> list[tuple[str, Value]]:
    """Each `value operator constant` that the rules can test. An f32 comes as it was written."""
    flow = _Flow(checked, relation)
    flow.follow(relation, column)
    if flow.mistakes:
        raise SourceError(flow.mistakes)
    if checked.types[relation][column] == "f32":
        return [(operator, scalars.shortest(float(value))) for operator, value in flow.found]
    return list(flow.found)


def carriers(checked: CheckedProgram, relation: str, column: int) -> set[tuple[str, int]]:
    """The relations and columns that the value can stand in, its own among them."""
    flow = _Flow(checked, relation)
    flow.follow(relation, column)
    return flow.reached | {(relation, column)}


class _Flow:
    def __init__(self, checked: CheckedProgram, name: str) -> None:
        self._name, self._needed = name, checked.needed
        self._readers, self._writers = checked.uses.readers, checked.uses.writers
        self._pending: list[tuple[str, int]] = []
        self.reached: set[tuple[str, int]] = set()
        self.found: dict[tuple[str, Value], None] = {}
        self.mistakes: list[Diagnostic] = []

    def follow(self, relation: str, column: int) -> None:
        self._pending.append((relation, column))
        while self._pending:
            relation, column = self._pending.pop()
            for definition in self._readers[relation]:
                if isinstance(definition, Aggregation):
                    self._aggregation(definition, relation, column)
                elif isinstance(definition, Clause):
                    for atom in definition.body:
                        if isinstance(atom, Match) and atom.relation == relation:
                            self._argument(definition, atom, column)

    def _refuse(self, span: Span, use: str) -> None:
        message = f"`{self._name}` can only be compared with constants, but here it {use}"
        self.mistakes.append(Diagnostic(span, message, "compare it first, and use the outcome"))

    def _reach(self, relation: str, column: int, span: Span) -> None:
        if relation in self._needed:
            self._refuse(span, f"is part of `{relation}`")
        elif (relation, column) not in self.reached:
            self.reached.add((relation, column))
            self._pending.append((relation, column))

    def _aggregation(self, aggregation: Aggregation, relation: str, column: int) -> None:
        """The least value lies in the least interval, so `min` and `max` may pass it on.

        Not a symbol: the one that stands for all others sorts unlike some of them.
        """
        span, width = aggregation.origin.span, aggregation.group_width
        if column < width:
            self._refuse(span, f"groups `{aggregation.operator}`")
        elif relation == aggregation.source:
            rows = self._writers[relation][0]
            is_alone = isinstance(rows, Clause) and len(rows.head) == width + 1
            is_number = aggregation.slot.type in scalars.NUMBERS
            if aggregation.operator in ("min", "max") and is_alone and is_number:
                self._reach(aggregation.relation, width, span)
            else:
                self._refuse(span, f"enters `{aggregation.operator}`")

    def _argument(self, clause: Clause, atom: Match, column: int) -> None:
        argument = atom.arguments[column]
        if isinstance(argument, Const):
            self.found["==", argument.value] = None
        elif argument is not None:
            elsewhere = argument in atom.arguments[:column] + atom.arguments[column + 1 :]
            if atom.negated or elsewhere:
                self._refuse(atom.span, "is matched with another value")
            else:
                self._variable(clause, argument, [p for p in clause.body if p is not atom])

    def _variable(self, clause: Clause, name: str, body: list[Match | Generate | Apply]) -> None:
        for literal in body:
            if name not in literal.variables:
                continue
            if not isinstance(literal, Apply):
                self._lookup(literal, name)
            elif (copy := assignment(literal, {name})) and not _is_matched(copy[0], clause):
                self._copy(clause, literal, copy, [p for p in body if p is not literal])
            else:
                self._term(clause, literal, name)
        for column, term in enumerate(clause.head):
            if term == name:
                self._reach(clause.relation, column, clause.origin.span)
            elif isinstance(term, Apply) and name in term.variables:
                self._term(clause, term, name)

    def _lookup(self, atom: Match | Generate, name: str) -> None:
        """A join with fixed facts is a comparison with each of them."""
        listed = self._fixed_column(atom, name) if isinstance(atom, Match) else None
        if listed is None:
            self._refuse(atom.span, "is matched with another value")
        self.found |= dict.fromkeys(("==", constant) for constant in listed or ())

    def _copy(
        self,
        clause: Clause,
        equation: Apply,
        copy: tuple[str, Term],
        rest: list[Match | Generate | Apply],
    ) -> None:
        """`y == x` only renames x; `y == (x > 2)` is an ordinary use."""
        target, value = copy
        if isinstance(value, str):
            self._variable(clause, target, rest)
        elif isinstance(value, Apply):
            self._term(clause, value, min(value.variables))

    def _term(self, clause: Clause, term: Apply, name: str) -> None:
        if term.operator in _MIRRORED and name in term.operands:
            is_left = term.operands[0] == name
            constants = self._constants(clause, term.operands[is_left])
            if constants is None:
                self._refuse(term.span, "is compared with a value that is not constant")
            for constant in constants or ():
                self.found[term.operator if is_left else _MIRRORED[term.operator], constant] = None
        elif name in term.operands:
            self._refuse(term.span, f"is an operand of `{term.operator}`")
        else:
            for operand in term.operands:
                if isinstance(operand, Apply) and name in operand.variables:
                    self._term(clause, operand, name)

    def _constants(self, clause: Clause, term: Term) -> list[Value] | None:
        """All values of a term: it is constant, or a column of a relation of fixed facts."""
        if not variables_in((term,)):
            try:
                return [evaluator(term, {}, Budget())(())]
            except (*scalars.FAILURES, OverLimitError, MemoryError):
                return []
        atoms = (atom for atom in clause.body if isinstance(atom, Match) and not atom.negated)
        columns = (self._fixed_column(atom, term) for atom in atoms)
        return next((column for column in columns if column is not None), None)

    def _fixed_column(self, atom: Match, term: Term) -> list[Value] | None:
        writers = self._writers[atom.relation]
        fixed = [writer for writer in writers if isinstance(writer, Facts)]
        if term not in atom.arguments or not fixed or len(fixed) < len(writers):
            return None
        column = atom.arguments.index(term)
        return [row[column] for facts in fixed for row in facts.rows]


def _is_matched(name: str, clause: Clause) -> bool:
    return any(name in p.variables for p in clause.body if not isinstance(p, Apply))
