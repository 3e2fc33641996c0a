"""The checks of an answer to "why not"."""

from collections.abc import Iterator, Mapping
from functools import partial

from hxdsl.audit.features import Neighbourhood
from hxdsl.audit.rules import Rules
from hxdsl.audit.subject import Entry, Subject
from hxdsl.audit.verdicts import Check, Refuted, Undecided, require


class WhyNot:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._rules = subject, Rules(subject)
        self._guarantee = subject.saved.guarantee
        if subject.saved.change is None:
            raise Refuted("it is a why-not, but has no change")
        require(subject.saved.reasons is None, "it is a why-not, but lists reasons why")
        self._change = subject.saved.change
        self._to = list(subject.labels)
        for entry in subject.selected:
            labels = subject.positions(entry, entry.saved.to)
            for variable, label in zip(entry.variables, labels, strict=True):
                self._to[variable] = label
        self._reachable: dict[tuple[tuple[int, int], ...], bool] = {}
        self._matter = set(subject.circuit.support([subject.breaks]))

    def checks(self) -> Iterator[Check]:
        guarantee, outcome, selected = self._guarantee, self._change.outcome, self._subject.selected
        replayed = outcome == "replayed"
        require(replayed or not (guarantee.sufficient or guarantee.minimal), "nothing was replayed")
        if outcome in ("impossible", "unknown"):
            found = selected or guarantee.symbolic or guarantee.smallest
            require(not found, "it found no change, but speaks of one")
        else:
            yield Check("the new labels bring it about", self._labels_do_it)
        if outcome == "impossible":
            yield Check("no labels bring it about", partial(self._none, None, False))
        if replayed:
            yield Check("the changed inputs get the new labels", self._replay)
        fewest = max(guarantee.fewest_inputs, len(selected) * guarantee.smallest)
        if fewest := max(fewest, len(selected) * guarantee.minimal):
            nearby = outcome in ("replayed", "unknown") and guarantee.neural == "formal"
            statement = f"no change has fewer inputs than {fewest}"
            yield Check(statement, partial(self._none, fewest - 1, nearby))
        if self._change.out_of_reach:
            yield Check("no change within epsilon brings it about", partial(self._none, None, True))
        for entry in selected:
            if guarantee.minimal and entry.reader:
                statement = f"{entry.name}: no fewer of the features give its new label"
                yield Check(statement, partial(self._none_to_spare, entry))

    def _labels_do_it(self) -> None:
        subject = self._subject
        for entry in subject.selected:
            moved = [v for v in entry.variables if self._to[v] != subject.labels[v]]
            require(moved, f"{entry.name} is selected, but keeps its label")
            subject.require_heads(entry, moved)
        require(subject.holds(subject.assumed, self._to), "they break an assumption")
        require(subject.holds(subject.breaks, self._to), "they do not")
        require(subject.decide(self._to) == self._change.decision, "they give another decision")

    def _replay(self) -> None:
        subject = self._subject
        for entry in subject.selected:
            value = entry.saved.to_value
            read = subject.read(entry, value)
            require(read == [self._to[v] for v in entry.variables], f"{entry.name} does not")
            if entry.reader:
                near = Neighbourhood(subject, entry)
                moved = near.moved(subject.point(entry, value))
                require(moved is not None, f"{entry.name} moves by more than epsilon")
                require(moved == near.stated_features(), f"{entry.name} moves other features")

    def _none_to_spare(self, entry: Entry) -> None:
        near = Neighbourhood(self._subject, entry)
        features, target = near.stated_features(), {v: self._to[v] for v in entry.variables}
        if (point := near.reaching(target, features, but_one=True)) is not None:
            spared = features.difference(near.moved(point) or ())
            raise Refuted(f"feature {min(spared)} need not change")

    def _none(self, most: int | None, nearby: bool) -> None:
        """No change of at most so many inputs does it, or none within epsilon if `nearby`."""
        subject, sat = self._subject, self._rules.breaker()
        changes = [sat.fresh() for _ in subject.entries]
        for entry, change in zip(subject.entries, changes, strict=True):
            for variable in entry.variables:
                sat.add(change, sat.leaf(variable, subject.labels[variable]))
        if most is not None:
            sat.at_most(most, changes)
        while sat.solve():
            labels = sat.labels()
            far = self._out_of_reach(labels) if nearby else None
            if far is None:
                changed = [v for v, label in enumerate(labels) if label != subject.labels[v]]
                raise Refuted(f"{subject.spell(labels, changed) or 'no change at all'} does it")
            sat.add(*(-sat.leaf(*pair) for pair in far.items()))

    def _out_of_reach(self, labels: list[int]) -> Mapping[int, int] | None:
        """Labels of one input that it cannot take together: one head's, if that is enough."""
        subject, doubt = self._subject, None
        for entry in subject.entries:
            whole = {v: labels[v] for v in entry.variables if v in self._matter}
            alone = [{v: label} for v, label in whole.items() if label != subject.labels[v]]
            for target in [*alone, whole] if entry.reader and alone else []:
                try:
                    if not self._reaches(entry, target):
                        return target
                except Undecided as error:  # a tie, say, where other labels are clearly too far
                    doubt = error
        if doubt:
            raise doubt
        return None

    def _reaches(self, entry: Entry, target: Mapping[int, int]) -> bool:
        if (key := tuple(target.items())) not in self._reachable:
            near = Neighbourhood(self._subject, entry)
            self._reachable[key] = near.reaching(target, near.everything) is not None
        return self._reachable[key]
