"""The checks of what `--reasons` lists."""

from collections.abc import Collection, Iterable, Iterator

from hxdsl.audit.finder import Finder
from hxdsl.audit.rules import Rules
from hxdsl.audit.saved import Reasons
from hxdsl.audit.subject import Subject
from hxdsl.audit.verdicts import Check, Refuted, require

Reason = frozenset[int]


class Listing:
    def __init__(self, subject: Subject, rules: Rules, stated: Reasons) -> None:
        self._subject, self._rules, self._stated = subject, rules, stated
        self._variables = subject.signature.variables
        self._named = {self._variables[v].name: v for v in subject.variables}
        self._found = list(map(self._set_of, stated.found))
        self._checked = 0  # of those, so that a second try goes on where the first ended
        require(len(set(self._found)) == len(self._found), "it lists a reason twice")

    def checks(self) -> Iterator[Check]:
        stated = self._stated
        if self._found:
            yield Check("each listed reason suffices, with none to spare", self._each_is_minimal)
        if stated.complete:
            yield Check("there are no more reasons", self._no_more)
        if stated.in_order and self._found:
            yield Check("the smallest reasons are listed first", self._in_order)
        if stated.in_every is not None:
            yield Check("`in_every` is what all reasons share", self._in_every)
        if stated.in_none:
            yield Check("no reason has any of `in_none`", self._in_none)

    def _set_of(self, names: Collection[str]) -> Reason:
        for name in names:
            require(name in self._named, f"`reasons` names {name!r:.60}, which is not an input")
        return frozenset(map(self._named.__getitem__, names))

    def _size(self, reason: Reason) -> tuple[int, int]:
        return len({self._variables[variable].input for variable in reason}), len(reason)

    def _without(self, reasons: Iterable[Reason]) -> Finder:
        finder = Finder(self._subject, self._rules, by_head=True)
        for reason in reasons:
            finder.exclude(reason)
        return finder

    def _each_is_minimal(self) -> None:
        for reason in self._found[self._checked :]:
            names = self._subject.names(reason)
            require(self._rules.breaking_with(reason) is None, f"{names} does not suffice")
            require(self._rules.spare(reason) is None, f"{names} has one to spare")
            self._checked += 1

    def _no_more(self) -> None:
        self._none_left_out(self._without(self._found).find())

    def _in_order(self) -> None:
        sizes = list(map(self._size, self._found))
        require(sizes == sorted(sizes), "a larger one stands before a smaller one")
        inputs, heads = sizes[-1]
        if self._stated.complete or not inputs:
            return
        smaller = self._found[: sizes.index(sizes[-1])]
        finder = self._without(smaller)
        if len(self._subject.variables) > len(self._subject.entries):
            fewer = self._without(smaller)
            fewer.limit_inputs(inputs - 1)
            self._none_left_out(fewer.find())
            finder.limit_inputs(inputs)
        self._none_left_out(finder.find_within(heads - 1))

    def _none_left_out(self, found: set[int] | None) -> None:
        if found is not None:
            raise Refuted(f"{self._subject.names(self._rules.shrunk(found))} is left out")

    def _in_every(self) -> None:
        """A variable is in every reason just if its change alone can break the claim."""
        subject, stated = self._subject, self._set_of(self._stated.in_every or ())
        needed = self._rules.needed_at(subject.labels, subject.variables)
        require(needed == stated, f"they share {subject.names(needed)}")

    def _in_none(self) -> None:
        subject, stated = self._subject, self._set_of(self._stated.in_none or ())

        def lacks_them(reason: Collection[int]) -> None:
            require(stated.isdisjoint(reason), f"{subject.names(reason)} is a reason")

        for reason in self._found:
            lacks_them(reason)
        if self._stated.complete or stated.isdisjoint(subject.circuit.support([subject.breaks])):
            return
        finder = self._without(self._found)
        while (found := finder.find()) is not None:
            lacks_them(found := self._rules.shrunk(found))
            finder.exclude(found)
