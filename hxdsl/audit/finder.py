"""A search for small symbolic reasons, to refute that there are none."""

from collections.abc import Collection, Iterable
from itertools import count

from hxdsl.audit.rules import Rules
from hxdsl.audit.sat import CircuitSat, Sat
from hxdsl.audit.subject import Subject

_ROUNDS_BEFORE_SYMMETRY = 100

Unit = tuple[int, ...]  # variables that are fixed together: an input's, or a head's


class Finder:
    """One solver picks a set. If it fails, the next must meet what then had to change."""

    def __init__(self, subject: Subject, rules: Rules, by_head: bool) -> None:
        self._subject, self._rules, self._picker = subject, rules, Sat(subject.clock)
        inputs = [entry.variables for entry in subject.entries]
        units = [(v,) for variables in inputs for v in variables] if by_head else inputs
        self._picks = {unit: self._picker.fresh() for unit in units}
        self._plain = True  # nothing is ruled out but by the number of units

    def exclude(self, heads: Iterable[int]) -> None:
        """Rule out a set, and all that hold it."""
        self._picker.add(*(-self._picks[(head,)] for head in heads))
        self._plain = False

    def limit_inputs(self, most: int) -> None:
        picker, variables = self._picker, self._subject.signature.variables
        used = {entry.index: picker.fresh() for entry in self._subject.entries}
        picker.at_most(most, list(used.values()))
        for unit, pick in self._picks.items():
            picker.add(-pick, used[variables[unit[0]].input])
        self._plain = False

    def find_within(self, most: int) -> set[int] | None:
        """As `find`, of at most so many units. That needs no counting if more changes are apart."""
        alone = self._rules.needed_at(self._subject.labels, self._subject.variables)
        apart = [[unit] for unit in self._picks if not alone.isdisjoint(unit)]
        held = {variable for (unit,) in apart for variable in unit}
        while len(apart) <= most and (changed := self._must_change(held)):
            apart.append(changed)
            held.update(*changed)
        if len(apart) > most:
            return None
        for changed in apart:
            self._picker.add(*map(self._picks.__getitem__, changed))
        self._picker.at_most(most, list(self._picks.values()))
        return self.find()

    def find(self) -> set[int] | None:
        """Variables whose labels entail the claim, though perhaps with some to spare."""
        picker, rounds = self._picker, count()
        while picker.solve():
            held = {variable for unit in picker.true_among(self._picks) for variable in unit}
            if (changed := self._must_change(held)) is None:
                return held
            picker.add(*map(self._picks.__getitem__, changed))
            if next(rounds) == _ROUNDS_BEFORE_SYMMETRY and self._plain:  # as in a count
                for earlier, later in self._interchangeable():
                    picker.add(self._picks[earlier], -self._picks[later])
        return None

    def _must_change(self, fixed: Collection[int]) -> list[Unit] | None:
        """A least set of other units whose change breaks the claim."""
        present, held = self._subject.labels, set(fixed)
        if (labels := self._rules.breaking_with(held)) is None:
            return None
        changed = []
        for unit in self._picks:
            if any(labels[v] != present[v] for v in unit):
                nearer = self._rules.breaking_with(held.union(unit))
                if nearer is None:
                    changed.append(unit)
                    continue
                labels = nearer
            held.update(unit)
        return changed

    def _interchangeable(self) -> list[tuple[Unit, Unit]]:
        """Chains of units with equal labels, where swapping any two never affects the claim."""
        pairs: list[tuple[Unit, Unit]] = []
        chain_ends: list[Unit] = []
        for unit in self._picks:
            if twin := next((end for end in chain_ends if self._swappable(end, unit)), None):
                chain_ends.remove(twin)
                pairs.append((twin, unit))
            chain_ends.insert(0, unit)
        return pairs

    def _swappable(self, first: Unit, second: Unit) -> bool:
        subject, sizes = self._subject, self._subject.circuit.sizes
        one, other = ([(sizes[v], subject.labels[v]) for v in unit] for unit in (first, second))
        if one != other:
            return False
        sat, swap = CircuitSat(subject.circuit, subject.clock, subject.breaks), {}
        for a, b in zip(first, second, strict=True):
            for label in range(sizes[a]):
                swap[sat.leaf(a, label)] = sat.leaf(b, label)
                swap[sat.leaf(b, label)] = sat.leaf(a, label)
        return not sat.solve([-sat.copy(subject.breaks, swap)])
