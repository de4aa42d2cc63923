"""scikit-learn's inspection tools work on frames that were never encoded."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import is_classifier
from sklearn.inspection import PartialDependenceDisplay, partial_dependence, permutation_importance

import boskage

NAMES = [name for name in boskage.__all__ if "Classifier" in name or "Regressor" in name]
RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "size": RNG.random(200),
        "shelf": RNG.choice(["bad", "good", "medium"], 200),
        "grade": pd.Categorical(RNG.choice(["C", "B", "A"], 200), ["C", "B", "A"], ordered=True),
        "gaps": np.where(RNG.random(200) < 0.2, np.nan, RNG.random(200)),
        "day": np.datetime64("2021-03-04") + RNG.integers(5, size=200).astype("m8[D]"),
    }
)
Y = 2.0 * (X["shelf"] == "good") + 2 * X["size"]


@pytest.fixture(params=NAMES, scope="module")
def fit(request):
    model = getattr(boskage, request.param)(*["fast"] * ("Auto" in request.param), random_state=0)
    if "n_estimators" in model.get_params():
        model.set_params(n_estimators=20)
    y = np.where(Y > 1.5, "high", "low") if is_classifier(model) else Y
    return model.fit(X, y), y


@pytest.mark.parametrize("column", ["size", "shelf", "grade", "day"])
def test_partial_dependence_is_the_mean_prediction(fit, column):
    model, _ = fit
    result = partial_dependence(
        model, X, [column], categorical_features=["shelf", "grade"], grid_resolution=6
    )
    changed = [X.assign(**{column: value}) for value in result.grid_values[0]]
    predict = (lambda X: model.predict_proba(X)[:, 1]) if is_classifier(model) else model.predict
    np.testing.assert_allclose(result.average[0], [predict(frame).mean() for frame in changed])


def test_permutation_importance_finds_the_signal(fit):
    model, y = fit
    result = permutation_importance(model, X, y, n_repeats=2, random_state=0)
    assert set(X.columns[result.importances_mean.argsort()[-2:]]) == {"shelf", "size"}


def test_the_display():
    model = boskage.RandomForestRegressor(10, random_state=0).fit(X, Y)
    display = PartialDependenceDisplay.from_estimator(
        model, X, ["size", "shelf"], categorical_features=["shelf"], ax=Figure().subplots()
    )
    bad, good, medium = display.pd_results[1].average[0]
    assert good - bad == pytest.approx(2, abs=0.1) and medium == pytest.approx(bad, abs=0.1)
