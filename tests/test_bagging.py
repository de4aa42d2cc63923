import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_classification, make_regression
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeRegressor

from boskage import (
    AdaBoostClassifier,
    BaggingClassifier,
    BaggingRegressor,
    DecisionTreeClassifier,
    RandomForestRegressor,
)

X, y = make_regression(n_samples=100, n_features=4, n_informative=2, random_state=0, shuffle=False)


class Mean:
    def fit(self, X, y):
        self.mean = np.mean(y)

    def predict(self, X):
        return [self.mean] * len(X)


@pytest.mark.parametrize(
    "estimator", [LinearRegression(), LinearRegression, "sklearn.linear_model.LinearRegression"]
)
def test_bagged_lines_pass_through_the_origin(estimator):
    assert abs(BaggingRegressor(estimator, 10, random_state=0).fit(X, y).predict([[0] * 4])) < 1e-9


@pytest.mark.parametrize("name", ["sklearn.Nothing", "nowhere.Thing", "print('x')", "os.getcwd", 3])
def test_unknown_estimators(name):
    with pytest.raises(ValueError, match="estimator"):
        BaggingRegressor(name).fit(X, y)


@pytest.mark.parametrize("estimator", [None, Mean(), KNeighborsRegressor(), ExtraTreeRegressor()])
@pytest.mark.parametrize("repeats", [False, True])
def test_predictions_are_the_mean_of_the_members(estimator, repeats):
    state = np.random.get_state()[1:3]  # noqa: NPY002
    bag = BaggingRegressor(
        estimator, 25, max_features=3, bootstrap_features=repeats, oob_score=True
    )
    bag.fit(X, y)
    each = [
        m.predict(X[:, f]) for m, f in zip(bag.estimators_, bag.estimators_features_, strict=True)
    ]
    np.testing.assert_allclose(bag.predict(X), np.mean(each, axis=0))
    out = np.array([~np.isin(np.arange(100), rows) for rows in bag.estimators_samples_])
    seen = out.any(axis=0)
    np.testing.assert_allclose(
        bag.oob_prediction_[seen], (out * each).sum(0)[seen] / out.sum(0)[seen]
    )
    np.testing.assert_equal(np.random.get_state()[1:3], state)  # noqa: NPY002


def test_bagged_trees_are_the_forest():
    bag, forest = (
        kind(n_estimators=5, random_state=0) for kind in (BaggingRegressor, RandomForestRegressor)
    )
    np.testing.assert_array_equal(bag.fit(X, y).predict(X + 1), forest.fit(X, y).predict(X + 1))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_pipeline_selects_columns_by_name(frame):
    table = frame({"colour": ["red", "blue"] * 50, "size": X[:, 0], "other": X[:, 1]})
    target = 3 * X[:, 0] + np.tile([0, 5], 50)
    encoder = OneHotEncoder(sparse_output=False)
    columns = make_column_transformer((encoder, ["colour"]), ("passthrough", ["size"]))
    bag = BaggingRegressor(
        make_pipeline(columns, LinearRegression()), oob_score=True, random_state=0
    )
    bag.fit(table, target)
    np.testing.assert_allclose(bag.predict(table[["other", "size", "colour"]]), target)
    assert bag.oob_score_ == pytest.approx(1)


@pytest.mark.parametrize("kind", [LogisticRegression, DecisionTreeClassifier])
def test_inner_class_weights_see_the_labels(kind):
    bag = BaggingClassifier(kind(class_weight={"a": 1, "b": 5}), bootstrap=False)
    bag.fit(np.zeros((100, 1)), ["a", "b"] * 50)
    assert bag.predict_proba([[0]])[0] == pytest.approx([1 / 6, 5 / 6], abs=1e-3)


def test_bags_of_one_class():
    labels = np.arange(50) == 0
    bag = BaggingClassifier(SVC(), 20, random_state=0).fit(X[:50], labels)
    assert any(0 not in rows for rows in bag.estimators_samples_)
    np.testing.assert_array_equal(bag.predict_proba(X[1:50]), [[1, 0]] * 49)
    assert (bag.decision_function(X[1:50]) < 0).all()


def test_workers_and_warm_starts_change_nothing():
    features, labels = make_classification(n_classes=3, n_informative=4, random_state=0)
    whole = BaggingClassifier(LogisticRegression(), 6, max_features=0.5, random_state=0, n_jobs=2)
    parts = BaggingClassifier(
        LogisticRegression(), 3, max_features=0.5, random_state=0, warm_start=True
    )
    parts.fit(features, labels).set_params(n_estimators=6).fit(features, labels)
    np.testing.assert_allclose(
        whole.fit(features, labels).predict_proba(features), parts.predict_proba(features)
    )


def test_weights_steer_the_draws_of_members_that_take_none():
    weights = np.where(y > 0, 9.0, 1.0) * (np.arange(100) > 9)
    bag = BaggingRegressor(Mean(), 400, random_state=0).fit(X, y, weights)
    assert bag.predict(X[:1]) == pytest.approx(np.average(y, weights=weights), rel=0.03)


def test_columns_drawn_twice_from_a_frame():
    X, y = load_iris(return_X_y=True, as_frame=True)
    bag = BaggingClassifier(SVC(), bootstrap_features=True, random_state=0)
    assert bag.fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
def test_other_backends_give_the_same_model(backend):
    bag = BaggingRegressor(LinearRegression(), 4, oob_score=True, random_state=0, n_jobs=1)
    expected = bag.fit(X, y + X[:, 0] ** 2).predict(X)
    with joblib.parallel_config(backend=backend):
        found = bag.set_params(n_jobs=2).fit(X, y + X[:, 0] ** 2).predict(X)
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("kind", [BaggingClassifier, AdaBoostClassifier])
@pytest.mark.parametrize("names", [[1, 2, 3], [0, 1, 2], ["a", "b", "c"]], ids=str)
def test_xgboost_members_on_any_labels_and_bags_that_lack_one(kind, names):
    xgboost = pytest.importorskip("xgboost")
    codes = np.repeat([0, 1, 2], [30, 1, 30])
    table, labels = codes[:, None].astype(float), np.array(names)[codes]
    member = xgboost.XGBClassifier(n_estimators=3, min_child_weight=0, n_jobs=1)
    model = kind(member, n_estimators=8, random_state=0).fit(table, labels)
    assert model.predict([[0], [2]]).tolist() == names[::2]
    assert kind is AdaBoostClassifier or any(30 not in rows for rows in model.estimators_samples_)


def test_class_weights_are_never_taken_for_those_of_positions():
    member = LogisticRegression(class_weight={0: 1, 1: 5})
    with pytest.raises(ValueError, match="class_weight"):
        BaggingClassifier(member).fit(X, np.arange(100) % 2 + 1)
