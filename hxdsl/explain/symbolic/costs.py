"""What makes one set of variables smaller than another."""

from collections.abc import Collection, Mapping

from hxdsl.explain.symbolic.goal import Goal
from hxdsl.explain.symbolic.sat import Sat


class Costs:
    """Inputs count first. Heads break ties, where an input has several that matter."""

    def __init__(self, goal: Goal, sizes: Mapping[int, int] | None = None) -> None:
        self.inputs = goal.inputs
        self.heads: dict[int, list[int]] = {}
        for variable in goal.variables:
            self.heads.setdefault(goal.inputs[variable], []).append(variable)
        self.of_head = int(len(self.heads) < len(goal.variables))
        self.unit = 1 + self.of_head * len(goal.variables)
        self.of_input = {i: self.unit * (sizes[i] if sizes else 1) for i in self.heads}

    def __call__(self, variables: Collection[int]) -> int:
        inputs = {self.inputs[variable] for variable in variables}
        return sum(self.of_input[index] for index in inputs) + self.of_head * len(variables)

    def weights(self, sat: Sat, used: Mapping[int, int]) -> dict[int, int]:
        """The same costs on literals, given the one that says that each variable is used."""
        weights = {}
        for index, heads in self.heads.items():
            any_head = used[heads[0]]
            if len(heads) > 1:
                any_head = sat.fresh()
                for head in heads:
                    sat.add([-used[head], any_head])
                    weights[used[head]] = self.of_head
            weights[any_head] = self.of_input[index] + self.of_head * (len(heads) == 1)
        return weights
