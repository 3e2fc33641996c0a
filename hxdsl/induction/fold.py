"""The FOLD family: cover the positives rule by rule, and learn each rule's exceptions likewise.

FOLD-R++ (Wang and Gupta, arXiv 2110.07843), FOLD-RM (arXiv 2202.06913) and FOLD-SE
(arXiv 2208.07912) differ only in their `Recipe`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from hxdsl.arrays import Ints, Ints32
from hxdsl.errors import HxError
from hxdsl.induction.literal_search import Choice, Criterion, LiteralSearch
from hxdsl.induction.rules import Rule, Test, without
from hxdsl.reading.table import Table

Used = tuple[tuple[int, int], ...]

MOST_DEPTH = 100  # a ratio of 0.5 halves the rows at each level; one near 1 hardly shrinks them
SPARSE_ROWS = 2_000  # among more, hardly any new row falls between two neighbours


@dataclass(frozen=True, slots=True)
class Recipe:
    criterion: Criterion
    ratio: float
    tail: float  # the least positives that a rule covers
    # Ours, for many classes: pass over a label that yields no rule, where FOLD-RM stops, and
    # drop all the rows that a rule decides, where FOLD-RM keeps those that it gets wrong.
    persistent: bool = False
    centred: bool = False  # ours: a threshold lies between two rows' values, not on the lower


@dataclass(frozen=True, slots=True)
class Fold:
    table: Table
    search: LiteralSearch
    recipe: Recipe
    depth: int = 0  # of exceptions within exceptions

    def rules(self, positives: Ints, negatives: Ints, used: Used = ()) -> Iterator[Rule]:
        while len(positives) >= max(1, self.recipe.tail):
            rule, covered = self._grow(positives, negatives, used)
            if rule is None:
                return
            yield rule
            positives = without(positives, covered)

    def ordered_rules(self, rows: Ints, classes: Ints32) -> Iterator[tuple[Rule, int]]:
        """A decision list: each rule is for the commonest class among the rows that are left."""
        persistent, exhausted = self.recipe.persistent, list[int]()
        while len(rows):
            present = classes.take(rows)
            counts = np.bincount(present, minlength=max(exhausted, default=0) + 1)
            counts[exhausted] = 0
            target = int(counts.argmax())
            if persistent and counts[target] in (0, len(rows)):
                return
            wanted = present == target
            negatives = rows.compress(~wanted)
            rule, covered = self._grow(rows.compress(wanted), negatives, ())
            if rule is not None:
                yield rule, target
                rows = without(rows, covered)
                if persistent:
                    rows = without(rows, rule.covered(self.table, negatives))
            elif persistent:
                exhausted.append(target)
            else:
                return

    def _grow(self, positives: Ints, negatives: Ints, used: Used) -> tuple[Rule | None, Ints]:
        """A rule and the positives that it covers. None if it would cover too few."""
        recipe, least = self.recipe, max(1, self.recipe.tail)
        tests: list[Test] = []
        exceptions: tuple[Rule, ...] = ()
        while choice := self.search.best(positives, negatives, used, recipe.criterion):
            is_centred = recipe.centred and len(positives) + len(negatives) <= SPARSE_ROWS
            tests.append(self._centred(choice, positives, negatives) if is_centred else choice.test)
            used = (*used, choice.place)
            positives = positives.compress(choice.test.holds(self.table, positives))
            negatives = negatives.compress(choice.test.holds(self.table, negatives))
            if len(positives) < least:
                return None, positives
            if len(negatives) <= recipe.ratio * len(positives):
                exceptions = tuple(self._deeper().rules(negatives, positives, used))
                positives = Rule((), exceptions).covered(self.table, positives)
                break
        if not tests or len(positives) < least:
            return None, positives
        return Rule(tuple(tests), exceptions), positives

    def _deeper(self) -> "Fold":
        if self.depth > MOST_DEPTH:
            raise HxError(
                f"{self.table.name}: exceptions nest more than {MOST_DEPTH} deep; lower the ratio"
            )
        return Fold(self.table, self.search, self.recipe, self.depth + 1)

    def _centred(self, choice: Choice, positives: Ints, negatives: Ints) -> Test:
        """The same split of these rows, with its threshold halfway to the next one's value."""
        test, column = choice.test, self.table.column(choice.test.column)
        if isinstance(test.value, str):
            return test
        codes = column.codes.take(np.concatenate((positives, negatives)))
        following = codes.min(where=codes > choice.place[1], initial=len(column.numbers))
        if following == len(column.numbers):
            return test
        return replace(test, value=halfway(test.value, float(column.numbers[following])))


def halfway(low: float, high: float) -> float:
    """At least `low` and below `high`, with no more decimals than they have."""
    ends = [Decimal(repr(end).removesuffix(".0")) for end in (low, high)]
    exact = Context(prec=700, rounding=ROUND_FLOOR)  # enough digits for any two floats
    last_place = exact.add(*ends)
    middle = float(exact.quantize(exact.divide(last_place, 2), last_place)) + 0.0
    return middle if middle < high else low
