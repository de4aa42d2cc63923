"""Partial dependence equals the predictions for tables in which the columns are overwritten."""

import datetime as dt
from itertools import product

import numpy as np
import pandas as pd
import pytest
from format1.make import HERE, TRAIN
from mixed import KINDS, mixed_frame, targets
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.inspection import partial_dependence

from boskage import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionTreeRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    load,
)

X, Y = mixed_frame(np.random.default_rng(0), 200)
FOREST = RandomForestRegressor(3, random_state=0).fit(X, Y)


def assert_is_brute_force(model, X, features, predict, **options):
    weights = np.arange(len(X)) % 3
    options |= {"grid_resolution": 4, "sample_weight": weights}
    result = model.partial_dependence(X, features, kind="both", **options)
    tables = [
        X.assign(**dict(zip(features, point, strict=True)))
        for point in product(*result.grid_values)
    ]
    wanted = np.reshape(predict(pd.concat(tables)), (len(tables), len(X), -1)).T
    wanted = wanted.reshape(-1, len(X), *map(len, result.grid_values))
    assert_allclose(result.individual, wanted, atol=1e-12, strict=True)
    for average in result.average, model.partial_dependence(X, features, **options).average:
        assert_allclose(average, np.average(wanted, 1, weights), atol=1e-12, strict=True)


@pytest.mark.parametrize("features", [["age"], ["shop"], ["day", "size"], ["colour", "age"]])
@pytest.mark.parametrize("kind", KINDS)
def test_forests_equal_brute_force(kind, features):
    classify, y = targets(Y)[kind]
    forest = RandomForestClassifier if classify else RandomForestRegressor
    model = forest(3, min_samples_leaf=2, random_state=0).fit(X, y)
    predict = {
        "two classes": lambda X: model.predict_proba(X)[:, 1],
        "five classes": lambda X: model.predict_proba(X),
        "two labels": lambda X: np.hstack(model.predict_proba(X)),
    }.get(kind, model.predict)
    assert_is_brute_force(model, X[:20], features, predict)


@pytest.mark.parametrize("kind", ["two classes", "five classes"])
@pytest.mark.parametrize("booster", [AdaBoostClassifier, GradientBoostingClassifier])
def test_boosted_classes_equal_brute_force(booster, kind):
    model = booster(n_estimators=6, random_state=0).fit(X, targets(Y)[kind][1])
    first, features = int(kind == "two classes"), ["size", "colour"]
    assert_is_brute_force(model, X[:20], features, lambda X: model.predict_proba(X)[:, first:])
    assert_is_brute_force(
        model, X[:20], features, model.decision_function, response_method="decision_function"
    )


@pytest.mark.parametrize("features", [["age"], ["age", "exposure"]])
@pytest.mark.parametrize("loss", ["poisson", "squared_error"])
def test_a_link_and_an_offset_column_count(loss, features):
    table = X.assign(exposure=np.sin(Y))
    model = GradientBoostingRegressor(n_estimators=6, loss=loss, offset_column="exposure")
    assert_is_brute_force(model.fit(table, abs(Y)), table[:20], features, model.predict)


@pytest.mark.parametrize("features", [["day"], ["size"], ["size", "age"], ["town", "colour"]])
def test_derived_columns_follow_the_grid(features):
    model = load(HERE / "auto_number.boskage")  # which has every kind of them
    assert_is_brute_force(model, TRAIN[:20], features, model.predict)


