"""What a saved explanation says of labels, decided on the circuit."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from hxdsl.audit.sat import Box, Sat
from hxdsl.audit.subject import Entry, Subject
from hxdsl.circuit.circuit import FALSE, TRUE
from hxdsl.circuit.cnf import literal

_ROUNDS_BEFORE_SYMMETRY = 100


class Rules:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def solver(self) -> Sat:
        return Sat(self._subject.circuit, self._subject.clock)

    def breaker(self) -> Sat:
        """Its solutions are the assumed labelings that break the claim."""
        sat = self.solver()
        sat.add(sat.wire(self._subject.breaks))
        return sat

    @cached_property
    def _breaker(self) -> Sat:
        return self.breaker()

    def breaking(self, box: Box) -> list[int] | None:
        """An assumed labeling within the box that breaks the claim."""
        sat = self._breaker
        return sat.labels() if sat.solve(sat.within(box)) else None

    def breaking_with(self, kept: Collection[int]) -> list[int] | None:
        """The same, with some variables at their present labels."""
        sat, labels = self._breaker, self._subject.labels
        return sat.labels() if sat.solve([sat.leaf(v, labels[v]) for v in kept]) else None

    def stranded(self, box: Box) -> list[int] | None:
        """Labels within the box that no choice of the other variables makes an assumed labeling."""
        subject = self._subject
        if not subject.saved.guarantee.assumed:
            return None
        proposer, extender = self.solver(), self.solver()
        extender.add(extender.wire(subject.assumed))
        extension = subject.labels
        while True:
            others = {
                proposer.leaf(v, label): literal(TRUE if label == extension[v] else FALSE)
                for v, size in enumerate(subject.circuit.sizes)
                for label in range(size * (v not in box))
            }
            proposer.add(-proposer.wire(subject.assumed, others))
            if not proposer.solve(proposer.within(box)):
                return None
            labels = proposer.labels()
            if not extender.solve([extender.leaf(v, labels[v]) for v in box]):
                return labels
            extension = extender.labels()

    def reason_below(self, size: int) -> list[Entry] | None:
        """A symbolic reason with fewer than `size` inputs."""
        return self._reason_among(dict(enumerate(self._subject.entries)), size - 1, None)

    def reason_with_fewer_heads(self, inputs: int, heads: int) -> list[Entry] | None:
        """One of at most so many inputs, as an entry for each head."""
        entries = self._subject.entries
        alone = {v: replace(entry, variables=(v,)) for entry in entries for v in entry.variables}
        return self._reason_among(alone, heads - 1, inputs)

    def _reason_among(
        self, entries: Mapping[int, Entry], most: int, inputs: int | None
    ) -> list[Entry] | None:
        """One solver picks a small set. If it fails, the next must meet what then had to change."""
        picker = self.solver()
        picks = {number: picker.fresh() for number in entries}
        picker.at_most(most, list(picks.values()))
        if inputs is not None:
            used = {entry.index: picker.fresh() for entry in self._subject.entries}
            picker.at_most(inputs, list(used.values()))
            for number, entry in entries.items():
                picker.add(-picks[number], used[entry.index])
        for rounds in count():
            if not picker.solve():
                break
            kept = picker.true_among(picks)
            changed = self._must_change(entries, kept)
            if changed is None:
                return [entries[number] for number in kept]
            if not changed:
                break
            picker.add(*(picks[number] for number in changed))
            # As in a count, where no order matters. Swapping heads would change the inputs used.
            if rounds == _ROUNDS_BEFORE_SYMMETRY and inputs is None:
                for earlier, later in self._interchangeable(entries):
                    picker.add(picks[earlier], -picks[later])
        return None

    def _must_change(self, entries: Mapping[int, Entry], kept: Sequence[int]) -> list[int] | None:
        """A least set of other inputs whose change breaks the claim."""
        present = self._subject.labels
        held = {v for number in kept for v in entries[number].variables}
        if (labels := self.breaking_with(held)) is None:
            return None
        changed = []
        for number, entry in entries.items():
            if any(labels[v] != present[v] for v in entry.variables):
                nearer = self.breaking_with(held.union(entry.variables))
                if nearer is None:
                    changed.append(number)
                    continue
                labels = nearer
            held.update(entry.variables)
        return changed

    def _interchangeable(self, entries: Mapping[int, Entry]) -> list[tuple[int, int]]:
        """Chains of inputs with equal labels, where swapping any two never affects the claim."""
        pairs: list[tuple[int, int]] = []
        chain_ends: list[int] = []
        for number, entry in entries.items():
            twin = next((end for end in chain_ends if self._swappable(entries[end], entry)), None)
            if twin is not None:
                chain_ends.remove(twin)
                pairs.append((twin, number))
            chain_ends.insert(0, number)
        return pairs

    def _swappable(self, first: Entry, second: Entry) -> bool:
        subject = self._subject
        one, other = (
            [(subject.circuit.sizes[v], subject.labels[v]) for v in entry.variables]
            for entry in (first, second)
        )
        if one != other:
            return False
        sat, swap = self.solver(), {}
        for a, b in zip(first.variables, second.variables, strict=True):
            for label in range(subject.circuit.sizes[a]):
                swap[sat.leaf(a, label)] = sat.leaf(b, label)
                swap[sat.leaf(b, label)] = sat.leaf(a, label)
        return not sat.solve([sat.wire(subject.breaks), -sat.wire(subject.breaks, swap)])
