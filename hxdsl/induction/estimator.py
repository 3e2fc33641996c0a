"""The rule learner as a scikit-learn classifier."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from hxdsl.errors import HxError
from hxdsl.induction.english import describe_rules
from hxdsl.induction.justification import Step, justify
from hxdsl.induction.learner import learn
from hxdsl.induction.settings import Method, Settings
from hxdsl.reading.table import Column, Table, from_frame
from hxdsl.reading.table_cells import cell_text


class FoldClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Default rules with exceptions, from numbers, text and missing values as they are.

    The parameters are those of `hxc learn`. `categorical` names, or gives the positions of,
    columns whose numbers are only names. After `fit`, `rules_` holds the rules and
    `description_` their text, with each rule's coverage and precision.
    """

    def __init__(
        self,
        method: Method = "auto",
        positive: object = None,
        ratio: float | None = None,
        tail: float | None = None,
        categorical: Sequence[str | int] | None = (),
    ) -> None:
        self.method = method
        self.positive = positive
        self.ratio = ratio
        self.tail = tail
        self.categorical = categorical

    def fit(self, X: Any, y: Any) -> Self:
        frame = self._frame(X, reset=True)
        name = cell_text(getattr(y, "name", None)) or "label"
        while name in frame:
            name += "_"
        target = self._target(name, y)
        check_consistent_length(frame, target.codes)
        headers = self._categorical(frame.columns.tolist())
        positive = None if self.positive is None else cell_text(self.positive)
        with _as_value_error():
            features = from_frame(frame, "X", dict.fromkeys(headers, False)).columns
            table = Table("X", (*features, target))
            settings = Settings(name, positive, (), self.method, self.ratio, self.tail)
            self.rules_ = learn(table, settings)
        self._numeric = {column.name: column.numeric for column in features}
        self.description_ = "\n".join(describe_rules(self.rules_, table))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        table = self._table(X)
        positions = {cell_text(label): position for position, label in enumerate(self.classes_)}
        said = [positions[label] for label in (*self.rules_.labels, self.rules_.fallback)]
        return self.classes_[said][self.rules_.deciding_rules(table, np.arange(len(table)))]

    def justify(self, X: Any) -> list[Step]:
        """For each row, a tree that prints in plain English why it gets its label."""
        table = self._table(X)
        return [justify(self.rules_, table.row(index)) for index in range(len(table))]

    def _categorical(self, names: list[str]) -> list[str]:
        given = np.array(() if self.categorical is None else self.categorical, object).ravel()
        for each in given:
            is_position = isinstance(each, Integral) and not isinstance(each, bool)
            if not (isinstance(each, str) or (is_position and -len(names) <= each < len(names))):
                raise ValueError(
                    f"categorical: {each!r} is neither a column's name "
                    f"nor a position below {len(names)}"
                )
        return [each if isinstance(each, str) else names[each] for each in given]

    def _target(self, name: str, y: Any) -> Column:
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        if pd.isna(y).any():
            raise ValueError("y has missing values")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        texts, ranks = np.unique([cell_text(label) for label in self.classes_], return_inverse=True)
        if len(texts) < len(self.classes_):
            raise ValueError(
                "y has labels that differ only in white space or in how accents are coded"
            )
        return Column(
            name, False, np.empty(0), tuple(texts.tolist()), ranks[codes].astype(np.int32)
        )

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        framed = isinstance(X, pd.DataFrame)
        X = validate_data(
            self, X, reset=reset, skip_check_array=framed, dtype=None, ensure_all_finite=False
        )
        numbered = [f"x{position}" for position in range(self.n_features_in_)]
        names = [cell_text(name) for name in getattr(self, "feature_names_in_", numbered)]
        return pd.DataFrame(X).set_axis(names, axis="columns")

    def _table(self, X: Any) -> Table:
        check_is_fitted(self, "rules_")
        with _as_value_error():
            table = from_frame(self._frame(X, reset=False), "X", self._numeric)
        return self.rules_.respelled(table)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


@contextmanager
def _as_value_error() -> Iterator[None]:
    try:
        yield
    except HxError as error:
        raise ValueError(str(error)) from None
