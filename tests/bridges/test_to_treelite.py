"""Every kind of model in Treelite's own predictor, or else refused."""

import numpy as np
import pytest
from bridging import NUMERIC, X, Y, around_thresholds
from numpy.testing import assert_allclose
from zoo import MODELS, X_NEW, fitted

import boskage

treelite = pytest.importorskip("treelite")

REFUSED = {
    "isolation": "does more than combine the trees",
    "embedding": "predicts nothing",
    "quantiles": "does more than combine the trees",
    "number adaboost": "median",
    "auto": "derived columns",
    "number auto": "derived columns",
}


def predict(model, matrix):
    reopened = treelite.Model.deserialize_bytes(boskage.to_treelite(model).serialize_bytes())
    return treelite.gtil.predict(reopened, matrix, nthread=1)


@pytest.mark.parametrize("name", MODELS)
def test_every_model(name):
    model = fitted(name)
    if name in REFUSED:
        with pytest.raises((TypeError, ValueError), match=REFUSED[name]):
            boskage.to_treelite(model)
        return
    found = predict(model, boskage.to_matrix(model, X_NEW))
    if not hasattr(model, "predict_proba"):
        assert_allclose(found.squeeze(), model.predict(X_NEW), atol=1e-12)
        return
    shares = model.predict_proba(X_NEW)
    for k, expected in enumerate(shares if model.n_outputs_ > 1 else [shares]):
        expected = expected[:, 1:] if found.shape[2] == 1 else expected
        assert_allclose(found[:, k, : expected.shape[1]], expected, atol=1e-6)


@pytest.mark.parametrize("n_rounds", [1, 3])
def test_numbers_need_no_encoding_even_at_thresholds(n_rounds):
    model = boskage.GradientBoostingRegressor(n_estimators=n_rounds).fit(X[NUMERIC], Y["numbers"])
    rows = around_thresholds(model, X[NUMERIC])
    assert_allclose(predict(model, rows.to_numpy())[..., 0], model.predict(rows), atol=1e-12)


@pytest.mark.parametrize(
    ("options", "fit_options", "message"),
    [
        ({"loss": "quantile", "alpha": [0.1, 0.9]}, {}, "sorts its quantiles"),
        ({"offset_column": "count"}, {}, "adds an offset"),
        ({}, {"offset": np.ones(len(X))}, "adds an offset"),
    ],
)
def test_refusals(options, fit_options, message):
    model = boskage.GradientBoostingRegressor(n_estimators=1, **options)
    with pytest.raises(ValueError, match=message):
        boskage.to_treelite(model.fit(X, Y["number"], **fit_options))


def test_a_column_that_is_not_read_as_it_is():
    model = boskage.DecisionTreeRegressor().fit(np.array([[2**60], [2**60 + 1]]), [0, 1])
    with pytest.raises(ValueError, match="column 0 has integers beyond"):
        boskage.to_treelite(model)
