"""The wires of facts from their ground rules. A cycle means the least fixed point."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hxdsl.circuit.circuit import FALSE, TRUE, Wire
from hxdsl.logic.graphs import components
from hxdsl.logic.grounding.ledger import ALWAYS, GATE_STEPS, PENDING, GroundRule, Ledger

_FEW_RULES = 32
_PROPAGATIONS = 10_000_000  # about a second


class Solver:
    """Fills in the PENDING entries of `wires`. Negated premises are never among those."""

    def __init__(self, ledger: Ledger, wires: list[Wire]) -> None:
        self._rules, self._wires = ledger.rules, wires
        self._all_of, self._any_of = ledger.builder.all_of, ledger.builder.any_of
        self._excludes = ledger.builder.excludes
        self._spend = ledger.budget.spend

    def solve_flat(self, facts: Iterable[int]) -> None:
        """For facts whose premises all have their wires."""
        for fact in facts:
            if self._wires[fact] == PENDING:
                self._set(fact, self._wire(fact))

    def solve(self, facts: Iterable[int]) -> None:
        pending = [fact for fact in facts if self._wires[fact] == PENDING]
        for component in components(pending, self._waits_for):
            if len(component) == 1:
                self._iterate(component)
            elif (equations := self._linear_equations(component)) is not None:
                self._eliminate(equations)
            else:
                self._iterate(sorted(component))

    def _waits_for(self, fact: int) -> list[int]:
        wires = self._wires
        return [p for _, premises in self._rules[fact] for p in premises if wires[p] == PENDING]

    def _set(self, fact: int, wire: Wire) -> None:
        self._wires[fact], self._wires[fact + 1] = wire, wire ^ 1

    def _wire(self, fact: int) -> Wire:
        all_of, wire_of = self._all_of, self._wires.__getitem__
        rules = self._rules[fact]
        if len(rules) > _FEW_RULES:
            return self._any_of(self._factored(rules))
        return self._any_of([all_of(map(wire_of, premises)) for _, premises in rules])

    def _factored(self, rules: list[GroundRule]) -> Iterator[Wire]:
        """Rules that differ only in their last premise share a gate: 2n for `x < y`, not n²/2."""
        wire_of, endings = self._wires.__getitem__, defaultdict(list)
        for _, premises in rules:
            endings[premises[:-1]].append(wire_of(premises[-1]))
        for shared, lasts in endings.items():
            if len(lasts) > 1:
                first = self._all_of(map(wire_of, shared))
                lasts = [self._any_of([last for last in lasts if not self._excludes(first, last)])]
            yield self._all_of((*map(wire_of, shared), *lasts))

    def _iterate(self, component: list[int]) -> None:
        """Under any labeling, a round that changes something makes one more fact true."""
        for fact in component:
            self._set(fact, FALSE)
        for number in range(len(component)):
            changed = False
            for fact in component:
                if number:
                    self._spend(GATE_STEPS * len(self._rules[fact]))
                wire = self._wire(fact)
                changed |= wire != self._wires[fact]
                self._set(fact, wire)
            if not changed:
                return

    def _linear_equations(self, component: list[int]) -> dict[int, dict[int, Wire]] | None:
        """Each fact as the `or` of (coefficient `and` other fact), if no rule needs two others."""
        equations = {}
        for fact in component:
            terms = defaultdict(list)
            for _, premises in self._rules[fact]:
                inside = {p for p in premises if self._wires[p] == PENDING}
                if fact in inside:
                    continue  # it cannot be what first makes the fact true
                if len(inside) > 1:
                    return None
                known = self._all_of(self._wires[p] for p in premises if p not in inside)
                terms[min(inside, default=ALWAYS)].append(known)
            equations[fact] = {other: self._any_of(wires) for other, wires in terms.items()}
        return equations

    def _eliminate(self, equations: dict[int, dict[int, Wire]]) -> None:
        """Gaussian elimination, sparsest fact first. On a grid it is far smaller than rounds."""
        readers: defaultdict[int, set[int]] = defaultdict(set)
        for fact, terms in equations.items():
            for other in terms:
                readers[other].add(fact)

        def fill(fact: int) -> tuple[int, int]:
            return len(readers[fact]) * len(equations[fact]), fact

        queue, order = sorted(map(fill, equations)), []
        while queue:
            noted, fact = heapq.heappop(queue)
            if fill(fact)[0] > noted:
                heapq.heappush(queue, fill(fact))
                continue
            order.append(fact)
            for other in equations[fact]:
                readers[other].discard(fact)
            for reader in sorted(readers[fact]):
                self._substitute(equations[reader], reader, equations[fact], fact)
                for other in equations[fact].keys() - {reader}:
                    readers[other].add(reader)
        for fact in reversed(order):
            terms = equations[fact]
            self._set(fact, self._any_of(self._all_of((terms[f], self._wires[f])) for f in terms))

    def _substitute(
        self, into: dict[int, Wire], reader: int, terms: dict[int, Wire], fact: int
    ) -> None:
        factor = into.pop(fact)
        self._spend(len(terms) * (GATE_STEPS // 3 if factor == TRUE else 2 * GATE_STEPS))
        for other, wire in terms.items():
            if other != reader:
                into[other] = self._any_of((into.get(other, FALSE), self._all_of((factor, wire))))


def never_hold(ledger: Ledger, newest: list[int]) -> bool:
    """Whether no labeling reaches any of the newest facts, so that the recursion is complete.

    Rules such as "one more than the rank of a smaller input" end under every labeling, although
    the facts that look possible one by one never do.
    """
    if any(ledger.wires[fact] == TRUE for fact in newest):
        return False
    from pysat.solvers import Solver as SatSolver

    from hxdsl.circuit.cnf import Cnf, literal

    wires = ledger.wires.copy()
    Solver(ledger, wires).solve(newest)
    reached = ledger.builder.any_of(wires[fact] for fact in newest)
    cnf = Cnf(ledger.builder.finish(), [reached])
    clauses = list(cnf)
    ledger.budget.spend(GATE_STEPS * len(clauses))
    with SatSolver(name="g4", bootstrap_with=clauses) as solver:
        # Where any labeling will do, as for a checksum, a search can take far longer than a guess.
        guess = [cnf.leaves(variable)[0] for variable in range(len(cnf.circuit.sizes))]
        if solver.solve([*guess, literal(reached)]):
            return False
        solver.prop_budget(_PROPAGATIONS)
        return solver.solve_limited([literal(reached)]) is False
