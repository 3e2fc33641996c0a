"""CaDiCaL, a solver that the explainer does not use, and the circuit in it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from pysat.card import CardEnc, EncType
from pysat.solvers import Cadical195

from hxdsl.audit.verdicts import Clock
from hxdsl.circuit.circuit import Circuit, Wire
from hxdsl.circuit.cnf import Cnf, gate_clauses, interruptible, literal

_CONFLICTS = 2_000  # between two looks at the clock, since CaDiCaL cannot be interrupted
_LARGEST_COUNTER = 200_000  # literals times their bound; past it, a smaller and weaker encoding

Box = Mapping[int, Iterable[int]]  # the labels that some variables are held to
Key = TypeVar("Key")


class Sat:
    def __init__(self, clock: Clock, clauses: Iterable[Sequence[int]] = (), top: int = 0) -> None:
        clock.left()
        self._clock, self._top, self._solver = clock, top, Cadical195(bootstrap_with=clauses)
        self.prefer = self._solver.set_phases

    def fresh(self) -> int:
        self._top += 1
        return self._top

    def add(self, *clause: int) -> None:
        self._solver.add_clause(clause)

    def at_most(self, count: int, literals: Sequence[int]) -> None:
        if count < len(literals):
            small = count * len(literals) <= _LARGEST_COUNTER
            encoding = EncType.seqcounter if small else EncType.kmtotalizer
            limit = CardEnc.atmost(list(literals), count, self._top, encoding=encoding)
            self._top = max(self._top, limit.nv)
            self._solver.append_formula(limit.clauses)

    def solve(self, assumptions: Sequence[int] = ()) -> bool:
        while True:
            self._clock.left()
            self._solver.conf_budget(_CONFLICTS)
            with interruptible():
                answer = self._solver.solve_limited(assumptions)
            if answer is not None:
                return bool(answer)

    def true_among(self, literals: Mapping[Key, int]) -> list[Key]:
        model = self._solver.get_model() or []
        return [key for key, each in literals.items() if each <= len(model) and model[each - 1] > 0]


class CircuitSat(Sat):
    """Its solutions are the labelings under which a wire holds."""

    def __init__(self, circuit: Circuit, clock: Clock, holds: Wire) -> None:
        self._circuit, self._cnf = circuit, Cnf(circuit, [holds])
        super().__init__(clock, self._cnf, self._cnf.top)
        self.add(literal(holds))

    def leaf(self, variable: int, label: int) -> int:
        return literal(self._circuit.leaf(variable, label))

    def copy(self, wire: Wire, instead: Mapping[int, int]) -> int:
        """A literal for the wire, with other literals in place of some leaves."""
        nodes = {leaf - 1: other for leaf, other in instead.items()}

        def of(operand: Wire) -> int:
            plain = nodes.get(operand >> 1, literal(operand & ~1))
            return -plain if operand & 1 else plain

        for gate, operands in self._circuit.cone([wire]).items():
            nodes[gate] = self.fresh()
            self._solver.append_formula(gate_clauses(nodes[gate], [of(w) for w in operands]))
        return of(wire)

    def within(self, box: Box) -> list[int]:
        """Assumptions that rule out the other labels."""
        banned = ((v, set(range(self._circuit.sizes[v])) - set(box[v])) for v in box)
        return [-self.leaf(variable, label) for variable, labels in banned for label in labels]

    def labels(self) -> list[int]:
        """Of the latest solution."""
        return self._cnf.labels(self._solver.get_model())
