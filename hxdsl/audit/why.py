"""The checks of a reason why."""

from collections.abc import Iterator
from functools import partial

from hxdsl.arrays import Floats
from hxdsl.audit.features import Neighbourhood
from hxdsl.audit.finder import Finder
from hxdsl.audit.listing import Listing
from hxdsl.audit.rules import Rules
from hxdsl.audit.saved import SavedWitness
from hxdsl.audit.subject import Entry, Subject
from hxdsl.audit.verdicts import Check, Refuted, require

Rivals = frozenset[tuple[int, int]]  # variables, each with a label that is not allowed


class Why:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._rules = subject, Rules(subject)
        self._guarantee = subject.saved.guarantee
        require(subject.saved.change is None, "it is a reason why, but has a change")
        self._allowed = {v: ls for e in subject.selected for v, ls in self._allowed_of(e).items()}
        formal = self._guarantee.neural == "formal"
        self._near = [Neighbourhood(subject, e) for e in subject.selected if e.reader and formal]
        proved = self._guarantee.sufficient or self._guarantee.minimal
        require(self._guarantee.neural != "shap" or not proved, "it calls attributions proved")
        stated = any(entry.saved.features is not None for entry in subject.selected)
        require(self._guarantee.neural != "none" or not stated, "its features have no method")
        self._proved_harmful: set[Rivals] = set()

    def checks(self) -> Iterator[Check]:
        guarantee, size = self._guarantee, len(self._subject.selected)
        yield Check("the allowed labels entail the claim", self._entails)
        for near in self._near:
            statement = f"{near.entry.name}: each witness shows that its feature is needed"
            yield Check(statement, partial(self._witnesses, near))
        if guarantee.minimal:
            yield Check("no selected label can be spared", self._none_to_spare)
        if fewest := max(guarantee.fewest_inputs, size * guarantee.smallest):
            yield Check(f"no reason has fewer inputs than {fewest}", partial(self._fewest, fewest))
        if guarantee.smallest and len(self._allowed) > size:
            yield Check("no reason of as many inputs has fewer heads", self._fewest_heads)
        for near in self._near:
            name, wide = near.entry.name, any(len(ls) > 1 for ls in self._own(near).values())
            yield Check(f"{name}: the features keep its label allowed", partial(self._keeps, near))
            if guarantee.minimal and wide:
                yield Check(f"{name}: each allowed label is reached", partial(self._reached, near))
        if listed := self._subject.saved.reasons:
            yield from Listing(self._subject, self._rules, listed).checks()

    def _allowed_of(self, entry: Entry) -> dict[int, set[int]]:
        subject, allowed = self._subject, {}
        for variable, stated in subject.by_variable(entry, entry.saved.allowed).items():
            require(isinstance(stated, list), f"{entry.name} has no allowed labels")
            labels = allowed[variable] = {subject.position(variable, label) for label in stated}
            require(subject.labels[variable] in labels, f"{entry.name} is not allowed its label")
            narrow = self._guarantee.scope == "input"
            require(len(labels) == 1 or not narrow, f"{entry.name} is allowed other labels")
        require(allowed, f"{entry.name} is selected, but none of its heads is")
        subject.require_heads(entry, allowed)
        return allowed

    def _own(self, near: Neighbourhood) -> dict[int, set[int]]:
        return {v: self._allowed[v] for v in near.entry.variables if v in self._allowed}

    def _entails(self) -> None:
        subject = self._subject
        if (labels := self._rules.breaking(self._allowed)) is not None:
            changed = [v for v, label in enumerate(labels) if label != subject.labels[v]]
            raise Refuted(f"it is broken by {subject.spell(labels, changed)}")
        if (labels := self._rules.stranded(self._allowed)) is not None:
            raise Refuted(f"the assumptions rule out {subject.spell(labels, self._allowed)}")

    def _none_to_spare(self) -> None:
        if (variable := self._rules.spare(self._allowed)) is not None:
            raise Refuted(f"the claim holds without {self._subject.names([variable])}")

    def _fewest(self, size: int) -> None:
        self._no_reason(Finder(self._subject, self._rules, by_head=False).find_within(size - 1))

    def _fewest_heads(self) -> None:
        finder = Finder(self._subject, self._rules, by_head=True)
        finder.limit_inputs(len(self._subject.selected))
        self._no_reason(finder.find_within(len(self._allowed) - 1))

    def _no_reason(self, found: set[int] | None) -> None:
        if found is not None:
            raise Refuted(f"{self._subject.names(found)} is a reason")

    def _keeps(self, near: Neighbourhood) -> None:
        fixed = near.stated_features()
        if free := near.everything - fixed:  # else the label is the present one, even at a tie
            self._none_reached(near, free)
        require(near.entry.saved.lower_bound <= len(fixed), "they are fewer than `lower_bound`")

    def _none_reached(self, near: Neighbourhood, free: set[int]) -> None:
        search = near.search(free)
        for variable, labels in self._own(near).items():
            for rival in sorted(set(range(len(near.logits_of[variable]))) - labels):
                if search.find(near.against(variable, labels, rival), near.margin) is not None:
                    raise Refuted(f"it can reach {self._spell(variable, rival)}, or nearly")

    def _reached(self, near: Neighbourhood) -> None:
        search = near.search(near.everything - near.stated_features())
        for variable, labels in self._own(near).items():
            for label in sorted(labels - {self._subject.labels[variable]}):
                point = search.find(near.against(variable, labels, label), near.margin)
                require(point is not None, f"it never reaches {self._spell(variable, label)}")

    def _spell(self, variable: int, label: int) -> str:
        return self._subject.spell({variable: label}, [variable])

    def _witnesses(self, near: Neighbourhood) -> None:
        saved, fixed = near.entry.saved, near.stated_features()
        require(not (self._guarantee.minimal and saved.undecided), "some features are undecided")
        require(fixed >= set(saved.undecided), "an undecided feature is not among the features")
        if saved.near_tie:
            require(fixed == near.everything, "a near tie must keep every feature")
            self._threatens(near, near.network.logits(near.point), "the input itself")
        for witness, point in zip(saved.witnesses, saved.points(near.point), strict=True):
            self._witness(near, witness, point, fixed)
        bare = fixed - {witness.feature for witness in saved.witnesses} - set(saved.undecided)
        require(saved.near_tie or not bare, f"feature {min(bare, default=0)} has no witness")

    def _witness(
        self, near: Neighbourhood, witness: SavedWitness, point: Floats, fixed: set[int]
    ) -> None:
        name, moved = f"the witness of feature {witness.feature}", near.moved(point)
        if moved is None:
            raise Refuted(f"{name} leaves epsilon or the input's range")
        require(witness.feature in fixed, f"feature {witness.feature} has a witness, but is free")
        require(moved & fixed <= {witness.feature}, f"{name} moves another fixed feature")
        logits = near.network.logits(point)
        read, stated = near.labels(logits), self._subject.positions(near.entry, witness.label)
        require(list(read.values()) == stated, f"{name} does not have the label that is stated")
        kept = all(read[variable] in labels for variable, labels in self._own(near).items())
        require(witness.near_tie == kept, f"{name} is {'' if kept else 'not '}a near tie")
        self._threatens(near, logits, name)

    def _threatens(self, near: Neighbourhood, logits: Floats, name: str) -> None:
        """Some label that is not allowed is within the margin, and does harm to the system."""
        rivals = frozenset(
            (variable, rival)
            for variable, labels in self._own(near).items()
            for own in [logits[near.logits_of[variable]]]
            for rival in set(range(len(own))) - labels
            if own.max() - own[rival] <= near.margin
        )
        require(rivals, f"{name} is not within the margin of another label")
        whole = self._guarantee.minimal and self._guarantee.scope == "system"
        if whole and rivals not in self._proved_harmful:
            require(self._harms(rivals), f"{name} only reaches labels that keep the claim")
            self._proved_harmful.add(rivals)

    def _harms(self, rivals: Rivals) -> bool:
        subject = self._subject
        box = {variable: {subject.labels[variable]} for variable in self._allowed}
        for near in self._near:  # plain inputs stay at their values
            box |= {variable: set(labels) for variable, labels in self._own(near).items()}
        for variable, label in rivals:
            box[variable].add(label)
        return self._rules.breaking(box) is not None or self._rules.stranded(box) is not None
