"""Whether the claim can be broken while some variables keep their labels."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from hxdsl.circuit.cnf import Cnf, literal
from hxdsl.explain.claims import Goal
from hxdsl.explain.labeling import Labels
from hxdsl.explain.symbolic.neighbours import take_back
from hxdsl.explain.symbolic.sat import Effort, Sat

Variables = frozenset[int]


class Oracle:
    def __init__(self, goal: Goal, labels: Labels, effort: Effort) -> None:
        self.goal, self.labels, self.effort = goal, labels, effort
        cnf = goal.cnf
        self.sat = Sat(cnf.clauses, cnf.top, effort)
        self.sat.add([literal(goal.breaks)])
        self.keeps = {v: cnf.leaves(v)[labels[v]] for v in goal.variables}
        self._variable = {kept: variable for variable, kept in self.keeps.items()}
        # Counterexamples that stay near the instance are quick to make minimal.
        self.sat.prefer(list(self.keeps.values()))

    def suffices(self, fixed: Iterable[int]) -> bool:
        """If so, see `core`; if not, `counterexample` and `correction`."""
        return not self.sat.solve([self.keeps[variable] for variable in sorted(fixed)])

    def core(self) -> Variables:
        """The fixed variables that the proof used."""
        return frozenset(self._variable[kept] for kept in self.sat.core())

    def counterexample(self) -> list[int]:
        return self.goal.cnf.labels(self.sat.model())

    def rough_correction(self) -> Variables:
        """Variables whose change can break the claim, from the last counterexample."""
        return take_back(self.goal, self.labels, self.counterexample(), self.effort)

    def correction(self) -> Variables:
        """The same, with none to spare."""
        changed = self.rough_correction()
        for variable in sorted(changed):
            if len(changed) == 1:
                break
            if variable in changed and not self.suffices(self.keeps.keys() - changed | {variable}):
                changed = self.rough_correction()
        return changed


def within(cnf: Cnf, box: Mapping[int, Collection[int]]) -> list[int]:
    """Assumptions that hold each of some variables to a set of labels."""
    return [
        -literal(cnf.circuit.leaf(variable, label))
        for variable, labels in box.items()
        for label in sorted(set(range(cnf.circuit.sizes[variable])).difference(labels))
    ]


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

    def weights(self, sat: Sat, used: Mapping[int, int] | Sequence[int]) -> dict[int, int]:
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
