"""Imports of skl2onnx's exports, compared with the estimator itself."""

import numpy as np
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from hxdsl.bundle.signature import Head, Reader
from hxdsl.errors import HxError
from hxdsl.network.layers import Network
from hxdsl.network.onnx.importer import import_onnx
from tests.network.models import points, reader, vector

skl2onnx = pytest.importorskip("skl2onnx")
pytestmark = pytest.mark.filterwarnings("ignore")
SPACE = vector(5, -20.0, 50.0)
X = points(SPACE, 200)


def mlp(**settings):
    return MLPClassifier((6, 5), max_iter=30, learning_rate_init=0.03, random_state=0, **settings)


def columns():
    parts = [("a", StandardScaler(), [3, 0]), ("b", MinMaxScaler(), [1])]
    return ColumnTransformer(parts, remainder="passthrough")


BOUNDABLE = {
    "mlp": mlp,
    "scaled mlp": lambda: make_pipeline(SimpleImputer(), StandardScaler(), mlp()),
    "pca": lambda: make_pipeline(RobustScaler(), PCA(3), LogisticRegression()),
    "columns": lambda: make_pipeline(columns(), mlp()),
    "logistic": LogisticRegression,
    "linear svc": LinearSVC,
    "ridge": RidgeClassifier,
    "sgd": lambda: make_pipeline(StandardScaler(), SGDClassifier(random_state=0)),
}
OPAQUE = {
    "tanh": lambda: mlp(activation="tanh"),
    "tree": lambda: DecisionTreeClassifier(max_depth=4),
    "forest": lambda: RandomForestClassifier(5, random_state=0),
    "boosting": lambda: GradientBoostingClassifier(n_estimators=5),
    "svc": SVC,
    "bayes": GaussianNB,
    "neighbours": KNeighborsClassifier,
}


def exported(build, classes, path, x=X, **options):
    noisy = X[:, : len(classes)] + np.random.default_rng(0).normal(0, 9, (len(X), len(classes)))
    estimator = build().fit(x, np.array(classes)[noisy.argmax(axis=1)])
    path.write_bytes(skl2onnx.to_onnx(estimator, x[:1], **options).SerializeToString())
    return estimator


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", [*BOUNDABLE, *OPAQUE])
def test_labels_equal_the_estimators(name, classes, tmp_path):
    estimator = exported((BOUNDABLE | OPAQUE)[name], range(classes), tmp_path / "m.onnx")
    network = import_onnx(tmp_path / "m.onnx", reader(SPACE, classes))
    assert isinstance(network, Network) == (name in BOUNDABLE)
    assert (network.logits(X).argmax(axis=1) == estimator.predict(X)).all()


@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize("name", ["mlp", "logistic", "forest", "boosting", "neighbours"])
def test_a_threshold_cuts_the_probability_of_the_specs_second_label(name, zipmap, tmp_path):
    build, path = (BOUNDABLE | OPAQUE)[name], tmp_path / "m.onnx"
    estimator = exported(build, ["ill", "well"], path, options={"zipmap": zipmap})
    named = Reader("net", SPACE, (Head(None, ("well", "ill")),))  # not in scikit-learn's order
    network = import_onnx(path, named, threshold=0.27)
    expected = estimator.predict_proba(X)[:, 0] > 0.27
    assert (network.logits(X).argmax(axis=1) == expected).all()


@pytest.mark.parametrize("labels", [("Well", "Ill"), ("well", "sick")])
def test_labels_that_are_nearly_the_classes_in_another_order_are_refused(labels, tmp_path):
    exported(LogisticRegression, ["ill", "well"], path := tmp_path / "m.onnx")
    with pytest.raises(HxError, match="in another place than `labels`"):
        import_onnx(path, Reader("net", SPACE, (Head(None, labels),)))
    assert import_onnx(path, Reader("net", SPACE, (Head(None, labels[::-1]),))).outputs == 2


def test_a_data_frame_of_doubles_gives_an_input_for_each_column(tmp_path):
    import pandas as pd

    frame = pd.DataFrame(X.astype(float), columns=list("abcde"))
    estimator = exported(BOUNDABLE["columns"], range(3), tmp_path / "m.onnx", frame)
    network = import_onnx(tmp_path / "m.onnx", reader(SPACE, 3))
    assert isinstance(network, Network)
    assert (network.logits(X).argmax(axis=1) == estimator.predict(frame)).all()
