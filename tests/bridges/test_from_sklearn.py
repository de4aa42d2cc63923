"""Imported scikit-learn models against the originals."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from bridging import (
    NEW,
    NUMERIC,
    X,
    Y,
    around_thresholds,
    assert_same_predictions,
    assert_travels,
)
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import boskage
from boskage.bridges._float32 import last_rounding_to

# scikit-learn's forests warn about their own encoding of categories.
NAMES_LOST_IN_FIT = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


@pytest.mark.parametrize(
    ("theirs", "target"),
    [
        (tree.DecisionTreeClassifier(), "words"),
        (tree.DecisionTreeRegressor(max_leaf_nodes=30), "numbers"),
        (tree.ExtraTreeClassifier(max_depth=5), "labels"),
        (tree.DecisionTreeClassifier(min_samples_split=999), "two"),
        (ensemble.RandomForestClassifier(4, class_weight="balanced", max_depth=6), "words"),
        (ensemble.RandomForestClassifier(4), "labels"),
        (ensemble.RandomForestRegressor(3), "number"),
        (ensemble.ExtraTreesClassifier(4), "two"),
        (ensemble.ExtraTreesRegressor(3, max_depth=6), "numbers"),
    ],
)
def test_trees_and_forests(theirs, target):
    theirs.set_params(random_state=0).fit(X[NUMERIC], Y[target])
    ours = boskage.from_model(theirs)
    rows = around_thresholds(ours, NEW[NUMERIC])
    assert_same_predictions(ours, theirs, rows)
    assert_same_predictions(ours, theirs, rows.astype(np.float32))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    raw = ours._predict(rows[:20], np.squeeze)
    assert_allclose(ours.shap_values(rows[:20]).sum(1) + ours.expected_value_, raw, atol=1e-9)
    assert_travels(ours, rows)


@pytest.mark.parametrize(
    ("theirs", "target"),
    [
        (ensemble.GradientBoostingClassifier(n_iter_no_change=1, tol=0.05), "words"),
        (ensemble.GradientBoostingClassifier(n_estimators=4, loss="exponential"), "two"),
        (ensemble.GradientBoostingClassifier(n_estimators=4, init="zero"), "two"),
        (ensemble.GradientBoostingRegressor(n_estimators=4, loss="huber", subsample=0.5), "number"),
    ],
)
def test_gradient_boosting(theirs, target):
    ours = boskage.from_model(
        theirs.set_params(random_state=0).fit(X[NUMERIC].fillna(0), Y[target])
    )
    rows = around_thresholds(ours, NEW[NUMERIC].fillna(0))
    assert_same_predictions(ours, theirs, rows)
    assert_travels(ours, rows)


@pytest.mark.parametrize(
    ("theirs", "target"),
    [
        (tree.DecisionTreeClassifier(), "two"),
        (tree.DecisionTreeRegressor(ccp_alpha=0.01), "number"),
        (tree.ExtraTreeClassifier(), "words"),
        (ensemble.RandomForestRegressor(3, max_leaf_nodes=30), "number"),
        (ensemble.ExtraTreesRegressor(2), "numbers"),
    ],
)
@NAMES_LOST_IN_FIT
@pytest.mark.parametrize("has_missing", [True, False])
def test_splits_of_categories(theirs, target, has_missing):
    kept = X.notna().all(axis=1) | has_missing
    theirs.set_params(random_state=0, categorical_features="from_dtype")
    ours = boskage.from_model(theirs.fit(X[kept], Y[target][kept]))
    assert any(tree.is_categorical.any() for tree in ours._ensemble_.trees)
    rows = around_thresholds(ours, NEW)
    rows["town"] = rows.town.cat.rename_categories({"town 2": "unseen"})
    assert_same_predictions(ours, theirs, rows)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    assert_travels(ours, rows)


@NAMES_LOST_IN_FIT
def test_a_forests_tree_of_categories_is_refused():
    theirs = ensemble.RandomForestRegressor(1, categorical_features=["town", "shop"])
    with pytest.raises(ValueError, match="only its forest knows the levels"):
        boskage.from_model(theirs.fit(X, Y["number"])[0])


def test_a_score_of_zero_goes_to_the_same_class():
    rows, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    theirs = ensemble.GradientBoostingClassifier(n_estimators=1, max_depth=1).fit(rows, y)
    assert_same_predictions(boskage.from_model(theirs), theirs, rows)


@pytest.mark.parametrize(
    ("theirs", "target"),
    [
        (ensemble.HistGradientBoostingClassifier(early_stopping=True, n_iter_no_change=1), "words"),
        (ensemble.HistGradientBoostingClassifier(), "two"),
        (ensemble.HistGradientBoostingRegressor(), "number"),
        (ensemble.HistGradientBoostingRegressor(loss="poisson"), "positive"),
    ],
)
def test_histogram_boosting(theirs, target):
    theirs.set_params(max_iter=5, min_samples_leaf=5, random_state=0).fit(X, Y[target])
    ours = boskage.from_model(theirs)
    assert any(tree.is_categorical.any() for tree in ours._ensemble_.trees)
    rows = around_thresholds(ours, NEW)
    rows["town"] = rows.town.cat.rename_categories({"town 2": "unseen"})
    assert_same_predictions(ours, theirs, rows)
    assert_travels(ours, rows)


def test_thresholds_at_the_ends_of_float32():
    top = np.finfo(np.float32).max
    singles = np.array([-np.inf, -top, -1, -1e-45, 0, 1e-45, 1 + 2**-23, 2, top], np.float32)
    last = last_rounding_to(singles)
    with np.errstate(over="ignore"):
        assert (last.astype(np.float32) == singles).all()
        assert (np.nextafter(last, np.inf).astype(np.float32) > singles).all()


def test_a_tree_reads_as_it_did():
    theirs = tree.DecisionTreeClassifier().fit([[4.3], [4.4]], ["a", "b"])
    ours = boskage.from_model(theirs)
    assert type(ours) is boskage.DecisionTreeClassifier
    assert "<= 4.35 " in boskage.export_text(ours).replace(":", " ").replace("\n", " ")


def test_an_imported_forest_is_a_model_like_others():
    matrix = sparse.csr_array(X[NUMERIC].fillna(0).to_numpy())
    theirs = ensemble.RandomForestClassifier(3, max_depth=3, random_state=0).fit(matrix, Y["two"])
    ours = boskage.from_model(theirs)
    assert ours.source_ == "sklearn.RandomForestClassifier"
    assert_same_predictions(ours, theirs, matrix)
    assert_same_predictions(ours[1], theirs[1], matrix)
    assert ours.apply(matrix).shape == (len(X), 3)
    assert not hasattr(ours, "decision_function")
    plt.switch_backend("agg")
    assert boskage.plot.shap(ours, matrix[:20]).get_yticklabels()
    plt.close("all")
    CalibratedClassifierCV(FrozenEstimator(ours)).fit(matrix, Y["two"])
    with pytest.raises(TypeError, match="cannot be fitted"):
        ours.fit(matrix, Y["two"])


class Doubled(tree.DecisionTreeRegressor):
    def predict(self, X):
        return 2 * super().predict(X)


@pytest.mark.parametrize(
    ("theirs", "error", "message"),
    [
        (Ridge(), TypeError, "not a Ridge"),
        (ensemble.AdaBoostRegressor(n_estimators=1), TypeError, "not a AdaBoostRegressor"),
        (make_pipeline(tree.DecisionTreeRegressor()), TypeError, "its last step"),
        (boskage.DecisionTreeRegressor(), TypeError, "already one of boskage's"),
        (Doubled(), ValueError, "Doubled has its own predict"),
        (
            ensemble.GradientBoostingRegressor(init=Ridge(), n_estimators=1),
            ValueError,
            "init=Ridge",
        ),
    ],
)
def test_refusals(theirs, error, message):
    with pytest.raises(error, match=message):
        boskage.from_model(theirs.fit(X[["count"]], Y["number"]))


def test_an_unfitted_model_and_a_level_of_none_are_refused():
    with pytest.raises(NotFittedError):
        boskage.from_model(ensemble.RandomForestRegressor())
    rows = np.array([["a"], [None]] * 5, object)
    theirs = ensemble.HistGradientBoostingRegressor(max_iter=1, categorical_features=[0])
    with pytest.raises(ValueError, match="column 0 has levels that boskage reads as missing"):
        boskage.from_model(theirs.fit(rows, np.arange(10)))