STEPS = np.arange(60)
START = pd.Timestamp("2021-03-01")
COLUMNS = {
    "dates": START + pd.to_timedelta(STEPS, "D"),
    "nanoseconds": START + pd.to_timedelta(STEPS, "ns"),
    "zoned": (START + pd.to_timedelta(STEPS, "h")).tz_localize("Asia/Tokyo"),
    "durations": pd.to_timedelta(STEPS * 1500, "ms"),
    "times of day": [dt.time(9, minute) for minute in STEPS],
    "dates as text": [f"{1990 + step}-02-03" for step in STEPS],
    "booleans": pd.array(STEPS > 30, "boolean"),
    "large integers": pd.array(2**60 + STEPS, "Int64"),
    "ordered": pd.Categorical.from_codes(STEPS // 20, ["low", "mid", "high"], ordered=True),
    "infinite": np.r_[-np.inf, STEPS[2:], np.inf],
}


@pytest.mark.parametrize("name", COLUMNS)
def test_the_grid_is_in_the_columns_own_terms(name):
    table = pd.DataFrame({"x": COLUMNS[name]})
    table.loc[7, "x"] = None
    model = DecisionTreeRegressor().fit(table, STEPS)
    result = model.partial_dependence(table, "x", grid_resolution=5)
    (values,), (curve,) = result.grid_values, result.average
    assert pd.isna(values).tolist() == [False] * (len(values) - 1) + [True]
    assert len(values) > 2 and (np.diff(curve[:-1]) > 0).all()
    assert_allclose(curve, model.predict({"x": values}))
    again = model.partial_dependence(table, "x", custom_values={"x": values[::-1]})
    assert_allclose(again.average[0], curve[::-1])


@pytest.mark.parametrize("features", [[0], [2, 1]])
def test_equals_scikit_learns_brute_method(features):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(90, 2)), rng.integers(3, size=90)])
    model = RandomForestClassifier(3, random_state=0).fit(X, rng.integers(3, size=90))
    options = {"grid_resolution": 7, "percentiles": (0.1, 1), "kind": "both"}
    ours = model.partial_dependence(X, features, **options)
    theirs = partial_dependence(model, X, features, method="brute", **options)
    assert ours.keys() == theirs.keys()
    for key in ours:
        for own, other in zip(ours[key], theirs[key], strict=True):
            assert_allclose(own, other, atol=1e-12, strict=True)


@pytest.mark.parametrize("kind", ["average", "individual"])
def test_same_for_any_threads_container_and_chunks(monkeypatch, kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(333, 6)) * (rng.random((333, 6)) < 0.5)
    model = RandomForestRegressor(20, n_jobs=1, random_state=0).fit(X, X.sum(axis=1))
    monkeypatch.setattr("boskage.explain.dependence._MAX_BLOCK_ROWS", 50)
    wanted = model.partial_dependence(X, 2, kind=kind)[kind]
    model.set_params(n_jobs=2)
    assert_array_equal(model.partial_dependence(sparse.csc_array(X), 2, kind=kind)[kind], wanted)
    monkeypatch.setattr("boskage.explain.dependence._CHUNK_CELLS", 1000)
    assert_allclose(model.partial_dependence(X, 2, kind=kind)[kind], wanted, atol=1e-12)


def test_a_column_of_nearly_one_value_is_spanned_whole():
    X = np.r_[np.zeros(500), 1:10][:, None]
    result = DecisionTreeRegressor().fit(X, X[:, 0]).partial_dependence(X, 0, grid_resolution=4)
    assert_array_equal(result.grid_values, [[0, 3, 6, 9]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "weight"}, "features has 'weight', which is not a column"),
        ({"features": ["age", "age"]}, "two different"),
        ({"features": []}, "one column"),
        ({"kind": "mean"}, "'kind'"),
        ({"grid_resolution": 1}, "'grid_resolution'"),
        ({"percentiles": (5, 95)}, "percentiles must be"),
        ({"response_method": "predict_proba"}, "which RandomForestRegressor lacks"),
        ({"sample_weight": [1]}, "sample_weight"),
        ({"custom_values": {"colour": ["red", "pink"]}}, "'pink', which is not one of its levels"),
        ({"custom_values": {"colour": "red"}}, "must be a list"),
        ({"features": "day", "custom_values": {"day": [1]}}, "custom_values for column 'day'"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        FOREST.partial_dependence(X, **{"features": "colour"} | options)


def test_refuses_what_is_no_sum_of_trees():
    with pytest.raises(NotFittedError):
        DecisionTreeRegressor().partial_dependence(X, 0)
    with pytest.raises(TypeError, match="Partial dependence needs a sum"):
        AdaBoostRegressor(n_estimators=2).fit(X, Y).partial_dependence(X, 0)
