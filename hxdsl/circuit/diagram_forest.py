"""From a circuit's wires to decision diagrams, under a budget of work."""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import TypeAlias

import numpy as np

from hxdsl.arrays import Ints, Ints32
from hxdsl.circuit import diagram_kernels as kernels
from hxdsl.circuit.circuit import FALSE, TRUE, Circuit, Wire
from hxdsl.circuit.diagram import Diagram
from hxdsl.circuit.diagram_kernels import EDGES, LEVEL, STEP_LIMIT, STEPS, USED, Arena
from hxdsl.circuit.diagram_order import Order, candidate_orders

Edge: TypeAlias = int  # a function in a forest; FALSE, TRUE and `^ 1` are as for wires

BUDGET = 40_000_000  # steps, each of which follows one label of one pair of nodes
TRIAL_SHARE = 40  # each order is tried with this fraction of the budget
MOST_CELLS = 2**30 - 1  # an edge is twice an offset, in 32 bits


def compile_wires(
    circuit: Circuit,
    wires: Sequence[Wire],
    assumed: Sequence[Wire] = (),
    budget: int = BUDGET,
    pause: Callable[[], None] = lambda: None,
) -> "Forest | None":
    """The diagrams of `wires` among the labelings where `assumed` hold, or None past the budget.

    `pause` is called now and then, and may raise to end the work early.
    """
    needed, early = circuit.reach([*assumed, *wires]), circuit.reach(assumed)
    leaves = np.flatnonzero(needed[1 : circuit.first_gate]) + 1
    stages = [np.flatnonzero(stage[circuit.first_gate :]) for stage in (early, needed & ~early)]

    best, steps = None, budget // TRIAL_SHARE
    for order in candidate_orders(circuit, [*wires, *assumed]):
        forest = Forest(circuit, order, assumed, stages, budget)
        if not forest.plant(leaves):
            return None
        if forest.grow(steps):
            steps = forest.steps  # the others must be quicker still
        if best is None or (forest.gates_left, forest.steps) < (best.gates_left, best.steps):
            best = forest
    assert best is not None
    stride = max(1, budget // TRIAL_SHARE)
    while (left := best.gates_left) and steps < budget:
        pause()
        steps = min(budget, steps + stride)
        best.grow(steps)
        if best.gates_left == left:
            stride *= 2  # a gate that is cut short starts again
    return None if left else best


class Forest:
    """The diagrams of a circuit's gates, in one arena. Not for several threads at once.

    The assumptions' gates come first. Every later gate is conjoined with the assumptions, which
    keeps it from describing labelings that nobody asks about.
    """

    def __init__(
        self,
        circuit: Circuit,
        order: Order,
        assumed: Sequence[Wire],
        stages: Sequence[Ints],
        budget: int,
    ) -> None:
        self.circuit, self.order = circuit, order
        self._assumed, self._budget = assumed, budget
        self._early, self._late = stages  # gates that are not yet made
        self._arena = _new_arena([circuit.sizes[variable] for variable in order], budget)
        self._edges = np.zeros(circuit.nodes, dtype=np.int32)  # of each node of the circuit
        self._care: int | None = None  # the assumptions' edge, once it is made
        self._numbers = np.zeros(len(self._arena.cells), dtype=np.int32)  # all 0 between calls

    @property
    def steps(self) -> int:
        return int(self._arena.counters[STEPS])

    @property
    def gates_left(self) -> int:
        return len(self._early) + len(self._late) + (self._care is None)

    def plant(self, leaves: Ints) -> bool:
        """Make the diagrams of these leaves of the circuit; say whether they fit."""
        first_leaves = self.circuit.leaf_starts
        variables = np.searchsorted(first_leaves, leaves, side="right") - 1
        levels = np.argsort(self.order)[variables]
        edges = np.zeros(len(leaves), dtype=np.int32)
        made = kernels.make_leaves(self._arena, levels, leaves - first_leaves[variables], edges)
        self._edges[leaves] = edges
        return made == len(leaves)

    def grow(self, steps: int) -> bool:
        """Go on until `steps` are spent in all; say whether every gate is done."""
        self._arena.counters[STEP_LIMIT] = steps
        self._early = self._compile(self._early, TRUE)
        if len(self._early):
            return False
        if self._care is None:
            roots = self._conjoin([self._assumed], TRUE)
            if roots is None:
                return False
            self._care = int(roots[0])
        self._late = self._compile(self._late, self._care)
        return not len(self._late)

    def diagram(self, conjunctions: Sequence[Sequence[Wire]]) -> Diagram | None:
        """A root for each conjunction of compiled wires, with the assumptions; None past budget."""
        assert self._care is not None
        arena, numbers = self._arena, self._numbers
        keep = int(arena.counters[USED])
        arena.counters[STEP_LIMIT] = self.steps + self._budget
        roots = self._conjoin(conjunctions, self._care)
        inner = np.zeros(0, dtype=np.int32) if roots is None else np.unique(roots[roots > TRUE])
        edges = np.empty(arena.counters[USED], dtype=np.int32)
        edges[: len(inner)] = inner
        numbers[_slots(inner)] = 1
        edges = edges[: kernels.harvest(arena, edges, len(inner), numbers, keep)]
        return None if roots is None else self._lay_out(edges, roots)

    def edge(self, wire: Wire) -> Edge:
        """Of a compiled wire. Outside the assumptions it may say anything."""
        return int(self._edges[wire >> 1]) ^ (wire & 1)

    def evaluator(self, labels: Sequence[int]) -> Callable[[Edge], bool]:
        """Whether an edge leads to true under one labeling. No node is visited twice."""
        cells, known = self._arena.cells.data, {FALSE: False, TRUE: True}
        taken = [EDGES + labels[variable] for variable in self.order]

        def holds(edge: Edge) -> bool:
            path = []
            while edge not in known:
                path.append(edge)
                edge = cells[(edge >> 1) + taken[cells[(edge >> 1) + LEVEL]]] ^ (edge & 1)
            for earlier in path:
                known[earlier] = known[edge]
            return known[edge]

        return holds

    def branches(self, edges: Ints32, level: int) -> Ints32:
        """(edges, labels): what each is once the level's variable has a label. None lies above."""
        branches = edges[:, None].repeat(self._arena.widths[level], axis=1)
        here = self._arena.cells[(edges >> 1) + LEVEL] == level
        places = (edges[here, None] >> 1) + EDGES + np.arange(branches.shape[1])
        branches[here] = self._arena.cells[places] ^ (edges[here, None] & 1)
        return branches

    def any_of(self, edges: Ints32) -> Ints32 | None:
        """The disjunction of each row; None past the budget."""
        self._arena.counters[STEP_LIMIT] = self.steps + self._budget
        starts = np.arange(0, edges.size + 1, edges.shape[1], dtype=np.int32)
        negated = np.arange(1, 2 * edges.size, 2, dtype=np.int32)
        none = self._conjoin_runs(starts, negated, edges.ravel(), TRUE)
        return None if none is None else none ^ 1

    def _compile(self, gates: Ints, care: int) -> Ints:
        """Make the diagrams of gates; give back those that did not fit."""
        circuit, edges = self.circuit, self._edges
        outputs = edges[circuit.first_gate :]
        done = kernels.conjoin_gates(
            self._arena, circuit.starts, circuit.operands, gates, edges, care, outputs
        )
        return gates[done:]

    def _conjoin(self, conjunctions: Sequence[Sequence[Wire]], care: int) -> Ints32 | None:
        starts = np.fromiter(accumulate(map(len, conjunctions), initial=0), dtype=np.int32)
        operands = np.fromiter(chain.from_iterable(conjunctions), dtype=np.int32)
        return self._conjoin_runs(starts, operands, self._edges, care)

    def _conjoin_runs(
        self, starts: Ints32, operands: Ints32, edges: Ints32, care: int
    ) -> Ints32 | None:
        runs, roots = np.arange(len(starts) - 1), np.zeros(len(starts) - 1, dtype=np.int32)
        done = kernels.conjoin_gates(self._arena, starts, operands, runs, edges, care, roots)
        return roots if done == len(runs) else None

    def _lay_out(self, edges: Ints32, roots: Ints32) -> Diagram:
        """Give each edge a node of its own, so that no edge is negated, in order of level."""
        cells, numbers = self._arena.cells, self._numbers
        edges = edges[np.argsort(cells[(edges >> 1) + LEVEL], kind="stable")]
        levels = cells[(edges >> 1) + LEVEL]
        widths = self._arena.widths[levels]
        starts = np.concatenate([[0, 0, 0], np.cumsum(widths)]).astype(np.int32)
        places = np.repeat((edges >> 1) + EDGES - starts[2:-1], widths) + np.arange(starts[-1])
        targets = cells[places] ^ np.repeat(edges & 1, widths)
        numbers[[FALSE, TRUE]] = FALSE, TRUE
        numbers[_slots(edges)] = np.arange(2, len(edges) + 2)
        diagram = Diagram(
            sizes=self.circuit.sizes,
            order=self.order,
            level_starts=np.searchsorted(levels, range(len(self.order) + 1)).astype(np.int32) + 2,
            variables=np.append([-1, -1], np.array(self.order)[levels]).astype(np.int32),
            starts=starts,
            children=numbers[_slots(targets)],
            roots=numbers[_slots(roots)],
        )
        numbers[_slots(edges)] = 0
        return diagram


def _slots(edges: Ints32) -> Ints32:
    """A cell for each edge: every node has at least two."""
    return (edges >> 1) + (edges & 1)


def _new_arena(widths: Sequence[int], budget: int) -> Arena:
    """Memory is taken only as it is touched, so a small job pays little for a large budget."""
    table = 1 << max(4, (budget // 32).bit_length())
    cells = np.empty(min(budget + EDGES, MOST_CELLS), dtype=np.int32)
    cells[LEVEL] = -1  # the constants' node
    counters = np.zeros(4, dtype=np.int64)
    counters[USED] = EDGES
    return Arena(
        cells=cells,
        buckets=np.zeros(table, dtype=np.int32),
        memo=np.zeros((table // 8, 4), dtype=np.int32),
        counters=counters,
        widths=np.array(widths, dtype=np.int32),
        calls=np.empty((len(widths), 4), dtype=np.int32),
        pending=np.empty(sum(widths), dtype=np.int32),
    )
