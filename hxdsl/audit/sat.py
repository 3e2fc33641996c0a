"""The circuit in CaDiCaL, a solver that the explainer does not use."""

from collections.abc import Iterable, Mapping, Sequence

from pysat.card import CardEnc, EncType
from pysat.solvers import Solver

from hxdsl.audit.verdicts import Clock
from hxdsl.circuit.circuit import Circuit, Wire
from hxdsl.circuit.cnf import Cnf, gate_clauses, literal

_CONFLICTS = 2_000  # between two looks at the clock, since CaDiCaL cannot be interrupted

Box = Mapping[int, Iterable[int]]  # the labels that some variables are held to


class Sat:
    """Starts with one label for each variable. `wire` adds the gates that it needs."""

    def __init__(self, circuit: Circuit, clock: Clock) -> None:
        self._circuit, self._clock, self._cnf = circuit, clock, Cnf(circuit, [])
        self._solver = Solver(name="cadical195", bootstrap_with=self._cnf.clauses)
        self._top = self._cnf.top

    def leaf(self, variable: int, label: int) -> int:
        return self._cnf.leaves(variable)[label]

    def fresh(self) -> int:
        self._top += 1
        return self._top

    def add(self, *clause: int) -> None:
        self._solver.add_clause(clause)

    def wire(self, wire: Wire, instead: Mapping[int, int] | None = None) -> int:
        """A literal for a new copy of the wire. `instead` gives other literals for some leaves."""
        nodes = {leaf - 1: other for leaf, other in (instead or {}).items()}

        def of(operand: Wire) -> int:
            plain = nodes.get(operand >> 1, literal(operand & ~1))
            return -plain if operand & 1 else plain

        for gate, operands in self._circuit.cone([wire]).items():
            nodes[gate] = self.fresh()
            self._solver.append_formula(gate_clauses(nodes[gate], [of(w) for w in operands]))
        return of(wire)

    def at_most(self, count: int, literals: Sequence[int]) -> None:
        if count < len(literals):
            limit = CardEnc.atmost(list(literals), count, self._top, encoding=EncType.seqcounter)
            self._top = max(self._top, limit.nv)
            self._solver.append_formula(limit.clauses)

    def within(self, box: Box) -> list[int]:
        """Assumptions that rule out the other labels."""
        banned = ((v, set(range(self._circuit.sizes[v])) - set(box[v])) for v in box)
        return [-self.leaf(variable, label) for variable, labels in banned for label in labels]

    def solve(self, assumptions: Sequence[int] = ()) -> bool:
        while True:
            self._clock.left()
            self._solver.conf_budget(_CONFLICTS)
            if (answer := self._solver.solve_limited(assumptions)) is not None:
                return bool(answer)

    def labels(self) -> list[int]:
        """Of the latest solution."""
        return self._cnf.labels(self._solver.get_model())

    def true_among(self, literals: Mapping[int, int]) -> list[int]:
        model = self._solver.get_model()
        return [key for key, each in literals.items() if each <= len(model) and model[each - 1] > 0]
