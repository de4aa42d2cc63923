"""Shortcuts that only some shapes of data take, each against a way that has none."""

import numpy as np
import pytest
from oracle import assert_exact, assert_least_squares
from samples import assert_same_trees, random_target, random_weights, tree_for
from scipy import sparse

from boskage import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

CASES = [("gini", 2), ("gini", 5), ("entropy", 3), ("squared_error", 0), ("poisson", 0)]


@pytest.mark.parametrize("n_columns", [3, 13])  # half of the lanes, and nearly all
def test_every_length_of_the_sorting_network(n_columns):
    rng = np.random.default_rng(n_columns)
    for n in range(2, 131):
        X, y, w = rng.normal(size=(n, n_columns)), rng.normal(size=n), rng.lognormal(size=n)
        assert_least_squares(tree_for("squared_error", max_depth=1).fit(X, y, w), X, y, w)


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
def test_more_features_than_lanes_with_missing_values(criterion, n_classes):
    """A feature with missing values takes two lanes, so one comes upon the last free lane."""
    rng = np.random.default_rng(0)
    X = rng.integers(4, size=(40, 37)).astype(float)
    y, w = random_target(rng, X, criterion, n_classes), rng.lognormal(size=40)
    X[:, 1::2] = np.where(rng.random((40, 18)) < 0.2, np.nan, X[:, 1::2])
    X[0, 2:15] = np.nan
    assert_exact(tree_for(criterion, max_depth=3).fit(X, y, w), X, y, w)


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
@pytest.mark.parametrize("common", [-9, 0, 9, np.nan])
def test_a_common_key_is_passed_over(criterion, n_classes, common):
    rng = np.random.default_rng(1)
    for decimals, min_rows in (0, 1), (9, 1), (9, 30):  # a bucket for each key, and for several
        x = rng.normal(size=700).round(decimals)
        y, w = random_target(rng, x[:, None], criterion, n_classes), random_weights(rng, 700)
        X = np.where(rng.random(700) < 0.85, common, x)[:, None]
        model = tree_for(criterion, max_depth=2, min_samples_leaf=min_rows)
        assert_exact(model.fit(X, y, w), X, y, w)


def test_packed_ranks_of_mixed_widths():
    """Whichever column of three slabs decides the class, a stump finds its very cut."""
    rng = np.random.default_rng(2)
    sizes = rng.choice([1, 2, 3, 4, 5, 16, 17, 128, 256, 257, 600], 135)
    X = rng.permuted(np.arange(600.0)[:, None] % sizes, axis=0)
    X[:40, ::7] = np.nan
    for j in np.flatnonzero(sizes > 1):
        cut = rng.choice(np.unique(X[40:, j])[:-1])
        y = X[:, j] > cut
        stump = tree_for("gini", max_depth=1, n_jobs=1).fit(X, y)
        np.testing.assert_array_equal(stump.predict(X), y)
    y = rng.normal(size=600)
    dense, apart = (
        tree_for("squared_error", min_samples_leaf=5).fit(table, y)
        for table in (X, sparse.csr_array(X))
    )
    assert_same_trees(dense, apart)


def sharing_columns(rng, n):
    """Few values, and few combinations of them."""
    level = rng.integers(5, size=n)
    return np.column_stack([np.eye(5)[level], level % 3, np.where(level, level // 2, np.nan)])


def listed_columns(rng, n):
    """Many values, but nearly always the same one: the lowest, a middle one, or a missing one."""
    commons = np.resize([-9, 0, np.nan], 9)
    return np.where(rng.random((n, 9)) < 0.04, rng.normal(size=(n, 9)).round(1), commons)


def plain_columns(rng, n):
    return rng.normal(size=(n, 1)).round(2)


@pytest.mark.parametrize(("l2", "min_rows"), [(0, 1), (3, 20)])
@pytest.mark.parametrize(
    "kinds", [[sharing_columns], [listed_columns], [sharing_columns, plain_columns, listed_columns]]
)
def test_shared_and_listed_columns(kinds, l2, min_rows):
    rng = np.random.default_rng(3)
    X, w = np.hstack([kind(rng, 4000) for kind in kinds]), rng.lognormal(size=4000)
    y = np.sin(np.nan_to_num(X)) @ rng.normal(size=X.shape[1]) + rng.normal(size=4000)
    options = {"l2_regularization": l2, "min_samples_leaf": min_rows, "init": "zero"}
    one, two = (
        GradientBoostingRegressor(n_estimators=1, max_depth=4, n_jobs=n, **options).fit(X, y, w)
        for n in (1, 2)
    )
    assert_least_squares(one[0, 0], X, y, w / w.mean(), l2)
    assert one.predict(X).tobytes() == two.predict(X).tobytes()


@pytest.mark.parametrize("options", [{}, {"subsample": 0.7, "max_features": 5, "ccp_alpha": 1e-4}])
def test_classes_side_by_side_equal_those_of_one_team(options):
    """Two threads each take whole classes of the four, and three share each tree."""
    rng = np.random.default_rng(4)
    X = np.hstack([kind(rng, 4000) for kind in (plain_columns, sharing_columns, listed_columns)])
    y = random_target(rng, X, "gini", 4)
    models = (
        GradientBoostingClassifier(n_estimators=2, random_state=0, n_jobs=n, **options).fit(X, y)
        for n in (1, 2, 3)
    )
    assert len({model.decision_function(X).tobytes() for model in models}) == 1


@pytest.fixture(scope="module")
def wide():
    """Too wide for four rows to be spread at once. It stores NaN, negative values and zeros."""
    rng = np.random.default_rng(5)
    X = np.zeros((200, 8200), np.float32)
    X[:, ::400] = rng.choice([0, -2, -1, 1, 3, np.nan], (200, 21), p=[0.6] + [0.08] * 5)
    X[:, 0] = rng.integers(5, size=200)
    stored = (X != 0) | (rng.random(X.shape) < 0.1) & X.any(axis=0)
    return X, sparse.csr_array((X[stored], stored.nonzero()), X.shape), rng.integers(3, size=200)


@pytest.mark.parametrize("kind", [RandomForestClassifier, RandomForestRegressor])
def test_crowds_equal_dense_rows(wide, kind):
    X, thin, y = wide
    forest = kind(5, random_state=0, n_jobs=1).fit(thin, y)
    for n in 1, 63, 64, 65, 200:
        np.testing.assert_array_equal(forest.apply(thin[:n]), forest.apply(X[:n]))
    assert forest.predict(thin).tobytes() == forest.predict(X).tobytes()


def test_crowds_of_rows_that_are_out_of_bag(wide):
    X, thin, y = wide
    forest = RandomForestRegressor(20, oob_score=True, random_state=0, n_jobs=1).fit(thin, y)
    each = np.array([tree.predict(X) for tree in forest])
    left_out = [~np.isin(np.arange(200), drawn) for drawn in forest.estimators_samples_]
    np.testing.assert_allclose(forest.oob_prediction_, each.mean(axis=0, where=left_out))


def test_crowds_at_splits_of_categories(wide):
    """Only the kernel takes sparse codes."""
    X, thin, y = wide
    forest = RandomForestRegressor(5, max_features=None, categorical_features=[0], random_state=0)
    ensemble = forest.fit(X, y)._ensemble_
    assert any(tree.is_categorical.any() for tree in ensemble.trees)
    leaves = np.empty((200, 5), np.int64)
    ensemble.predictor.apply(thin, leaves, None)
    np.testing.assert_array_equal(leaves, forest.apply(X))
