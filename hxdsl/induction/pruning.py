"""Drops the tests, exceptions and rules that put too few training rows right.

Sets of rows are the bits of Python integers.
"""

from dataclasses import replace
from functools import cache, reduce
from itertools import accumulate
from operator import and_, or_

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.induction.problem import Problem
from hxdsl.induction.rules import Learned, Rule, Test
from hxdsl.induction.simplify import simplified


def pruned(learned: Learned, problem: Problem, rows: Ints, price: float) -> Learned:
    """Keep what puts more than `price` rows right for each of its tests. Works from the end."""
    pruner = _Pruner(problem, rows, price)
    covers = map(pruner.covered, learned.rules)
    decided = list(accumulate(covers, or_, initial=0))  # by the rules before each
    right = pruner.labelled(learned.fallback)  # by the rules after the present one
    kept: list[tuple[Rule, str]] = []
    for position in reversed(range(len(learned.rules))):
        label, reached = learned.labels[position], ~decided[position]
        own = pruner.labelled(label)
        gains, losses = reached & own & ~right, reached & right & ~own
        if rule := pruner.prune(learned.rules[position], gains, losses):
            kept.append((simplified(rule), label))
            covered = pruner.covered(rule)
            right = (covered & own) | (right & ~covered)
    kept.reverse()
    return replace(learned, rules=tuple(r for r, _ in kept), labels=tuple(c for _, c in kept))


class _Pruner:
    def __init__(self, problem: Problem, rows: Ints, price: float) -> None:
        classes, symbols = problem.classes.take(rows), problem.target.symbols
        self._price = price
        self._passing = cache(lambda test: _bits(test.holds(problem.features, rows)))
        self.labelled = cache(lambda label: _bits(classes == symbols.index(label)))

    def covered(self, rule: Rule) -> int:
        return self._body(rule.tests) & ~self._any(rule.exceptions)

    def prune(self, rule: Rule, gains: int, losses: int) -> Rule | None:
        """Covering a row of `gains` puts it right, and covering one of `losses` puts it wrong."""
        body = self._body(rule.tests)
        earlier = list(accumulate(map(self.covered, rule.exceptions), or_, initial=0))
        exceptions: tuple[Rule, ...] = ()
        excepted = 0
        for position in reversed(range(len(rule.exceptions))):
            at_stake = body & ~(earlier[position] | excepted)
            if kept := self.prune(rule.exceptions[position], at_stake & losses, at_stake & gains):
                exceptions = (kept, *exceptions)
                excepted |= self.covered(kept)

        def worth(tests: tuple[Test, ...]) -> float:
            covered = self._body(tests) & ~excepted
            balance = (covered & gains).bit_count() - (covered & losses).bit_count()
            return balance - self._price * len(tests)

        tests = rule.tests
        for test in rule.tests:
            others = tuple(other for other in tests if other != test)
            if others and worth(others) >= worth(tests):
                tests = others
        excepting = sum(len(clause.tests) for other in exceptions for clause in other.clauses())
        return Rule(tests, exceptions) if worth(tests) > self._price * excepting else None

    def _body(self, tests: tuple[Test, ...]) -> int:
        return reduce(and_, map(self._passing, tests))

    def _any(self, rules: tuple[Rule, ...]) -> int:
        return reduce(or_, map(self.covered, rules), 0)


def _bits(mask: Bools) -> int:
    return int.from_bytes(np.packbits(mask).tobytes())
