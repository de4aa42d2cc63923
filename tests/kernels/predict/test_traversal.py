"""Many rows sweep small trees, and few rows descend them. Both match the thresholds' meaning."""

import numpy as np
import pytest
from oracle import goes_left
from paths import taking

from boskage import DecisionTreeRegressor, ExtraTreesRegressor, RandomForestClassifier

EXTREMES = [-np.inf, -1e300, -1e-300, 0, 1e-300, 1e300, np.inf, np.nan]


def plain_leaves(model, X):
    tree, at = model.tree_, np.zeros(len(X), int)
    for node in np.flatnonzero(tree.children_left >= 0):
        left = goes_left(model, node, X[:, tree.feature[node]].astype(float))
        at = np.where(at == node, tree.children_right[node] - left, at)
    return at


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("seed", range(4))
def test_values_at_and_beside_each_threshold(dtype, seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [rng.normal(size=400), rng.choice(EXTREMES, 400), rng.integers(9, size=400)]
    )
    model = DecisionTreeRegressor(max_leaf_nodes=60, categorical_features=[2] * (seed == 0))
    thresholds = model.fit(X, np.sin(X[:, 0]) + rng.normal(size=400)).tree_.threshold.astype(dtype)
    near = [thresholds, *(np.nextafter(thresholds, dtype(end)) for end in (-np.inf, np.inf))]
    rows = X[rng.integers(400, size=3000)].astype(dtype)
    rows[:, :2] = rng.choice(np.concatenate([*near, dtype(EXTREMES)]), (3000, 2))
    expected = plain_leaves(model, rows)
    with taking("vectorised_traversal"):
        np.testing.assert_array_equal(model.apply(rows), expected)
    with taking("interleaved_traversal"):
        np.testing.assert_array_equal(np.hstack([*map(model.apply, np.split(rows, 100))]), expected)


@pytest.mark.parametrize("max_depth", [3, None])
def test_a_row_gets_the_same_bits_in_any_batch(max_depth):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 5)), rng.integers(3, size=3000)
    forest = RandomForestClassifier(20, max_depth=max_depth).fit(X, y)
    alone = np.vstack([forest.predict_proba(row[None]) for row in X[-100:]])
    assert forest.predict_proba(X)[-100:].tobytes() == alone.tobytes()


@pytest.mark.parametrize("n_levels", [20, 70, 250, 900])
@taking("vectorised_traversal", "interleaved_traversal")
def test_sets_of_any_size_in_each_traversal(n_levels):
    rng = np.random.default_rng(n_levels)
    X = np.column_stack([rng.integers(n_levels, size=9000), rng.normal(size=9000)])
    y = rng.normal(size=n_levels)[X[:, 0].astype(int)] + X[:, 1]
    X[rng.random(X.shape) < 0.05] = np.nan
    model = DecisionTreeRegressor(max_depth=4, categorical_features=[0]).fit(X, y)
    expected = plain_leaves(model, X)
    for n_parts in (1, 200, 900):
        parts = np.split(X, n_parts)
        np.testing.assert_array_equal(np.hstack([*map(model.apply, parts)]), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n_trees", "n_leaves"), [(1, 256), (60, 40), (3, 2)])
def test_trees_that_share_codes(dtype, n_trees, n_leaves):
    """Their thresholds and sets fill several columns of codes for each feature."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(1500, 2)), rng.integers(40, size=1500)]).astype(dtype)
    X[rng.random(X.shape) < 0.1] = np.nan
    forest = ExtraTreesRegressor(n_trees, max_leaf_nodes=n_leaves, categorical_features=[2])
    forest.set_params(random_state=0).fit(X, rng.normal(size=1500))
    with taking("vectorised_traversal"):
        leaves, sums = forest.apply(X), forest.predict(X)
    for t in range(0, n_trees, 7):
        np.testing.assert_array_equal(leaves[:, t], plain_leaves(forest[t], X))
    with taking("interleaved_traversal"):
        assert np.hstack([*map(forest.predict, np.split(X, 30))]).tobytes() == sums.tobytes()
