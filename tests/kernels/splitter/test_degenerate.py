"""Targets and columns that could make a tree needlessly deep, or its cuts useless."""

import numpy as np
import pytest
from oracle import assert_exact
from samples import assert_same_trees, tree_for
from scipy import sparse

from boskage import ExtraTreeRegressor

CRITERIA = ["gini", "entropy", "squared_error", "poisson", "absolute_error"]


def test_absolute_error_on_a_mostly_zero_target():
    rng = np.random.default_rng(0)
    X = rng.random((4000, 5))
    y = (X[:, 0] + rng.lognormal(size=4000)) * (rng.random(4000) < 0.2)
    model = tree_for("absolute_error").fit(X, y)
    assert model.get_depth() < 100
    np.testing.assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("categorical", [None, [0]])
def test_cuts_that_gain_nothing_halve_the_node(criterion, categorical):
    """Each value has one row of each target."""
    X, y = np.arange(512.0).repeat(2)[:, None], np.tile([1, 2], 512)
    model = tree_for(criterion, categorical_features=categorical).fit(X, y)
    assert (model.get_depth(), model.get_n_leaves()) == (9, 512)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_most_even_cut_is_sought_in_all_features_by_weight(criterion):
    x = np.arange(300.0).repeat(2)
    X, y = np.column_stack([x == 0, x]), np.tile([1, 2], 300)
    w = np.where(x < 100, 4.0, 1.0)
    model = tree_for(criterion, max_depth=2).fit(X, y, w)
    assert (model.tree_.feature[0], model.tree_.threshold[0]) == (1, 74.5)
    assert_exact(model, X, y, w)
    assert_same_trees(model, tree_for(criterion, max_depth=2).fit(sparse.csr_array(X), y, w))


@pytest.mark.filterwarnings("ignore:.*class")
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_class_for_each_row(criterion):
    X = np.random.default_rng(0).random((1024, 3))
    assert tree_for(criterion).fit(X, np.arange(1024)).get_depth() <= 11


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_random_thresholds_lie_among_the_finite_values(container, criterion):
    x = np.linspace(0, 1, 50)
    spoiled = np.r_[-np.inf, x, np.inf]
    for seed in range(10):
        model = ExtraTreeRegressor(criterion=criterion, random_state=seed)
        clean = model.fit(container(x[:, None]), x).tree_.threshold[0]
        model.fit(container(spoiled[:, None]), np.arange(52))
        assert model.tree_.threshold[0] == clean
        np.testing.assert_array_equal(model.predict(spoiled[:, None]), np.arange(52))


@pytest.mark.parametrize("x", [[-np.inf, np.inf], [0, np.inf], [-np.inf, 0], [-np.inf, 0, np.inf]])
def test_random_thresholds_split_off_infinities(x):
    X, y = np.array(x)[:, None], np.arange(len(x))
    for seed in range(5):
        np.testing.assert_array_equal(ExtraTreeRegressor(random_state=seed).fit(X, y).predict(X), y)
