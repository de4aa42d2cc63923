import numpy as np
import pytest
from samples import assert_same_trees, random_columns, random_target, tree_for
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score

from boskage import DecisionTreeClassifier, RandomForestClassifier, RandomForestRegressor

CRITERIA = ["gini", "entropy", "squared_error", "poisson", "absolute_error"]


def problem(criterion):
    rng = np.random.default_rng(0)
    X = random_columns(rng, 400)
    return X, random_target(rng, X, criterion), rng


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("scale", [1, 2.0**-200, 0.1, 1e30])
def test_scaling_weights_changes_nothing(criterion, scale):
    X, y, rng = problem(criterion)
    w = rng.uniform(0.5, 2, 400)
    model = tree_for(criterion, min_samples_leaf=5)
    assert_same_trees(clone(model).fit(X, y, w), model.fit(X, y, w * scale))
    assert_same_trees(clone(model).fit(X, y), model.fit(X, y, scale))


def test_a_zero_weight_removes_the_row_from_a_forest():
    X, y, rng = problem("squared_error")
    kept = rng.random(400) < 0.6
    forest = RandomForestRegressor(5, min_samples_leaf=0.02, max_samples=0.8, random_state=0)
    weighted = forest.fit(X, np.where(kept, y, 1e9), kept).predict(X)
    np.testing.assert_array_equal(weighted, forest.fit(X[kept], y[kept]).predict(X))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_weights_over_twenty_orders_of_magnitude(criterion):
    X, y, rng = problem(criterion)
    model = tree_for(criterion).fit(X, y + (criterion == "poisson"), 10 ** rng.uniform(-20, 0, 400))
    assert model.feature_importances_.min() >= 0
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert np.isfinite(model.tree_.value).all()
    if criterion != "poisson":
        np.testing.assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], "row 1 a negative"),
        ([1, np.nan], "NaN"),
        ([0, 0], "all weights zero"),
        ([1], "shape"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
        RandomForestRegressor().fit([[0], [1]], [0, 1], weights)


def test_class_weights_are_row_weights():
    X, codes, _ = problem("gini")
    y = np.array(["a", "b", "c"])[codes]
    for class_weight, factors in [
        ({"b": 5}, np.array([1, 5, 1])),
        ("balanced", 1 / np.bincount(codes)),
    ]:
        by_class = DecisionTreeClassifier(class_weight=class_weight).fit(X, y)
        assert_same_trees(by_class, DecisionTreeClassifier().fit(X, y, factors[codes]))
    with pytest.raises(ValueError, match="class_weight has 'z'"):
        DecisionTreeClassifier(class_weight={"z": 2}).fit(X, y)


def test_balanced_subsample_balances_each_tree():
    X, y, _ = problem("gini")
    for tree in RandomForestClassifier(5, class_weight="balanced_subsample").fit(X, y):
        assert tree.tree_.value[0, 0] == pytest.approx([1 / 3] * 3)
        assert tree.tree_.weighted_n_node_samples[0] == pytest.approx(400)


def test_out_of_bag_auc_is_honest_with_rare_balanced_classes():
    X, y = make_classification(30000, weights=[0.98], flip_y=0.01, random_state=0)
    forest = RandomForestClassifier(class_weight="balanced", oob_score=True, random_state=0)
    forest.fit(X[:15000], y[:15000])
    held_out = roc_auc_score(y[15000:], forest.predict_proba(X[15000:])[:, 1])
    assert roc_auc_score(y[:15000], forest.oob_decision_function_[:, 1]) == pytest.approx(
        held_out, abs=0.04
    )
