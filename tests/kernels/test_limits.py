"""Monotonic constraints, and the least weight of a leaf."""

import numpy as np
import pytest
from samples import random_target, tree_for
from scipy.special import xlogy

from boskage import DecisionTreeRegressor, GradientBoostingRegressor

LOSSES = {
    "squared_error": lambda y, value: (y - value) ** 2,
    "absolute_error": lambda y, value: np.abs(y - value),
    "poisson": lambda y, value: xlogy(y, y / value) - y + value,
    "gini": lambda y, value: 2 * (y - value) ** 2,
    "entropy": lambda y, value: -np.log2(np.where(y, value, 1 - value)),
}


@pytest.mark.parametrize("criterion", LOSSES)
def test_the_impurity_of_a_clipped_leaf_is_the_loss_of_its_prediction(criterion):
    rng = np.random.default_rng(0)
    X, w = rng.normal(size=(600, 3)), rng.lognormal(size=600)
    y = random_target(rng, X, criterion, 2)
    model = tree_for(criterion, monotonic_cst=[1, 0, 0]).fit(X, y, w)
    values = getattr(model, "predict_proba", model.predict)(X).reshape(600, -1)[:, -1]
    tree, leaves = model.tree_, model.apply(X)
    assert (values != y)[tree.n_node_samples[leaves] == 1].any()  # some were clipped
    np.testing.assert_allclose(
        tree.impurity * tree.weighted_n_node_samples * tree.is_leaf,
        np.bincount(leaves, w * LOSSES[criterion](y, values), tree.node_count),
        atol=1e-9,
    )


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("missing_target", [-5, 5])
@pytest.mark.parametrize("n", [20, 2000])
def test_missing_values_alone_count_as_the_highest(sign, missing_target, n):
    X = np.resize([0, np.nan], (n, 1))
    y = np.where(np.isnan(X[:, 0]), missing_target, 0)
    for model in DecisionTreeRegressor(), GradientBoostingRegressor(n_estimators=1):
        low, high = model.set_params(monotonic_cst=[sign]).fit(X, y).predict(X[:2])
        assert np.sign(high - low) == (sign if sign * missing_target > 0 else 0)


def test_a_split_of_missing_values_bounds_its_descendants():
    X = np.array([[0, 0], [0, 0], [0, 0], [0, 1], [np.nan, 0], [np.nan, 1]])
    model = DecisionTreeRegressor(monotonic_cst=[1, 0]).fit(X, [0, 0, 0, 8, 10, 10])
    np.testing.assert_allclose(model.predict(X), [0, 0, 0, 6, 10, 10])


@pytest.mark.parametrize("criterion", ["squared_error", "entropy", "absolute_error"])
@pytest.mark.parametrize(
    ("n", "least", "fraction"), [(30, 9, 0.1 * 3), (70, 7, 0.1), (90_000, 3, 3 / 90_000)]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_leaf_may_have_just_the_least_weight(criterion, n, least, fraction, sign):
    x = np.arange(n)
    model = tree_for(criterion, min_weight_fraction_leaf=fraction, max_depth=1)
    tree = model.fit(sign * x[:, None], x < least - 1, np.full(n, 0.1)).tree_
    assert tree.n_node_samples.min() == least
