"""A saved explanation set against its bundle: the instance run again, and the claim as a wire."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.audit.saved import Given, Saved, SavedInput
from hxdsl.audit.verdicts import Clock, Refuted, require
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.signature import NoFact, Reader
from hxdsl.circuit.circuit import FALSE, Wire
from hxdsl.circuit.evaluation import decide, truth
from hxdsl.errors import HxError
from hxdsl.explain import to_json
from hxdsl.explain.facts import require_known_fact
from hxdsl.network.labels import read_labels
from hxdsl.reading.labels import label_of, plain_value
from hxdsl.reading.samples import checked
from hxdsl.values import Decision


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """One input that is present."""

    saved: SavedInput
    index: int
    variables: tuple[int, ...]
    reader: Reader | None

    @property
    def name(self) -> str:
        return self.saved.name


class Subject:
    """Making one checks all that needs no search, and raises Refuted if any of it is false."""

    def __init__(self, bundle: Bundle, saved: Saved, clock: Clock) -> None:
        require(saved.bundle == bundle.digest, "it was saved from another bundle")
        self.bundle, self.saved, self.clock = bundle, saved, clock
        self.signature, self.circuit = bundle.plan.signature, bundle.program.circuit
        self.entries = self._entries()
        self.variables = [variable for entry in self.entries for variable in entry.variables]
        self._positions: dict[int, dict[object, int]] = {}
        self.selected = [entry for entry in self.entries if entry.saved.selected]
        self.labels = [len(variable.labels) - 1 for variable in self.signature.variables]  # absent
        for entry in self.entries:
            read = self.read(entry, entry.saved.value)
            stated = self.positions(entry, entry.saved.label)
            require(read == stated, f"{entry.name} does not have the label that is stated")
            for variable, label in zip(entry.variables, read, strict=True):
                self.labels[variable] = label
        decision = self.decide(self.labels)
        require(decision == saved.decision, f"the decision is {to_json.rows(decision)}")
        self._check_sizes()
        self.assumed = self._all([*self._assumptions(), *self._lengths()])
        self.breaks = self._all([self.assumed, self._fails()])

    def read(self, entry: Entry, value: Given) -> list[int]:
        """The label of each of the input's variables."""
        if entry.reader is not None:
            logits = self.bundle.networks[entry.reader.name].logits(self.point(entry, value))
            return list(read_labels(logits, entry.reader.head_sizes).tolist())
        variable = self.signature.variables[entry.variables[0]]
        with _refuting():
            label = label_of(variable, plain_value(variable, value))
        require(variable.labels[label] is not NoFact.ABSENT, f"{entry.name} has no value")
        return [label]

    def point(self, entry: Entry, value: Given) -> Floats:
        assert entry.reader is not None
        space, point = entry.reader.space, np.array(value if isinstance(value, list) else [], float)
        require(len(point) == space.size, f"{entry.name} does not have {space.size} values")
        with _refuting():
            checked(point[None], space, entry.name)
        return point

    def by_variable(self, entry: Entry, stated: Any) -> dict[int, Any]:
        """What the file says of an input, or of each head that it names."""
        names = [head.name for head in entry.reader.heads] if entry.reader else [None]
        if names == [None]:
            return {entry.variables[0]: stated}
        known = isinstance(stated, dict) and stated.keys() <= set(names)
        require(known, f"{entry.name} is not given by its heads")
        return {v: stated[n] for v, n in zip(entry.variables, names, strict=True) if n in stated}

    def require_heads(self, entry: Entry, variables: Collection[int]) -> None:
        """These are the ones that the file lists under `heads`."""
        if (listed := entry.saved.heads) is not None:
            named = self.by_variable(entry, dict.fromkeys(listed))
            require(named.keys() == set(variables), f"{entry.name} lists the wrong heads")

    def position(self, variable: int, stated: Any) -> int:
        own = self.signature.variables[variable]
        if variable not in self._positions:
            present = (label for label in own.labels if label is not NoFact.ABSENT)
            spelled = map(_hashable, map(to_json.label, present))
            self._positions[variable] = {label: at for at, label in enumerate(spelled)}
        try:
            return self._positions[variable][_hashable(stated)]
        except (KeyError, TypeError):
            raise Refuted(f"{stated!r:.60} is not a label of {own.name}") from None

    def positions(self, entry: Entry, stated: Any) -> list[int]:
        labels = self.by_variable(entry, stated)
        require(len(labels) == len(entry.variables), f"{entry.name} lacks the label of a head")
        return [self.position(*pair) for pair in labels.items()]

    def decide(self, labels: Sequence[int]) -> Decision:
        return decide(self.bundle.program, self.bundle.plan.output, np.array([labels]))[0]

    def holds(self, wire: Wire, labels: Sequence[int]) -> bool:
        return bool(truth(self.circuit, np.array([labels]), [wire])[0, 0])

    def spell(self, labels: Sequence[int] | Mapping[int, int], variables: Iterable[int]) -> str:
        """Some of a labeling, for a message."""
        named = [(self.signature.variables[v], labels[v]) for v in variables]
        return _few([f"{own.name} = {to_json.label(own.labels[label])!r}" for own, label in named])

    def names(self, variables: Iterable[int]) -> str:
        return f"[{_few([self.signature.variables[v].name for v in sorted(variables)])}]"

    def _entries(self) -> list[Entry]:
        signature = self.signature
        stated = {entry.name: entry for entry in self.saved.inputs}
        present: list[int] = []
        for group in signature.groups:
            count = sum(signature.inputs[index].name in stated for index in group.inputs)
            present += group.inputs[:count] if group.up_to else group.inputs
        inputs = {index: signature.inputs[index] for index in present}
        names = [entry.name for entry in self.saved.inputs]
        require(names == [each.name for each in inputs.values()], "its inputs are not the model's")
        return [
            Entry(stated[each.name], i, each.variables, signature.readers.get(each.network or ""))
            for i, each in inputs.items()
        ]

    def _check_sizes(self) -> None:
        """Epsilon and the margin each stand in three places, which must agree."""
        guarantee = self.saved.guarantee
        margins = {name: network.margin for name, network in self.bundle.plan.networks.items()}
        require(guarantee.margins == margins, "its margins are not the bundle's")
        require(guarantee.epsilons.keys() == margins.keys(), "it lacks an epsilon")
        differs = "it gives two values for an epsilon or a margin"
        if margins:
            least = min(guarantee.epsilons.values()), min(margins.values())
            require((guarantee.epsilon, guarantee.margin) == least, differs)
        for entry in self.selected:
            if entry.reader is not None:
                require(
                    entry.saved.epsilon in (None, guarantee.epsilons[entry.reader.name]), differs
                )
                require(entry.saved.margin in (None, margins[entry.reader.name]), differs)

    def _assumptions(self) -> list[Wire]:
        guarantee, relations = self.saved.guarantee, self.bundle.program.relations
        wires = {
            name: relations[name].facts.get((), FALSE) for name in self.bundle.plan.assumptions
        }
        held = [name for name, wire in wires.items() if self.holds(wire, self.labels)]
        broken = [name for name in wires if name not in held]
        require(
            (guarantee.assumed, guarantee.dropped) == (held, broken),
            f"the assumptions that hold are {held}, and those that do not are {broken}",
        )
        return [wires[name] for name in held]

    def _lengths(self) -> list[Wire]:
        """Absent inputs stay absent, and present ones present."""
        present = {entry.index for entry in self.entries}
        return [
            self.circuit.leaf(v, len(variable.labels) - 1) ^ (variable.input in present)
            for v, variable in enumerate(self.signature.variables)
            if variable.labels[-1] is NoFact.ABSENT
        ]

    def _fails(self) -> Wire:
        """The claim is broken, or the decision is the one that a why-not asked for."""
        saved = self.saved
        if saved.change and saved.change.wanted is not None:
            return self._is(saved.change.wanted)
        if saved.claim == "about":
            return self._fact_stays() ^ 1
        require(saved.about is None, "it names a fact that its claim is not about")
        if saved.claim != "exactly" and saved.decision:
            return self._bound_stays() ^ 1
        require(saved.bound is None, "it states a bound that its claim does not have")
        return self._is(saved.decision) ^ 1

    def _fact_stays(self) -> Wire:
        about, relations = self.saved.about, self.bundle.program.relations
        if about is None or about.relation not in relations:
            raise Refuted("it is about no relation of the rules")
        require(len(about.row) == len(relations[about.relation].types), "that is no fact of it")
        known = self.bundle.program, self.signature, about.relation, about.row
        with _refuting():
            require_known_fact(*known, "its fact")
        wire = relations[about.relation].facts.get(about.row, FALSE)
        require(self.holds(wire, self.labels) == about.holds, "the fact is not as stated")
        return wire ^ (not about.holds)

    def _bound_stays(self) -> Wire:
        saved, facts = self.saved, self.bundle.program.relations[self.bundle.plan.output].facts
        numeric = all(len(row) == 1 and not isinstance(row[0], str) for row in facts)
        require(numeric, f"`{saved.claim}` needs one numeric column")
        least = saved.claim == "at_least"
        bound = min(saved.decision) if least else max(saved.decision)
        require((saved.bound,) == bound, f"the bound is {bound[0]}")
        past = [wire for row, wire in facts.items() if (row < bound if least else row > bound)]
        empty = [] if saved.or_none else [self._is(())]
        return self._all([wire ^ 1 for wire in past + empty])

    def _is(self, decision: Decision) -> Wire:
        facts, rows = self.bundle.program.relations[self.bundle.plan.output].facts, set(decision)
        wires = [facts.get(row, FALSE) ^ (row not in rows) for row in [*facts, *decision]]
        return self._all(wires)

    def _all(self, wires: Sequence[Wire]) -> Wire:
        self.circuit, wire = self.circuit.with_gate(wires)
        return wire


@contextmanager
def _refuting() -> Iterator[None]:
    """What a user would be told is wrong makes the file false."""
    try:
        yield
    except HxError as error:
        raise Refuted(str(error)) from None


def _hashable(label: object) -> object:
    return frozenset(label.items()) if isinstance(label, dict) else label


def _few(words: list[str]) -> str:
    return ", ".join(words[:8]) + ", …" * (len(words) > 8)
