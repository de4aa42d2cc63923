"""The features that a node tries depend on its seed and its values, not on how they are stored."""

import numpy as np
import pytest
from paths import taking
from samples import assert_same_trees, random_target, tree_for
from scipy import sparse

import boskage as b


def mostly_zeros(n_rows, n_columns):
    rng = np.random.default_rng(n_columns)
    stored = rng.random((n_rows, n_columns)) < np.geomspace(0.6, 0.002, n_columns)
    return rng, rng.normal(size=stored.shape).round(1) * stored


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error"])
@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize(
    ("n_columns", "options"),
    [
        (7, {"max_features": 2}),
        (600, {"max_features": "sqrt"}),
        (600, {"max_features": 1}),
        (130, {"max_features": 0.5, "max_leaf_nodes": 80}),
        (130, {}),
    ],
)
def test_sparse_and_dense_give_one_tree(criterion, splitter, n_columns, options):
    rng, X = mostly_zeros(300, n_columns)
    y = random_target(rng, X, criterion)
    # Without weights this case has two cuts of exactly equal gain, and rounding breaks the tie.
    w = rng.uniform(0.5, 2, 300) if "max_leaf_nodes" in options else None
    dense, stored = (
        tree_for(criterion, splitter=splitter, random_state=0, **options).fit(table, y, w)
        for table in (X, sparse.csr_array(X))
    )
    assert_same_trees(dense, stored)


@pytest.mark.parametrize(
    "model",
    [
        b.RandomForestRegressor(4, max_features="sqrt"),
        b.ExtraTreesRegressor(4),
        b.BaggingRegressor(b.ExtraTreeRegressor(max_features=3), 4, bootstrap_features=True),
        b.GradientBoostingRegressor(n_estimators=4, max_features=5, max_depth=5),
    ],
    ids=["forest", "extra", "bagging", "boosting"],
)
def test_sparse_and_dense_give_one_ensemble(model):
    rng, X = mostly_zeros(2500, 60)
    y = random_target(rng, X, "squared_error")
    dense = model.set_params(random_state=0).fit(X, y).predict(X)
    np.testing.assert_allclose(model.fit(sparse.csr_array(X), y).predict(X), dense, atol=1e-9)


@pytest.mark.parametrize(("n_varying", "n_columns"), [(3, 3), (16, 16), (21, 21), (5, 2000)])
def test_features_that_vary_are_drawn_equally_often(n_varying, n_columns):
    X = sparse.csr_array(np.outer([0.0, 1.0], np.arange(n_columns) < n_varying))
    forest = b.RandomForestRegressor(3000, max_features=1, bootstrap=False, random_state=0)
    counts = forest.fit(X, [0, 1]).feature_importances_[:n_varying] * 3000
    expected = 3000 / n_varying
    assert np.abs(counts - expected).max() < 4 * expected**0.5


def test_sorting_a_small_pool_gives_the_order_of_the_permutation():
    """A stump on the dense table knows of no constant column, so it draws from all."""
    X = np.outer([0.0, 1.0], np.arange(3000) % 500 == 7)
    for seed in range(20):
        model = b.DecisionTreeRegressor(max_features=1, random_state=seed)
        with taking(avoiding=["sorted_pool"]):
            drawn = model.fit(X, [0, 1]).tree_.feature[0]
        with taking("sorted_pool"):
            assert model.fit(sparse.csr_array(X), [0, 1]).tree_.feature[0] == drawn
