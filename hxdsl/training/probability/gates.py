"""Approximate probabilities for rules too large for a diagram: gates multiply their operands.

That treats a gate's operands as independent. Those that read one variable alone are merged first,
so the labels of an input stay exclusive where they meet directly.
"""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple, TypeAlias

import numpy as np

from hxdsl.arrays import Ints32
from hxdsl.circuit.circuit import Circuit, Wire
from hxdsl.training.probability.product import Product


class Atom(NamedTuple):
    """Says that a variable has one of some labels or, if `negated`, none of them."""

    variable: int
    labels: frozenset[int]
    negated: bool = False


Term: TypeAlias = Wire | Atom


class Gates:
    """The cone of some wires. Node 0 is false; the atoms follow, then the gates."""

    def __init__(self, circuit: Circuit, wires: Sequence[Wire]) -> None:
        self._atoms = {  # by the circuit's node
            circuit.leaf(variable, label) // 2: Atom(variable, frozenset([label]))
            for variable, size in enumerate(circuit.sizes)
            for label in range(size)
        }
        gates = self._merge(circuit.cone(wires))
        mentioned = chain(map(self._term, wires), *gates.values())
        atoms = list(dict.fromkeys(term[:2] for term in mentioned if isinstance(term, Atom)))
        self._numbers = {key: number for number, key in enumerate([0, *atoms, *gates])}
        self._arrays = (
            np.array([variable for variable, _ in atoms], np.int32),
            *_ragged([sorted(labels) for _, labels in atoms]),
            *_ragged([list(map(self._renumber, terms)) for terms in gates.values()]),
        )

    def formula(self, conjunctions: Sequence[Sequence[Wire]]) -> Product:
        roots = [[self._renumber(self._term(wire)) for wire in wires] for wires in conjunctions]
        return Product(self._arrays, *_ragged(roots))

    def _merge(self, cone: dict[int, list[Wire]]) -> dict[int, list[Term]]:
        """The operands of each gate that reads several variables. The others become atoms."""
        gates = {}
        for node, operands in cone.items():
            by_variable: dict[int, list[Atom]] = {}
            terms: list[Term] = []
            for term in map(self._term, operands):
                if isinstance(term, Atom):
                    by_variable.setdefault(term.variable, []).append(term)
                else:
                    terms.append(term)
            terms += map(_all_of, by_variable.values())
            if len(terms) == 1 and isinstance(terms[0], Atom):
                self._atoms[node] = terms[0]
            else:
                gates[node] = terms
        return gates

    def _term(self, wire: Wire) -> Term:
        atom = self._atoms.get(wire // 2)
        if atom is None:
            return wire
        return Atom(atom.variable, atom.labels, not atom.negated) if wire & 1 else atom

    def _renumber(self, term: Term) -> Wire:
        if isinstance(term, Atom):
            return 2 * self._numbers[term[:2]] + term.negated
        return 2 * self._numbers[term // 2] + (term & 1)


def _all_of(atoms: Sequence[Atom]) -> Atom:
    if len(atoms) == 1:
        return atoms[0]
    banned = frozenset[int]().union(*(atom.labels for atom in atoms if atom.negated))
    wanted = [atom.labels for atom in atoms if not atom.negated]
    if not wanted:
        return Atom(atoms[0].variable, banned, negated=True)
    return Atom(atoms[0].variable, frozenset.intersection(*wanted) - banned)


def _ragged(lists: Sequence[Sequence[int]]) -> tuple[Ints32, Ints32]:
    starts = np.array(list(accumulate(map(len, lists), initial=0)), np.int32)
    return starts, np.array(list(chain(*lists)), np.int32)
