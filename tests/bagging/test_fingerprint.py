"""Out-of-bag results need the training rows, in their order."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyRegressor

from boskage import BaggingRegressor, QuantileForestRegressor, RandomForestRegressor
from boskage._bagging.fingerprint import fingerprint

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 3)) * (rng.random((200, 3)) < 0.7)  # with zeros of both signs
X[5, 1], y = np.nan, rng.integers(3, size=200)
FRAME = pd.DataFrame(X).add_prefix("x").assign(town=rng.choice(["Ayr", "Bath"], 200))
FRAME["day"] = pd.date_range("2020", periods=200)

every_bag = pytest.mark.parametrize(
    "model",
    [
        RandomForestRegressor(8, random_state=0),
        BaggingRegressor(random_state=0),
        BaggingRegressor(DummyRegressor(), random_state=0),
    ],
    ids=["forest", "bag", "foreign"],
)


def swapped():
    """X with two rows of equal targets exchanged."""
    pair, changed = np.flatnonzero(y == 0)[-2:], X.copy()
    changed[pair] = X[pair[::-1]]
    return changed


@every_bag
def test_other_rows_are_refused(model):
    model, edited = pickle.loads(pickle.dumps(clone(model).fit(X, y))), X.copy()
    edited[77, 2] += 1
    for rows in (X[::-1], y[::-1]), (X, y[::-1]), (swapped(), y), (edited, y), (X[:, ::-1], y):
        with pytest.raises(ValueError, match="in another order"):
            model.oob_curve(*rows)
    with pytest.raises(ValueError, match="X has 9 rows"):
        model.oob_curve(X[:9], y[:9])


def test_importances_refuse_other_rows():
    with pytest.raises(ValueError, match="in another order"):
        RandomForestRegressor(8).fit(X, y).oob_importances(swapped(), y)


@every_bag
def test_any_container_of_the_same_values_is_accepted(model):
    model = clone(model).set_params(oob_score=True).fit(X, y)
    for kind in np.asfortranarray, np.float32, sparse.csc_array, pd.DataFrame, np.ndarray.tolist:
        assert model.oob_curve(kind(X), list(y))[-1] == pytest.approx(model.oob_score_)
    model.fit(FRAME, y)
    declared = FRAME.astype({"town": pd.CategoricalDtype(["Cork", "Bath", "Ayr"])})
    for table in FRAME.iloc[:, ::-1], declared, pl.from_pandas(FRAME), pa.table(FRAME):
        assert model.oob_curve(table, y)[-1] == model.oob_score_
    for name in "town", "day":
        with pytest.raises(ValueError, match="in another order"):
            model.oob_curve(FRAME.assign(**{name: FRAME[name].to_numpy()[::-1]}), y)


@every_bag
def test_a_warm_start_on_other_rows_has_no_out_of_bag_results(model):
    model = clone(model).set_params(oob_score=True, warm_start=True).fit(X, y)
    score = model.oob_score_
    with pytest.raises(ValueError, match="oob_score=False"):
        model.set_params(n_estimators=12).fit(swapped(), y)
    assert model.oob_score_ == score and len(model) < 12
    model.set_params(oob_score=False).fit(swapped(), y)
    for table in X, swapped():
        with pytest.raises(ValueError, match="a warm start gave some members other rows"):
            model.oob_curve(table, y)


def test_a_warm_start_that_adds_nothing_leaves_the_rows_known():
    forest = RandomForestRegressor(8, oob_score=True, warm_start=True).fit(X, y)
    score = forest.oob_score_
    with pytest.warns(UserWarning, match="adds nothing"):
        forest.set_params(oob_score=False).fit(X[:9], y[:9])
    assert forest.oob_curve(X, y)[-1] == score


def test_intervals_are_not_calibrated_on_other_rows_with_the_same_targets():
    forest = QuantileForestRegressor(8, warm_start=True).fit(X, y)
    forest.set_params(n_estimators=12).fit(X[::-1], y)
    with pytest.raises(ValueError, match="give a warm start the same data"):
        forest.predict_interval(X)


def test_a_model_stored_without_a_fingerprint_keeps_its_methods():
    whole = QuantileForestRegressor(12, oob_score=True, random_state=0).fit(X, y)
    old = clone(whole).set_params(n_estimators=8, warm_start=True).fit(X, y)
    del old._fingerprints_
    assert old.oob_curve(X, y)[-1] == old.oob_score_
    assert old.set_params(n_estimators=12).fit(X, y).oob_score_ == whole.oob_score_
    np.testing.assert_array_equal(old.predict_interval(X), whole.predict_interval(X))


def test_the_digest_that_stored_models_hold_never_changes():
    table = np.array([[0, 1.5], [np.nan, -np.inf], [1e300, -2]])
    assert fingerprint([table], 2, np.arange(3.0)[:, None]) == "cf621f310186b194e6d48a7f6c0f7974"
