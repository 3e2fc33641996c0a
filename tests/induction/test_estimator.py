import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from hxdsl.induction.estimator import FoldClassifier
from hxdsl.induction.learner import learn
from hxdsl.induction.settings import Settings
from tests.induction.tables import messy_frame, messy_table


@parametrize_with_checks([FoldClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_data_frame_gives_the_learners_rules():
    frame = messy_frame(0, classes=3)
    model = FoldClassifier().fit(frame.drop(columns="y"), frame["y"])
    assert model.rules_ == learn(messy_table(0, classes=3), Settings("y"))


def test_missing_values_unseen_categories_and_other_spellings():
    frame = pd.DataFrame({"zone": [1, 2, 3] * 10, "age": pd.array([30, None] * 15, "Int64")})
    labels = (frame["zone"] == 2) & frame["age"].isna()
    model = FoldClassifier(positive=True, categorical=["zone"]).fit(frame, labels)
    new = pd.DataFrame({"zone": ["2.0", "9", "2"], "age": [None, None, 29.5]})
    assert model.predict(new).tolist() == [True, False, False]
    assert "zone is not 2 (it is 9)" in str(model.justify(new)[1])
    with pytest.raises(ValueError, match="no row has `7`"):
        FoldClassifier(positive=7).fit(frame, labels)


@pytest.mark.parametrize("categorical", ["zone", ["zone"], [0], [-2], np.array([0])])
def test_ways_to_name_a_categorical_column(categorical):
    frame = pd.DataFrame({"zone": [1, 2, 3] * 10, "age": 30})
    model = FoldClassifier(positive=True, categorical=categorical).fit(frame, frame["zone"] == 2)
    assert "if zone is 2" in model.description_


@pytest.mark.parametrize("categorical", [[2], [True, False], [0.5]])
def test_a_wrong_categorical_column_is_named(categorical):
    with pytest.raises(ValueError, match=f"categorical: {categorical[0]} is neither"):
        FoldClassifier(categorical=categorical).fit([[1, 2], [3, 4]], [0, 1])


def test_exceptions_that_nest_without_end_are_refused():
    x = np.arange(3000)[:, None]
    with pytest.raises(ValueError, match="nest more than 100 deep; lower the ratio"):
        FoldClassifier("fold_rpp", ratio=1).fit(x, x[:, 0] % 2)
    model = FoldClassifier("fold_rpp", ratio=1).fit(x[:100], x[:100, 0] % 2)
    assert model.score(x[:100], x[:100, 0] % 2) == 1
