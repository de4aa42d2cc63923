"""Trees and forests as scikit-learn's classes, in the tools that take only those."""

import pickle
import warnings

import numpy as np
import pytest
import sklearn.ensemble
from bridging import NEW, NUMERIC, X, Y, around_thresholds, assert_same_predictions
from numpy.testing import assert_allclose, assert_array_equal

import boskage

TRAIN, ROWS = X[NUMERIC], NEW[NUMERIC]


@pytest.mark.parametrize(
    ("ours", "target", "kind"),
    [
        (boskage.DecisionTreeClassifier(criterion="entropy"), "words", "DecisionTreeClassifier"),
        (boskage.DecisionTreeRegressorCV(cv=2), "number", "DecisionTreeRegressor"),
        (boskage.DecisionTreeRegressor(monotonic_cst=[1, 0]), "number", "DecisionTreeRegressor"),
        (boskage.RandomForestClassifier(4), "words", "RandomForestClassifier"),
        (boskage.RandomForestClassifier(3), "labels", "RandomForestClassifier"),
        (boskage.RandomForestRegressor(4), "numbers", "RandomForestRegressor"),
        (boskage.ExtraTreesClassifier(3), "two", "ExtraTreesClassifier"),
        (
            boskage.BaggingRegressor(n_estimators=3, max_features=1),
            "number",
            "RandomForestRegressor",
        ),
    ],
)
def test_equal_predictions(ours, target, kind):
    ours.set_params(random_state=0).fit(TRAIN, Y[target])
    theirs = pickle.loads(pickle.dumps(boskage.to_sklearn(ours, TRAIN)))
    assert type(theirs).__name__ == kind and type(theirs).__module__.startswith("sklearn")
    assert_same_predictions(ours, theirs, TRAIN)
    assert_same_predictions(ours, theirs, ROWS)
    assert_allclose(theirs.feature_importances_, ours._importances(), atol=1e-9)


def test_float32_is_exact_at_the_thresholds():
    ours = boskage.RandomForestRegressor(3, random_state=0).fit(TRAIN.astype("f4"), Y["number"])
    rows = around_thresholds(ours, ROWS).astype("f4")
    assert_array_equal(boskage.to_sklearn(ours).apply(rows), ours.apply(rows))


def test_decimals_that_meet_a_threshold_go_the_same_way():
    grid = np.arange(400)[:, None] / 100
    ours = boskage.DecisionTreeRegressor().fit(grid[::2], grid[::2, 0])
    assert_array_equal(boskage.to_sklearn(ours).apply(grid), ours.apply(grid))


def test_there_and_back():
    original = sklearn.ensemble.RandomForestClassifier(3, random_state=0).fit(TRAIN, Y["words"])
    ours = boskage.from_model(original)
    assert_same_predictions(boskage.to_sklearn(ours), original, around_thresholds(ours, ROWS))


@pytest.mark.filterwarnings("ignore")  # the tools' own
def test_the_explainer_of_shap():
    shap = pytest.importorskip("shap")
    ours = boskage.RandomForestClassifier(3, max_depth=4, random_state=0).fit(TRAIN, Y["words"])
    values = shap.TreeExplainer(boskage.to_sklearn(ours)).shap_values(ROWS)
    assert_allclose(values, ours.shap_values(ROWS), atol=1e-9)


def test_dtreeviz():
    with warnings.catch_warnings(action="ignore"):
        dtreeviz, rows = pytest.importorskip("dtreeviz"), TRAIN.fillna(0)
        ours = boskage.DecisionTreeClassifier(max_depth=2).fit(rows, Y["two"])
        view = dtreeviz.model(boskage.to_sklearn(ours), rows, Y["two"], feature_names=NUMERIC)
        assert "size" in view.explain_prediction_path(rows.iloc[0].to_numpy())
        leaves, counts = view.shadow_tree.get_leaf_sample_counts()
    assert_array_equal(counts, np.bincount(ours.apply(rows))[leaves])


def test_refusals():
    with pytest.raises(ValueError, match="column 'town' does not hold plain numbers"):
        boskage.to_sklearn(boskage.DecisionTreeRegressor().fit(X, Y["number"]))
    with pytest.raises(TypeError, match="GradientBoostingRegressor is not"):
        boskage.to_sklearn(
            boskage.GradientBoostingRegressor(n_estimators=1).fit(TRAIN, Y["number"])
        )
    with pytest.raises(TypeError, match="does more than combine"):
        boskage.to_sklearn(boskage.QuantileForestRegressor(2).fit(TRAIN, Y["number"]))
    seconds = 1.7e9 + np.arange(20.0)[:, None]
    with pytest.raises(ValueError, match="column 0 has values that float32"):
        boskage.to_sklearn(boskage.DecisionTreeRegressor().fit(seconds, np.arange(20)))
    stump = boskage.DecisionTreeRegressor(max_depth=1).fit(seconds, np.arange(20))
    with pytest.raises(ValueError, match="column 0 has values that float32"):
        boskage.to_sklearn(stump, seconds)
