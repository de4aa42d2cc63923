"""Monotonic constraints, and the least weight of a leaf."""

import numpy as np
import pytest
from samples import tree_for

from boskage import DecisionTreeRegressor, GradientBoostingRegressor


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
