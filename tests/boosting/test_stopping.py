"""Held-out rows, scorers, callbacks and truncation."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn import metrics
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from boskage import GradientBoostingClassifier, GradientBoostingRegressor
from boskage._boosting.hold_out import split_rows

rng = np.random.default_rng(0)
X, X_VAL = rng.random((2, 300, 3))
Y, Y_VAL = (rows[:, 0] + rng.normal(0, 0.3, 300) for rows in (X, X_VAL))


def regressor(**options):
    return GradientBoostingRegressor(**{"learning_rate": 0.3, "random_state": 0} | options)


def test_the_held_out_rows_do_not_depend_on_the_names_of_the_classes():
    sizes = np.array([9, 4, 4, 1, 14, 968])
    labels = np.random.default_rng(0).permutation(np.arange(6).repeat(sizes))
    _, held = split_rows(np.ones(1000), 0.1, 0, labels)
    assert np.bincount(labels[held]).tolist() in (
        [1, 0, 0, 0, 2, 97],
        [1, 1, 0, 0, 1, 97],
        [1, 0, 1, 0, 1, 97],
    )
    for names in np.arange(6)[::-1], np.array([3, 0, 5, 1, 2, 4]):
        np.testing.assert_array_equal(split_rows(np.ones(1000), 0.1, 0, names[labels])[1], held)


@pytest.mark.parametrize("kind", [GradientBoostingRegressor, GradientBoostingClassifier])
@pytest.mark.parametrize("rows", ["random", "last"])
def test_groups_stay_together(kind, rows):
    ids, seen = np.arange(300) // 6, []

    def scoring(model, X, y):
        seen.append(X[:, 0].astype(int))
        return 0.0

    model = kind(n_iter_no_change=1, validation_fraction=0.2, validation_rows=rows, scoring=scoring)
    model.set_params(random_state=0).fit(np.c_[ids, X], Y > 0.5, groups=[f"g{i}" for i in ids])
    held, counts = np.unique(seen[0], return_counts=True)
    assert counts.tolist() == [6] * 10
    assert (held.min() == 40) == (rows == "last")


def test_the_last_rows_are_held_out_as_if_given():
    model = regressor(n_iter_no_change=5, validation_rows="last", validation_fraction=0.25).fit(
        X, Y
    )
    given = regressor(n_iter_no_change=5).fit(X[:225], Y[:225], X_val=X[225:], y_val=Y[225:])
    np.testing.assert_array_equal(model.validation_curve_, given.validation_curve_)
    assert len(model.validation_curve_) > model.n_estimators_ == len(model.validation_score_)


@pytest.mark.parametrize("name", ["roc_auc", "accuracy", "neg_brier_score", "balanced_accuracy"])
def test_a_scorer_picks_the_round(name):
    y, y_val = (np.where(values > 0.5, "yes", "no") for values in (Y, Y_VAL))
    if name == "neg_brier_score":  # which needs to be told the positive label of text
        y, y_val = y == "yes", y_val == "yes"
    weights, scorer = np.arange(300) % 3 + 1, metrics.get_scorer(name)
    model = GradientBoostingClassifier(n_estimators=15, learning_rate=0.5).fit(X, y)
    scores = [scorer(model.truncate(n), X_VAL, y_val, sample_weight=weights) for n in range(1, 16)]
    model.set_params(scoring=name).fit(X, y, X_val=X_VAL, y_val=y_val, sample_weight_val=weights)
    np.testing.assert_allclose(model.validation_curve_, scores)
    assert model.n_estimators_ == np.argmax(scores) + 1
    assert "Validation loss" not in model.describe()


@pytest.mark.parametrize(
    "container", [np.asarray, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, sparse.coo_array]
)
def test_a_scoring_function_gets_a_whole_model_and_the_held_out_rows(container):
    def scoring(model, X_held, y):
        assert model.predict(container(X[:2])).shape == (2,)
        return -metrics.mean_squared_error(y, model.predict(X_held))

    by_loss = regressor(n_iter_no_change=3).fit(container(X), Y)
    by_score = regressor(n_iter_no_change=3, scoring=scoring).fit(container(X), Y)
    np.testing.assert_allclose(by_score.validation_curve_, -by_loss.validation_curve_)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("given", [False, True])
def test_a_refit_uses_all_rows_for_the_rounds_kept(container, given):
    both = container(np.r_[X, X_VAL]), np.r_[Y, Y_VAL]
    held_out = {"X_val": container(X_VAL), "y_val": Y_VAL} if given else {}
    training = (container(X), Y) if given else both
    first = regressor(n_iter_no_change=5).fit(*training, **held_out)
    model = regressor(n_iter_no_change=5, refit=True).fit(*training, **held_out)
    expected = regressor(n_estimators=first.n_estimators_).fit(*both)
    np.testing.assert_array_equal(model.predict(both[0]), expected.predict(both[0]))
    np.testing.assert_array_equal(model.train_score_, expected.train_score_)
    np.testing.assert_array_equal(model.validation_curve_, first.validation_curve_)


def test_callbacks_see_each_round_and_can_stop_or_abandon_the_fit():
    seen = []
    model = regressor(callbacks=[lambda last: last.number == 4, seen.append], warm_start=True)
    model.fit(X, Y, X_val=X_VAL, y_val=Y_VAL)
    assert [last.number for last in seen] == [1, 2, 3, 4]
    assert [last.train_loss for last in seen] == model.train_score_.tolist()
    assert [last.validation_loss for last in seen] == model.validation_curve_.tolist()
    model.set_params(n_estimators=6).fit(X, Y)
    assert seen[-1].number == 6 and seen[-1].validation_loss is None
    with pytest.raises(ZeroDivisionError):
        model.set_params(n_estimators=9, callbacks=[lambda last: 1 / 0]).fit(X, Y)
    assert model.n_estimators_ == 6


def test_truncation_equals_a_shorter_fit():
    y = (Y * 3).clip(0, 2).astype(int)
    model, short = (GradientBoostingClassifier(n_estimators=n).fit(X, y) for n in (9, 4))
    assert len(model) == 9
    cut = model.truncate(4)
    np.testing.assert_array_equal(cut.predict_proba(X), short.predict_proba(X))
    np.testing.assert_array_equal(cut.train_score_, short.train_score_)
    assert cut.get_params() == short.get_params() and (len(cut), len(model)) == (4, 9)
    for n_rounds in 0, 10, 2.5:
        with pytest.raises(ValueError, match="n_rounds"):
            model.truncate(n_rounds)


def test_a_warm_start_that_keeps_no_round_says_so():
    model = regressor(n_estimators=5, warm_start=True).fit(X, Y)
    with pytest.warns(UserWarning, match="no new round: none improved"):
        model.set_params(n_estimators=9).fit(X, Y, X_val=X, y_val=1 - Y)
    assert model.n_estimators_ == 5


def test_a_pipeline_transforms_the_held_out_rows():
    scale = StandardScaler().fit(X).transform
    expected = regressor(n_estimators=9).fit(scale(X), Y, X_val=scale(X_VAL), y_val=Y_VAL)
    with sklearn.config_context(enable_metadata_routing=True):
        model = regressor(n_estimators=9).set_fit_request(X_val=True, y_val=True)
        steps = [("scale", StandardScaler()), ("boost", model)]
        Pipeline(steps, transform_input=["X_val"]).fit(X, Y, X_val=X_VAL, y_val=Y_VAL)
    np.testing.assert_array_equal(model.validation_curve_, expected.validation_curve_)


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"scoring": "best"}, {}, "not a valid scoring value"),
        ({"scoring": metrics.r2_score}, {}, "make_scorer"),
        ({"scoring": lambda model, X, y: np.nan}, {}, "NaN after round 1"),
        ({"scoring": lambda model, X, y: y}, {}, "one number"),
        ({"scoring": "r2", "n_iter_no_change": None}, {}, "needs held-out rows"),
        ({"callbacks": print}, {}, "a list of functions"),
        ({"n_iter_no_change": None}, {"groups": Y > 0}, "groups decide"),
        ({}, {"groups": Y[1:]}, "groups has shape"),
        ({}, {"groups": Y * 0}, "no rows out of 1 group"),
    ],
)
def test_bad_use_is_refused(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        regressor(**{"n_iter_no_change": 2} | options).fit(X, Y, **arguments)
