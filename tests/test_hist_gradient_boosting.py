"""The classes that follow scikit-learn's histogram boosting, against scikit-learn's own."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
from sklearn.base import clone
from sklearn.metrics import r2_score

import boskage
from boskage import HistGradientBoostingClassifier, HistGradientBoostingRegressor

NAMES = ["HistGradientBoostingClassifier", "HistGradientBoostingRegressor"]


def table(seed, n_rows=400):
    """Features have few values, so that both libraries see the same bins."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 8, (n_rows, 4)).astype(float)
    return X, X[:, 0] - X[:, 1] * (X[:, 2] > 3) + rng.normal(0, 2, n_rows)


X, Y = table(0)
X_VAL, Y_VAL = table(1)


def both(name, **parameters):
    return (getattr(library, name)(**parameters) for library in (boskage, sklearn.ensemble))


@pytest.mark.parametrize("name", NAMES)
def test_parameters_methods_and_attributes_cover_scikit_learns(name):
    ours, theirs = both(name)
    assert theirs.get_params().items() <= ours.get_params().items()
    assert next(iter(inspect.signature(type(ours)).parameters)) == "loss"
    frame = pd.DataFrame(X, columns=list("abcd")).astype({"c": "category"})
    for model in ours, theirs:
        model.set_params(max_iter=2).fit(frame, Y > 0)
    for attribute in dir(theirs):
        if attribute in theirs.get_params() or attribute.startswith("_"):
            continue
        if hasattr(theirs, attribute):
            found = getattr(ours, attribute)
            if attribute.endswith("_"):
                np.testing.assert_array_equal(found, getattr(theirs, attribute), attribute)


@pytest.mark.parametrize("name", NAMES)
def test_they_have_every_addition(name):
    renamed = {"n_estimators": "max_iter", "alpha": "quantile"}
    plain = getattr(boskage, name.removeprefix("Hist"))().get_params()
    wanted = {renamed.get(parameter, parameter) for parameter in plain} | {"early_stopping"}
    assert set(getattr(boskage, name)().get_params()) == wanted


@pytest.mark.parametrize(
    ("name", "encode", "parameters"),
    [
        (NAMES[1], lambda y: y, {}),
        (NAMES[1], lambda y: y, {"tol": 0.05}),
        (NAMES[1], lambda y: y, {"scoring": None, "tol": 0.01}),
        (NAMES[1], lambda y: y, {"scoring": "neg_mean_absolute_error"}),
        (NAMES[1], lambda y: np.exp(y / 20), {"loss": "poisson"}),
        (NAMES[1], lambda y: np.exp(y / 20), {"loss": "gamma"}),
        (NAMES[0], lambda y: y > 1, {"l2_regularization": 2.0}),
        (NAMES[0], lambda y: np.digitize(y, [0, 3]), {"tol": 0.02}),
    ],
)
@pytest.mark.parametrize("held_out", [True, False])
def test_early_stopping_is_scikit_learns(name, encode, parameters, held_out):
    rows = {"X_val": X_VAL, "y_val": encode(Y_VAL)} if held_out else {}
    shared = {"early_stopping": True, "validation_fraction": None, "n_iter_no_change": 3}
    ours, theirs = both(name, max_iter=60, max_depth=2, learning_rate=0.25, **shared, **parameters)
    for model in ours, theirs:
        model.fit(X, encode(Y), **rows)
    assert ours.n_iter_ == theirs.n_iter_
    np.testing.assert_allclose(ours.train_score_, theirs.train_score_, rtol=1e-3, atol=1e-9)
    np.testing.assert_allclose(ours.validation_score_, theirs.validation_score_, rtol=1e-3)


def test_a_warm_start_goes_on_as_one_fit_would():
    whole = HistGradientBoostingRegressor(early_stopping=True, max_depth=3, random_state=0)
    n_rounds = whole.fit(X, Y).n_iter_
    assert n_rounds < 100
    parts = clone(whole).set_params(warm_start=True, max_iter=n_rounds - 3).fit(X, Y)
    parts.set_params(max_iter=100).fit(X, Y)
    np.testing.assert_allclose(parts.validation_score_, whole.validation_score_)
    np.testing.assert_allclose(parts.train_score_, whole.train_score_)
    with pytest.raises(ValueError, match="max_iter=2 must be at least"):
        parts.set_params(max_iter=2).fit(X, Y)


def test_auto_stops_early_on_many_rows_or_with_held_out_ones():
    model = HistGradientBoostingRegressor(max_iter=2)
    assert not model.fit(*table(0, 10_000)).do_early_stopping_
    assert model.train_score_.size == model.validation_score_.size == 0
    assert model.fit(*table(0, 10_001)).do_early_stopping_
    assert model.train_score_.size == model.validation_score_.size == 3
    assert model.fit(X, Y, X_val=X_VAL, y_val=Y_VAL).do_early_stopping_
    with pytest.raises(ValueError, match="early_stopping"):
        model.set_params(early_stopping=False).fit(X, Y, X_val=X_VAL, y_val=Y_VAL)


def test_a_scorer_sees_the_held_out_count_and_a_sample_of_the_training_rows():
    sizes = set()

    def scoring(model, X, y):
        sizes.add(len(y))
        np.testing.assert_allclose(model.predict(X), model.predict(X.copy()))
        return r2_score(y, model.predict(X))

    model = HistGradientBoostingRegressor(max_iter=2, scoring=scoring, validation_fraction=37)
    model.fit(*table(0, 11_000))
    assert sizes == {37, 10_000}
    with pytest.raises(ValueError, match="validation_fraction=400"):
        model.set_params(early_stopping=True, validation_fraction=400).fit(X, Y)


def test_quantiles():
    model = HistGradientBoostingRegressor("quantile", quantile=[0.2, 0.8], max_depth=2)
    below = (Y[:, None] < model.fit(X, Y).predict(X)).mean(axis=0)
    np.testing.assert_allclose(below, [0.2, 0.8], atol=0.03)
    with pytest.raises(ValueError, match="needs the 'quantile' parameter"):
        model.set_params(quantile=None).fit(X, Y)


def test_truncating_equals_a_shorter_fit():
    model = HistGradientBoostingClassifier(max_iter=6, early_stopping=True, random_state=0)
    cut, short = model.fit(X, Y > 0).truncate(3), clone(model).set_params(max_iter=3).fit(X, Y > 0)
    assert cut.get_params() == short.get_params()
    np.testing.assert_array_equal(cut.validation_score_, short.validation_score_)
    np.testing.assert_array_equal(cut.predict_proba(X), short.predict_proba(X))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("early_stopping", [True, False])
def test_they_save_explain_and_export(name, early_stopping, tmp_path):
    model = getattr(boskage, name)(max_iter=4, early_stopping=early_stopping).fit(X, Y > 0)
    model.save(tmp_path / "model.boskage")
    for twin in boskage.load(tmp_path / "model.boskage"), pickle.loads(pickle.dumps(model)):
        assert twin.get_params() == model.get_params()
        assert twin.do_early_stopping_ == early_stopping
        np.testing.assert_array_equal(twin.predict(X), model.predict(X))
    raw = getattr(model, "decision_function", model.predict)(X)
    np.testing.assert_allclose(model.shap_values(X).sum(axis=1) + model.expected_value_, raw)
    assert ("Validation loss" in model.describe()) == early_stopping
    clone(model.estimators_[0, 0]).fit(X, Y)
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(boskage.to_onnx(model).SerializeToString())
    np.testing.assert_allclose(session.run(None, {"X": X})[0], model.predict(X))
