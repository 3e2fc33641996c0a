"""Tasks too rare to draw by chance, found by the SAT solver near random ones."""

from collections.abc import Mapping
from itertools import count, pairwise
from typing import TYPE_CHECKING

import numpy as np
from pysat.solvers import Solver

from hxdsl.arrays import Ints
from hxdsl.bundle.signature import NoFact
from hxdsl.circuit.cnf import Cnf
from hxdsl.circuit.evaluation import answer_wires
from hxdsl.training.goal import Goal
from hxdsl.training.layout import Layout
from hxdsl.values import Decision

if TYPE_CHECKING:
    from hxdsl.training.tasks.drawing import Stock

_CONFLICTS = 20_000  # for one call; past it the solver is left alone
_CAREFUL_TRIES = 40  # after these, wishes are given up in bulk


def repair(
    layout: Layout,
    goal: Goal,
    stocks: Mapping[str, "Stock"],
    wishes: Ints,
    unlike: Decision | None,
    rng: np.random.Generator,
) -> Ints:
    """Change each row of picks until it satisfies the assumptions and has another answer."""
    differing = [] if unlike is None else [w ^ 1 for w in answer_wires(goal.relation, unlike)]
    cnf = Cnf(goal.program.circuit, goal.assumed + differing)
    menu = _Menu(layout, stocks, cnf, goal)
    found = []
    with Solver(name="g4", bootstrap_with=cnf.clauses) as solver:
        solver.append_formula(menu.clauses + [[cnf.literal(wire)] for wire in goal.assumed])
        if unlike is not None:
            solver.add_clause([cnf.literal(wire) for wire in differing])
        for wish in wishes:
            model = _nearest(solver, menu.selectors(wish), rng)
            if model is None:
                break
            found.append(menu.picks(model))
    return np.array(found, np.int64).reshape(-1, wishes.shape[1])


def _nearest(solver: Solver, wished: list[int], rng: np.random.Generator) -> list[int] | None:
    """A model that grants many of the wishes: half of each conflicting set is given up."""
    wished = rng.permutation(wished).tolist()
    solver.set_phases(wished)
    for tries in count():
        if tries >= _CAREFUL_TRIES:
            del wished[: len(wished) // 4]
        solver.conf_budget(_CONFLICTS)
        solved = solver.solve_limited(wished)
        if solved:
            return list(solver.get_model())
        core = wished if solved is None else solver.get_core()
        if not core:
            break
        dropped = set(rng.permutation(core)[: (len(core) + 1) // 2].tolist())
        wished = [literal for literal in wished if literal not in dropped]
    return None


class _Menu:
    """A selector for each way to fill each input, so that only labels with an example come up."""

    def __init__(self, layout: Layout, stocks: Mapping[str, "Stock"], cnf: Cnf, goal: Goal) -> None:
        self._signature, self._stocks = layout.signature, stocks
        self._options: list[dict[int, int]] = []  # for each input: pick -> selector
        self.clauses: list[list[int]] = []
        fresh, leaf = count(cnf.top + 1), goal.program.circuit.leaf
        for position, source in enumerate(self._signature.inputs):
            options = {}
            for pick, labels in self._fillings(position).items():
                options[pick] = next(fresh)
                leaves = map(leaf, source.variables, labels)
                self.clauses += [[-options[pick], cnf.literal(wire)] for wire in leaves]
            self.clauses.append(list(options.values()))
            self._options.append(options)
        for group in self._signature.groups:
            if group.up_to:
                absent = [self._options[position][-1] for position in group.inputs]
                self.clauses += [[-absent[0]], *([-a, b] for a, b in pairwise(absent))]

    def _fillings(self, position: int) -> dict[int, list[int]]:
        """The labels that each pick gives. The first row of a kind stands for all of it."""
        source = self._signature.inputs[position]
        labels = [self._signature.variables[variable].labels for variable in source.variables]
        absent = {-1: [len(own) - 1 for own in labels]} if labels[0][-1] is NoFact.ABSENT else {}
        if source.network is None:
            return {label: [label] for label in range(len(labels[0]) - len(absent))} | absent
        stock = self._stocks[source.network]
        firsts = stock.rows[stock.starts].tolist()
        return dict(zip(firsts, stock.labels.tolist(), strict=True)) | absent

    def selectors(self, picks: Ints) -> list[int]:
        selectors = []
        for source, options, pick in zip(self._signature.inputs, self._options, picks, strict=True):
            if source.network is not None and pick >= 0:
                stock = self._stocks[source.network]
                pick = stock.rows[stock.starts[stock.kinds[pick]]]
            selectors.append(options[int(pick)])
        return selectors

    def picks(self, model: list[int]) -> list[int]:
        return [
            next(pick for pick, selector in options.items() if model[selector - 1] > 0)
            for options in self._options
        ]
