"""Explanations in the shap package's own plots."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bridging import NEW, X, Y
from numpy.testing import assert_allclose

import boskage

with warnings.catch_warnings(action="ignore"):
    shap = pytest.importorskip("shap")


def dated(rows):
    return rows.assign(day=pd.date_range("2024-07-02", periods=len(rows)))


@pytest.mark.filterwarnings("ignore")  # shap's, about the libraries that it calls
def test_the_plots_of_shap_show_levels():
    model = boskage.GradientBoostingClassifier(n_estimators=5).fit(dated(X), Y["two"])
    rows = dated(NEW[:30])
    explanation = boskage.to_shap(model, rows)
    assert_allclose(
        explanation.values.sum(1) + explanation.base_values, model.decision_function(rows)
    )
    assert explanation[0, "day"].data == pytest.approx(2024.5, abs=0.01)

    def texts(plot, *arguments, **options):
        plt.switch_backend("agg")
        plot(*arguments, show=False, **options)
        axes = plt.gcf().axes
        plt.close("all")
        labels = [label for ax in axes for label in ax.get_xticklabels() + ax.get_yticklabels()]
        return {label.get_text() for label in labels}

    assert f"{rows.town[0]} = town" in texts(shap.plots.waterfall, explanation[0])
    assert {"70", "11", "missing"} <= texts(shap.plots.scatter, explanation[:, "shop"])
    assert texts(shap.plots.scatter, explanation[:, "size"], color=explanation)
    for plot in shap.plots.beeswarm, shap.plots.bar, shap.plots.heatmap, shap.plots.violin:
        assert "town" in texts(plot, explanation)
    assert rows.town[0] in shap.plots.force(explanation[0]).html()


def test_classes_are_named():
    model = boskage.RandomForestClassifier(3, random_state=0).fit(X, Y["words"])
    elm = boskage.to_shap(model, NEW)[:, :, "elm"]
    assert_allclose(elm.values.sum(1) + elm.base_values, model.predict_proba(NEW)[:, 1], atol=1e-9)


def test_a_background_sets_the_base_value():
    model = boskage.RandomForestRegressor(3, random_state=0).fit(X, Y["number"])
    explanation = boskage.to_shap(model, NEW[:5], background=X[:20])
    assert_allclose(explanation.base_values, model.predict(X[:20]).mean())
    assert_allclose(explanation.values.sum(1) + explanation.base_values, model.predict(NEW[:5]))


def test_an_array_has_numbered_columns():
    matrix = X[["size", "count"]].to_numpy()
    explanation = boskage.to_shap(boskage.DecisionTreeRegressor().fit(matrix, Y["number"]), matrix)
    assert explanation.feature_names == ["feature_0", "feature_1"]
    np.testing.assert_array_equal(explanation.data, matrix)
    with pytest.raises(TypeError, match="to_shap needs a fitted boskage model"):
        boskage.to_shap(object(), matrix)
