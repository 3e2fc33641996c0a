"""The circuit as clauses. Node n is DIMACS variable n + 1, so variable 1 is false."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, combinations, count, pairwise, starmap

import numpy as np
from pysat.solvers import Solver, pysolvers

from hxdsl.bundle.signature import Interval, Label, NoFact, Signature
from hxdsl.circuit.circuit import TRUE, Circuit, Wire
from hxdsl.circuit.program import GroundProgram

Clause = list[int]
MOST_PAIRWISE = 12  # a variable with more labels gets a ladder, which grows linearly


def literal(wire: Wire) -> int:
    return -(wire >> 1) - 1 if wire & 1 else (wire >> 1) + 1


def gate_clauses(output: int, operands: Sequence[int]) -> list[Clause]:
    """`output` holds just when all the operands do."""
    return [*([-output, each] for each in operands), [output, *(-each for each in operands)]]


class Cnf:
    """Exactly one label for each variable, and the gates that some wires depend on.

    Every labeling has exactly one model, but for the nodes that no clause names.
    """

    literal = staticmethod(literal)

    def __init__(self, circuit: Circuit, wires: Iterable[Wire]) -> None:
        self.circuit = circuit
        self._gates = circuit.part(wires)
        rungs = sum(size - 1 for size in circuit.sizes if size > MOST_PAIRWISE)
        self.top = circuit.nodes + rungs  # the highest variable in use

    def __iter__(self) -> Iterator[Sequence[int]]:
        """Made as they are read: a list of millions costs more than the solver that takes it."""
        gates, starts, operands = self._gates
        literals = ((operands >> 1) + 1) * (1 - 2 * (operands & 1))
        implied = zip((-gates - 1).repeat(np.diff(starts)).tolist(), literals.tolist(), strict=True)
        joined = np.insert(-literals, starts[:-1], gates + 1).tolist()
        ends = (starts + np.arange(len(starts))).tolist()
        implying = map(joined.__getitem__, starmap(slice, pairwise(ends)))
        return chain([[literal(TRUE)]], self._one_label_each(), implied, implying)

    @property
    def clauses(self) -> list[Clause]:
        return list(map(list, self))

    def leaves(self, variable: int) -> range:
        """The literal of each label."""
        first_leaves = self.circuit.first_leaves
        return range(first_leaves[variable] + 1, first_leaves[variable + 1] + 1)

    def labels(self, model: Sequence[int]) -> list[int]:
        """The label of each variable in a solver's model."""
        first_leaves = self.circuit.first_leaves
        true = [each for each in model[1 : first_leaves[-1]] if each > 0]
        return [each - 1 - first for each, first in zip(true, first_leaves, strict=False)]

    def _one_label_each(self) -> Iterator[Sequence[int]]:
        rungs = count(self.circuit.nodes + 1)
        for leaves in map(self.leaves, range(len(self.circuit.sizes))):
            yield list(leaves)
            if len(leaves) <= MOST_PAIRWISE:
                yield from combinations([-leaf for leaf in leaves], 2)
                continue
            earlier = leaves[0]  # holds if one of the labels so far does
            for leaf, rung in zip(leaves[1:], rungs, strict=False):
                yield from ((-earlier, -leaf), (rung, -earlier), (rung, -leaf))
                yield -rung, earlier, leaf
                earlier = rung


@contextmanager
def interruptible() -> Iterator[None]:
    """PySAT takes Ctrl-C for itself while it solves, and raises an error of its own."""
    try:
        yield
    except pysolvers.error as error:
        if "keyboard interrupt" in str(error):
            raise KeyboardInterrupt from None
        raise


def satisfiable(circuit: Circuit, wires: Sequence[Wire]) -> bool:
    """Whether some labeling makes all the wires true."""
    with interruptible(), Solver(name="g4", bootstrap_with=Cnf(circuit, wires)) as solver:
        return bool(solver.solve([literal(wire) for wire in wires]))


def dimacs(
    program: GroundProgram, signature: Signature, output: str, assumptions: Sequence[str]
) -> str:
    """Clauses that define the output's rows and the assumptions, and assert neither."""
    facts = [
        (role, name, row, wire)
        for role, names in (("output", [output]), ("assume", assumptions))
        for name in names
        for row, wire in program.relations[name].facts.items()
    ]
    cnf = Cnf(program.circuit, [wire for *_, wire in facts])
    lines = ["c Each comment gives a literal, its role and its meaning. Variable 1 is false."]
    for index, variable in enumerate(signature.variables):
        name = json.dumps(variable.name)[1:-1]  # a column's name may hold a line break
        for leaf, label in zip(cnf.leaves(index), variable.labels, strict=True):
            lines.append(f"c {leaf} input {name} = {_label_text(label)}")
    for role, name, row, wire in facts:
        lines.append(f"c {literal(wire)} {role} {name}({json.dumps(row)[1:-1]})")
    clauses = [" ".join(map(str, clause)) + " 0" for clause in cnf]
    return "\n".join([*lines, f"p cnf {cnf.top} {len(clauses)}", *clauses, ""])


def _label_text(label: Label) -> str:
    if isinstance(label, Interval):
        opening, closing = "[" if label.low_closed else "(", "]" if label.high_closed else ")"
        return f"{opening}{label.low}, {label.high}{closing}"
    return label.value if isinstance(label, NoFact) else json.dumps(label)
