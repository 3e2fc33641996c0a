"""A reduced, ordered, multi-valued decision diagram, as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hxdsl.arrays import Floats, Ints32


@dataclass(frozen=True, slots=True, eq=False)
class Diagram:
    """Node 0 is false and node 1 true. The others follow level by level, bottom first.

    An edge may skip levels: the variables between do not matter on that path.
    """

    sizes: tuple[int, ...]  # labels of each variable
    order: tuple[int, ...]  # the variable of each level
    level_starts: Ints32  # level k is the nodes level_starts[k] : level_starts[k + 1]
    variables: Ints32  # of each node; -1 for the two constants
    starts: Ints32  # node n goes to children[starts[n] + label]
    children: Ints32
    roots: Ints32

    @property
    def nodes(self) -> int:
        return len(self.variables)

    def level(self, level: int) -> Ints32:
        """The children of a level's nodes: (nodes, labels)."""
        first, end = self.starts[self.level_starts[level : level + 2]]
        return self.children[first:end].reshape(-1, self.sizes[self.order[level]])

    def probabilities(self, labels: Sequence[Floats]) -> Floats:
        """The probability of each root, from those of each variable's labels."""
        values = np.zeros(self.nodes)
        values[1] = 1.0
        for level in np.flatnonzero(np.diff(self.level_starts)).tolist():
            first, end = self.level_starts[level : level + 2]
            values[first:end] = values[self.level(level)] @ labels[self.order[level]]
        return values[self.roots]
