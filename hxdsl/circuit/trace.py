"""The ground rules behind a circuit, as flat arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from hxdsl.arrays import Ints32


class Role(IntEnum):
    HELPER = 0  # a part of a rule, which a reader need not see
    NAMED = 1
    INPUT = 2
    RESULT = 3  # of an aggregate; its premises are its GROUP, then the row that wins, if any
    GROUP = 4  # has one ground rule for each row that an aggregate reads
    DEMAND = 5


@dataclass(frozen=True, slots=True)
class RuleText:
    file: str  # its name alone, as a bundle is shared
    line: int
    text: str


@dataclass(frozen=True, eq=False)
class Trace:
    """Facts are numbered. A premise is twice a fact's number, plus one if it is negated."""

    rules: Sequence[RuleText]
    numbers: Mapping[str, Ints32]  # of each relation's facts, in the order of its rows
    captions: Sequence[str]  # of the RESULT facts, in order: "count = 2"
    texts: Mapping[int, str]  # of the facts in which a number stands for an interval
    wires: Ints32
    roles: Ints32
    body_starts: Ints32  # fact f has the ground rules body_starts[f] : body_starts[f + 1]
    body_rules: Ints32
    premise_starts: Ints32  # ground rule b has premises[premise_starts[b] : premise_starts[b + 1]]
    premises: Ints32

    def bodies(self, fact: int) -> list[tuple[int, list[int]]]:
        """The rule and the premises of each ground rule that derives the fact."""
        first, last = self.body_starts[fact : fact + 2].tolist()
        ends = self.premise_starts[first : last + 1].tolist()
        premises = self.premises[ends[0] : ends[-1]].tolist()
        rules = self.body_rules[first:last].tolist()
        return [
            (rule, premises[ends[n] - ends[0] : ends[n + 1] - ends[0]])
            for n, rule in enumerate(rules)
        ]
