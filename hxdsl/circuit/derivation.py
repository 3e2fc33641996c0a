"""Why a fact holds under one labeling, or does not: a tree of rules down to the inputs."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from heapq import heappop, heappush
from itertools import count
from typing import Literal, TypeAlias

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.circuit.circuit import FALSE
from hxdsl.circuit.program import GroundProgram, fact_text
from hxdsl.circuit.trace import Role, RuleText, Trace
from hxdsl.values import Row

_Topic: TypeAlias = tuple[int, int | None]  # a fact, and the one rule to speak of, if any

_WIDEST = 24  # premises shown under one fact


@dataclass(slots=True, eq=False)
class Derivation:
    """Under a fact that holds stand the premises of one rule; a negated one does not hold.

    Under a fact that does not hold stands a failing premise of each way to derive it. If those
    come from several rules, the fact stands once for each, with that rule's premises.
    """

    text: str  # `reach(1, 2, 3)`, or `count = 2` for an aggregate
    holds: bool
    kind: Literal["input", "rule", "aggregate", "impossible"]
    rule: RuleText | None = None  # None for an input, and for a fact that can never hold
    premises: list["Derivation"] = field(default_factory=list, repr=False)
    omitted: int = 0  # premises left out to keep the tree small
    repeated: bool = False  # its premises are shown at another place in the tree
    variable: int | None = None  # of an input

    def walk(self) -> Iterator[tuple[int, "Derivation"]]:
        """Each node with its depth, parents first. Trees can be too deep for recursion."""
        pending = [(0, self)]
        while pending:
            yield (entry := pending.pop())
            pending += [(entry[0] + 1, premise) for premise in reversed(entry[1].premises)]


def derive(
    program: GroundProgram,
    truth: Bools,
    relation: str,
    row: Row,
    nodes: int = 400,
    doubts: Ints | None = None,
) -> Derivation:
    """`truth` holds the value of every wire. The tree is cut, level by level, at `nodes`.

    Where there is a choice of premises, it takes those with the least `doubts`, given by fact.
    """
    found, trace = program.relations[relation], program.trace
    if row not in found.facts:
        return Derivation(fact_text(relation, row, found.types), False, "impossible")
    if trace is None:
        return Derivation(
            fact_text(relation, row, found.types), bool(truth[found.facts[row]]), "rule"
        )
    reasons = _Reasons(program, trace, truth, doubts)
    goal = int(trace.numbers[relation][list(found.facts).index(row)])
    root = reasons.node(goal)
    pending: deque[tuple[_Topic, Derivation]] = deque([((goal, None), root)])
    expanded = set()
    while pending:
        topic, node = pending.popleft()
        node.rule, topics = reasons.behind(topic)
        node.repeated = topic in expanded and bool(topics)
        expanded.add(topic)
        if not node.repeated:
            shown = topics[: _WIDEST if nodes > 0 else 0]
            node.premises = [reasons.node(fact) for fact, _ in shown]
            node.omitted = len(topics) - len(shown)
            pending += zip(shown, node.premises, strict=True)
            nodes -= len(shown)
    return root


class _Reasons:
    def __init__(
        self, program: GroundProgram, trace: Trace, truth: Bools, doubts: Ints | None
    ) -> None:
        self._program, self._trace = program, trace
        self._doubts = (np.zeros_like(trace.wires) if doubts is None else doubts).data
        self._holds = truth[trace.wires].tobytes()
        self._roles = trace.roles.astype(np.uint8).tobytes()
        self._results = np.flatnonzero(trace.roles == Role.RESULT)
        self._proofs: dict[int, tuple[int, list[int]]] = {}
        self._relations = list(trace.numbers)
        self._places = np.zeros((len(trace.wires), 2), np.int32) - 1  # relation, then row
        for position, numbers in enumerate(trace.numbers.values()):
            self._places[numbers, 0], self._places[numbers, 1] = position, np.arange(len(numbers))
        self._rows = cache(lambda name: list(program.relations[name].facts))
        self._bodies = cache(trace.bodies)
        self.behind = cache(self._behind)

    def node(self, fact: int) -> Derivation:
        holds, role = bool(self._holds[fact]), self._roles[fact]
        if role == Role.RESULT:
            caption = self._trace.captions[int(np.searchsorted(self._results, fact))]
            return Derivation(caption, holds, "aggregate")
        relation, position = self._places[fact].tolist()
        name = self._relations[relation]
        types = self._program.relations[name].types
        text = self._trace.texts.get(fact) or fact_text(name, self._rows(name)[position], types)
        if role != Role.INPUT:
            return Derivation(text, holds, "rule")
        leaf = self._trace.wires[fact] // 2
        variable = self._program.circuit.variable_of(int(leaf))
        return Derivation(text, holds, "input", variable=variable)

    def _is_shown(self, fact: int) -> bool:
        return self._roles[fact] == Role.RESULT or bool(self._places[fact, 0] >= 0)

    def _behind(self, topic: _Topic) -> tuple[RuleText | None, list[_Topic]]:
        """The rule of a fact and the facts to show under it, with helpers opened up."""
        fact, only = topic
        if only is None and len(topics := self._topics(fact)) > 1:
            rules = [self._trace.rules[rule] for _, rule in topics if rule is not None]
            return replace(rules[0], text=f"each of its {len(rules)} rules fails"), topics
        rule, direct = self._direct(fact, only)
        shown: list[_Topic] = []
        seen, pending = set(), direct[::-1]
        while pending:
            premise = pending.pop()
            if premise in seen or self._trace.wires[premise] == FALSE:
                continue
            seen.add(premise)
            if self._is_shown(premise):
                shown += self._topics(premise)
            elif self._roles[premise] != Role.DEMAND or not self._holds[premise]:
                pending += self._direct(premise)[1][::-1]
        return None if rule is None else self._trace.rules[rule], shown

    def _topics(self, fact: int) -> list[_Topic]:
        """A fact that does not hold is spoken of once for each rule that could give it."""
        rules = set() if self._holds[fact] else {rule for rule, _ in self._bodies(fact)}
        ordered = sorted(rules, key=lambda rule: self._trace.rules[rule].line)
        return [(fact, rule) for rule in ordered] or [(fact, None)]

    def _direct(self, fact: int, only: int | None = None) -> tuple[int | None, list[int]]:
        role, holds = self._roles[fact], self._holds[fact]
        bodies = [body for body in self._bodies(fact) if only in (None, body[0])]
        if not bodies:
            return None, []
        rule, premises = bodies[0]
        if role == Role.GROUP:
            rows = [premise // 2 for _, premises in bodies for premise in premises]
            return rule, [row for row in rows if self._holds[row]] or rows
        if role == Role.RESULT:
            group = [premise // 2 for premise in premises[:1]]
            return rule, [p // 2 for p in premises[-1:]] if holds else self._instead(fact) or group
        if holds:
            rule, premises = self._proof(fact) or (rule, [])
            return rule, [premise // 2 for premise in premises]
        failing = ([p // 2 for p in premises if not self._is_true(p)] for _, premises in bodies)
        # The lowest number lies in the earliest stratum, nearest to the inputs.
        return rule, [min(sorted(each), key=self._doubts.__getitem__) for each in failing if each]

    def _is_true(self, premise: int) -> bool:
        return self._holds[premise // 2] != premise & 1

    def _instead(self, result: int) -> list[int]:
        """The results of the same aggregate and group that do hold. They follow their group."""
        first = last = result
        while first > 0 and self._roles[first - 1] == Role.RESULT:
            first -= 1
        while last < len(self._roles) and self._roles[last] == Role.RESULT:
            last += 1
        return [fact for fact in range(first, last) if self._holds[fact]]

    def _proof(self, goal: int) -> tuple[int, list[int]] | None:
        """A ground rule that holds, chosen so that no fact comes to rest on itself."""
        ready: list[tuple[int, int, int, tuple[int, list[int]]]] = []
        waiting, turns = defaultdict(list), count()

        def offer(fact: int, body: tuple[int, list[int]]) -> None:
            doubt = max((self._doubts[premise // 2] for premise in body[1]), default=0)
            heappush(ready, (doubt, next(turns), fact, body))

        pending, seen = [goal], {goal}
        while pending and goal not in self._proofs:
            fact = pending.pop()
            for body in self._bodies(fact):
                if all(map(self._is_true, body[1])):
                    unproved = {p // 2 for p in body[1] if self._needs_proof(p)}
                    for premise in unproved:
                        waiting[premise].append((fact, body, unproved))
                    if not unproved:
                        offer(fact, body)
                    pending += unproved - seen
                    seen |= unproved
        while ready:
            *_, fact, body = heappop(ready)
            if self._proofs.setdefault(fact, body) is body:
                for entry in waiting[fact]:
                    entry[2].discard(fact)
                    if not entry[2]:
                        offer(*entry[:2])
        return self._proofs.get(goal)

    def _needs_proof(self, premise: int) -> bool:
        derived = self._roles[premise // 2] not in (Role.INPUT, Role.RESULT)
        return derived and not premise & 1 and premise // 2 not in self._proofs
