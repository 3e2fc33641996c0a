"""A table split into what rules may read and what they should say."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hxdsl.arrays import Ints, Ints32
from hxdsl.errors import HxError
from hxdsl.induction.fold import Fold, Recipe
from hxdsl.induction.literal_search import LiteralSearch
from hxdsl.induction.rules import Learned, Rule, without
from hxdsl.induction.settings import Settings
from hxdsl.induction.simplify import simplified
from hxdsl.reading.table import Column, Table
from hxdsl.reading.table_cells import find_symbol

MANY_LABELS = 100


@dataclass(frozen=True, eq=False)
class Problem:
    features: Table
    target: Column  # categorical, so a code is a position in its symbols
    positive: str | None

    @classmethod
    def of(cls, table: Table, settings: Settings) -> "Problem":
        target = labelled(table, settings.target)
        features = table.without([target.name, *settings.ignore])
        if not features.columns:
            raise HxError(f"{table.name}: has no column to learn from besides `{target.name}`")
        if len(target.symbols) == 1:
            raise HxError(
                f"{table.name}: `{target.name}` has one class only, `{target.symbols[0]}`; "
                "rules need rows of at least two"
            )
        if settings.positive is None:
            if len(target.symbols) > max(MANY_LABELS, len(table) / 2):
                raise HxError(
                    f"{table.name}: `{target.name}` has {len(target.symbols):,} different values "
                    f"in {len(table):,} rows; the target must hold classes, so group its values"
                )
            return cls(features, target, None)
        positive = find_symbol(settings.positive, target.symbols)
        if positive is None:
            raise HxError(
                f"{table.name}: no row has `{settings.positive}` in column `{target.name}`; "
                f"its labels include {', '.join(target.symbols[:20])}"
            )
        return cls(features, target, positive)

    def __len__(self) -> int:
        return len(self.target.codes)

    @cached_property
    def search(self) -> LiteralSearch:
        return LiteralSearch(self.features.columns)

    @cached_property
    def classes(self) -> Ints32:
        """The target's codes. Given a positive, the other labels all count as the commonest."""
        codes = self.target.codes
        if self.positive is None:
            return codes
        positive = self.target.symbols.index(self.positive)
        counts = np.bincount(codes, minlength=len(self.target.symbols))
        counts[positive] = -1
        return np.where(codes == positive, codes, np.int32(counts.argmax()))

    @property
    def binary(self) -> bool:
        return self.positive is not None or len(self.target.symbols) == 2

    def reading(self, columns: Sequence[Column]) -> "Problem":
        return Problem(Table(self.features.name, tuple(columns)), self.target, self.positive)

    def fit(self, rows: Ints, recipe: Recipe) -> Learned:
        fold = Fold(self.features, self.search, recipe)
        if not self.binary:
            pairs = list(fold.ordered_rules(rows, self.classes))
            rules, codes = [rule for rule, _ in pairs], [code for _, code in pairs]
            left = Rule((), tuple(rules)).covered(self.features, rows)
            return self._learned(rules, codes, self._commonest(left if len(left) else rows))
        symbols = self.target.symbols
        code = self._commonest(rows) if self.positive is None else symbols.index(self.positive)
        positives = rows.compress(self.classes.take(rows) == code)
        rules = list(fold.rules(positives, without(rows, positives)))
        others = self.classes[self.classes != code]
        other = int(others[0]) if len(others) else int(code == 0)
        return self._learned(rules, [code] * len(rules), other)

    def errors(self, learned: Learned, rows: Ints) -> int:
        code = {label: position for position, label in enumerate(self.target.symbols)}
        said = np.array([code[label] for label in (*learned.labels, learned.fallback)])
        deciding = learned.deciding_rules(self.features, rows)
        return int((said[deciding] != self.classes.take(rows)).sum())

    def _commonest(self, rows: Ints) -> int:
        return int(np.bincount(self.classes.take(rows)).argmax())

    def _learned(self, rules: Sequence[Rule], codes: Sequence[int], fallback: int) -> Learned:
        symbols = self.target.symbols
        labels = tuple(symbols[code] for code in codes)
        shortened = tuple(map(simplified, rules))
        return Learned(self.target.name, self.positive, shortened, labels, symbols[fallback])


def labelled(table: Table, target: str) -> Column:
    """The target column, which must have a label in every row."""
    column = table.column(target).as_symbols()
    if column.symbols[0] == "" and len(empty := np.flatnonzero(column.codes == 0)):
        raise HxError(
            f"{table.name}: the target `{column.name}` is missing in {len(empty)} of {len(table)} "
            f"rows, first in row {empty[0] + 1} below the header; fill them in or remove them"
        )
    return column
