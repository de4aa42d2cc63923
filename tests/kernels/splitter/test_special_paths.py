"""Shortcuts that only some shapes of data take, each against a way that has none."""

import numpy as np
import pytest
from oracle import assert_exact, assert_least_squares
from paths import taking
from samples import random_target, random_weights, tree_for

CASES = [("gini", 2), ("gini", 5), ("entropy", 3), ("squared_error", 0), ("poisson", 0)]


@pytest.mark.parametrize(("n_columns", "path"), [(3, "small_node"), (13, "wide_network")])
def test_every_length_of_the_sorting_network(n_columns, path):
    rng = np.random.default_rng(n_columns)
    for n in range(2, 131):
        X, y, w = rng.normal(size=(n, n_columns)), rng.normal(size=n), rng.lognormal(size=n)
        with taking(path) if n <= 128 else taking(avoiding=[path]):
            assert_least_squares(tree_for("squared_error", max_depth=1).fit(X, y, w), X, y, w)


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
@taking("full_lanes")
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
        with taking("common_key"):
            assert_exact(model.fit(X, y, w), X, y, w)
