"""Rows of a very wide, sparse table reach the leaves that their dense forms do."""

import numpy as np
import pytest
from paths import taking
from scipy import sparse

from boskage import (
    RandomForestClassifier,
    RandomForestRegressor,
)


@pytest.fixture(scope="module")
def wide():
    """Too wide for four rows to be made dense at once. It stores NaN, negative values and zeros."""
    rng = np.random.default_rng(5)
    X = np.zeros((200, 8200), np.float32)
    X[:, ::400] = rng.choice([0, -2, -1, 1, 3, np.nan], (200, 21), p=[0.6] + [0.08] * 5)
    X[:, 0] = rng.integers(5, size=200)
    stored = (X != 0) | (rng.random(X.shape) < 0.1) & X.any(axis=0)
    return X, sparse.csr_array((X[stored], stored.nonzero()), X.shape), rng.integers(3, size=200)


@pytest.mark.parametrize("kind", [RandomForestClassifier, RandomForestRegressor])
@taking("sparse_traversal")
def test_sparse_rows_equal_dense_rows(wide, kind):
    X, thin, y = wide
    forest = kind(5, random_state=0, n_jobs=1).fit(thin, y)
    for n in 1, 63, 64, 65, 200:
        np.testing.assert_array_equal(forest.apply(thin[:n]), forest.apply(X[:n]))
    assert forest.predict(thin).tobytes() == forest.predict(X).tobytes()


@taking("sparse_traversal")
def test_sparse_rows_that_are_out_of_bag(wide):
    X, thin, y = wide
    forest = RandomForestRegressor(20, oob_score=True, random_state=0, n_jobs=1).fit(thin, y)
    each = np.array([tree.predict(X) for tree in forest])
    left_out = [~np.isin(np.arange(200), drawn) for drawn in forest.estimators_samples_]
    np.testing.assert_allclose(forest.oob_prediction_, each.mean(axis=0, where=left_out))


@taking("sparse_traversal")
def test_sparse_rows_at_splits_of_categories(wide):
    """Only the kernel takes sparse codes."""
    X, thin, y = wide
    forest = RandomForestRegressor(5, max_features=None, categorical_features=[0], random_state=0)
    ensemble = forest.fit(X, y)._ensemble_
    assert any(tree.is_categorical.any() for tree in ensemble.trees)
    leaves = np.empty((200, 5), np.int64)
    ensemble.predictor.apply(thin, leaves, None)
    np.testing.assert_array_equal(leaves, forest.apply(X))


@pytest.mark.parametrize("n_jobs", [1, 3])
@taking("vectorised_traversal")
def test_many_sparse_rows_are_swept_through_small_trees(wide, n_jobs):
    X, thin, y = wide
    forest = RandomForestRegressor(60, max_depth=4, random_state=0, n_jobs=n_jobs).fit(thin, y)
    rows = np.random.default_rng(0).integers(200, size=2501)
    one_by_one = np.concatenate([forest.apply(row[None]) for row in X])
    np.testing.assert_array_equal(forest.apply(thin[rows]), one_by_one[rows])
