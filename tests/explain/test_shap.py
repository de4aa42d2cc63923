"""SHAP values equal Shapley's definition, and stay exact in deep trees."""

import math
from fractions import Fraction
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from mixed import KINDS, child_for, encoded, mixed_frame, targets
from numpy.testing import assert_allclose, assert_array_equal
from samples import random_weights
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression

from boskage import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingRegressor,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from boskage._model import Ensemble
from boskage._table import Table
from boskage.explain.interventional import interventional_values
from boskage.explain.shap import interaction_values


def worth(tree, row):
    """For each subset of the features, as a bit mask, the expected value given only those."""
    subsets = np.arange(2**tree.n_features)
    reach = np.ones((tree.node_count, len(subsets)))
    covers = tree.weighted_n_node_samples
    for node in np.flatnonzero(~tree.is_leaf):
        known = subsets >> tree.feature[node] & 1
        for child in tree.children_left[node], tree.children_right[node]:
            taken = child == child_for(tree, node, row)
            reach[child] = reach[node] * np.where(known, taken, covers[child] / covers[node])
    return reach[tree.is_leaf].T @ tree.node_values()[tree.is_leaf]


def path_dependent_game(ensemble, row):
    game = np.zeros((2 ** len(row), len(ensemble.offset)))
    for tree, weight, first in zip(ensemble.trees, ensemble.weights, ensemble.columns, strict=True):
        part = worth(tree, row)
        game[:, first : first + part.shape[1]] += weight * part / ensemble.divisor
    return game if game.shape[1] > 1 else game[:, 0]


def interventional_game(ensemble, row, background):
    known = np.arange(2 ** len(row))[:, None, None] >> np.arange(len(row)) & 1
    mixed = np.where(known, row, background).reshape(-1, len(row))
    raw = ensemble.predict(Table([mixed]), 1, np.squeeze)
    return raw.reshape(len(known), len(background), *raw.shape[1:]).mean(axis=1)


def shapley(game):
    p = len(game).bit_length() - 1
    values = np.zeros((p, *game.shape[1:]))
    for j in range(p):
        for subset in (s for s in range(2**p) if not s >> j & 1):
            orders = p * math.comb(p - 1, subset.bit_count())
            values[j] += (game[subset | 1 << j] - game[subset]) / orders
    return values


def interactions(game):
    """Half of the change that knowing one feature makes to the others' Shapley values."""
    values = shapley(game)
    p, subsets = len(values), np.arange(len(game))
    pairs = np.zeros((p, *values.shape))
    for j in range(p):
        without = subsets[subsets >> j & 1 == 0]
        pairs[j, np.arange(p) != j] = shapley(game[without | 1 << j] - game[without]) / 2
        pairs[j, j] = values[j] - pairs[j].sum(axis=0)
    return pairs


def assert_is_shapley(model, X):
    ensemble, rows = model._ensemble_, encoded(model, X)
    assert_close = partial(assert_allclose, rtol=0, atol=1e-11, strict=True)
    games = [path_dependent_game(ensemble, row) for row in rows]
    assert_close(model.shap_values(X), np.array(list(map(shapley, games))))
    assert_close(model.shap_interaction_values(X), np.array(list(map(interactions, games))))
    games = [interventional_game(ensemble, row, rows[1:]) for row in rows]
    assert_close(model.shap_values(X, background=X[1:]), np.array(list(map(shapley, games))))
    assert_close(model.expected_value(X[1:]), games[0][0])


def total(model, X):
    return model.shap_values(X).sum(axis=1) + model.expected_value_


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_equals_brute_force(kind, seed):
    rng = np.random.default_rng(seed)
    X, y = mixed_frame(rng, 200)
    classify, y = targets(y)[kind]
    forest = RandomForestClassifier if classify else RandomForestRegressor
    model = forest(3, min_samples_leaf=1 + 3 * seed, max_features=2, random_state=seed)
    model.fit(X, y, random_weights(rng, 200))
    assert_is_shapley(model, mixed_frame(rng, 6)[0])
    predicted = model.predict_proba(X) if classify else model.predict(X)
    assert_allclose(
        total(model, X), np.hstack(predicted) if kind == "two labels" else predicted, atol=1e-11
    )


def test_bagging_on_some_columns_and_pruned_trees():
    X, y = mixed_frame(np.random.default_rng(0), 150)
    assert_is_shapley(BaggingRegressor(max_features=3, random_state=0).fit(X, y), X[:3])
    assert_is_shapley(DecisionTreeClassifier().fit(X, y > 1).prune(n_leaves=6), X[:9])


@pytest.mark.parametrize("kind", ["two classes", "five classes"])
@pytest.mark.parametrize("booster", [AdaBoostClassifier, GradientBoostingClassifier])
def test_boosted_classes_add_up_before_the_link(booster, kind):
    rng = np.random.default_rng(0)
    X, y = mixed_frame(rng, 300)
    model = booster(n_estimators=6, random_state=0)
    model.fit(X, targets(y)[kind][1], random_weights(rng, 300))
    assert_is_shapley(model, X[:4])
    raw, shares = total(model, X), model.predict_proba(X)
    if raw.ndim == 1:
        assert_allclose(expit(raw), shares[:, 1])
    else:
        assert_allclose(softmax(raw, axis=1), shares)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "poisson"])
def test_boosted_numbers_add_up_before_the_link(loss):
    X, y = mixed_frame(np.random.default_rng(0), 300)
    model = GradientBoostingRegressor(n_estimators=6, loss=loss, subsample=0.7, random_state=0)
    assert_is_shapley(model.fit(X, abs(y)), X[:4])
    link = np.exp if loss == "poisson" else np.asarray
    assert_allclose(link(total(model, X)), model.predict(X))


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, DecisionTreeClassifier])
def test_adds_up_in_deep_trees(kind):
    rng = np.random.default_rng(0)
    X, y = rng.random((600, 200)) < 0.02, rng.normal(size=600)
    classify = kind is DecisionTreeClassifier
    model = kind().fit(X, rng.integers(9, size=600) if classify else y)
    assert model.get_depth() > (60 if classify else 130)
    assert_allclose(
        total(model, X), model.predict_proba(X) if classify else model.predict(X), atol=1e-11
    )


def test_interactions_and_a_background_keep_their_accuracy_in_a_deep_tree():
    """Along a chain, the last leaf is a product of one factor for each feature."""
    n = 150
    X, y = np.eye(n + 1, n), 1.5 ** np.arange(n + 1)[::-1]
    grown = DecisionTreeRegressor(criterion="poisson").fit(X, y / y[0])
    assert grown.get_depth() > 50
    tree, rows = grown.tree_, X[-1:]
    last = grown.apply(rows)[0]
    product = tree.with_arrays(values=(np.arange(tree.node_count) == last)[:, None] * 1.0)
    path = grown.decision_path(rows).indices
    features, covers = tree.feature[path[:-1]], tree.weighted_n_node_samples[path]
    fractions = [Fraction(int(below), int(above)) for above, below in pairwise(covers)]
    pairs = interaction_values(Ensemble.mean_of([product]), Table([rows]), 1)[0]
    for i, j in (0, 1), (3, len(features) - 1):
        by_size = np.array([Fraction(1)])  # the worth of the others' subsets of each size
        for fraction in np.delete(fractions, [i, j]):
            by_size = np.convolve(by_size, np.array([fraction, 1]))
        m = len(by_size)
        mean = sum(worth / (m * math.comb(m - 1, k)) for k, worth in enumerate(by_size))
        wanted = mean * (1 - fractions[i]) * (1 - fractions[j]) / 2
        assert_allclose(pairs[features[i], features[j]], float(wanted), rtol=1e-11)

    values = interventional_values(Ensemble.mean_of([product]), Table([rows]), Table([rows + 1]), 1)
    assert_allclose(values[0, features], 1 / len(features), rtol=1e-13)


def test_adds_up_along_a_chain_of_over_a_thousand_features():
    n = 2000
    X, y = sparse.eye_array(n + 1, n, format="csr"), 1.03 ** np.arange(n + 1)[::-1]
    y[-1] = 0
    model = DecisionTreeRegressor(criterion="poisson").fit(X, y / y[0])
    assert model.get_depth() > 1000
    assert_allclose(total(model, X[::97]), model.predict(X[::97]), atol=1e-11)


def test_a_large_offset_costs_no_digits():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 4)), rng.integers(2, size=200)
    near, far = (DecisionTreeRegressor().fit(X, y + c).shap_values(X) for c in (0, 1e12))
    assert_allclose(far, near, atol=1e-12)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # as shap sets up its plots
def test_equals_the_shap_package():
    import shap

    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 40)).astype(np.float32)
    model = DecisionTreeClassifier(max_depth=12).fit(X, rng.integers(3, size=500))
    tree = model.tree_
    arrays = {
        "children_left": tree.children_left,
        "children_right": tree.children_right,
        "children_default": tree.children_left,
        "features": tree.feature,
        "thresholds": tree.threshold,
        "values": tree.node_values(),
        "node_sample_weight": tree.weighted_n_node_samples.copy(),
    }
    peer = shap.TreeExplainer({"trees": [arrays]})
    assert_allclose(model.shap_values(X[:50]), peer.shap_values(X[:50]), atol=1e-10, strict=True)
    assert_allclose(model.expected_value_, peer.expected_value)
    wanted = peer.shap_interaction_values(X[:5])
    assert_allclose(model.shap_interaction_values(X[:5]), wanted, atol=1e-10, strict=True)
    peer = shap.TreeExplainer({"trees": [arrays]}, X[50:90])
    wanted = peer.shap_values(X[:20], check_additivity=False)
    assert_allclose(model.shap_values(X[:20], background=X[50:90]), wanted, atol=1e-6, strict=True)


@pytest.mark.parametrize("method", ["values", "interactions", "background"])
def test_same_for_any_threads_container_and_chunks(monkeypatch, method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(333, 6)).astype(np.float32) * (rng.random((333, 6)) < 0.5)
    X[rng.random(X.shape) < 0.05] = np.nan
    model = RandomForestClassifier(9, n_jobs=1, random_state=0).fit(X, rng.integers(4, size=333))
    explain = {
        "values": model.shap_values,
        "interactions": model.shap_interaction_values,
        "background": partial(model.shap_values, background=X[:9]),
    }[method]
    monkeypatch.setattr("boskage.explain.interventional._BLOCK_ROWS", 100)
    wanted = explain(X)
    model.set_params(n_jobs=3)
    for same in X, np.asfortranarray(X, float), sparse.csc_array(X):
        assert_array_equal(explain(same), wanted)
    monkeypatch.setattr("boskage.explain.shap._CHUNK_CELLS", 1)
    monkeypatch.setattr("boskage.explain.interventional._CHUNK_CELLS", 100)
    assert_allclose(explain(X[:70]), wanted[:70], atol=1e-14)
    assert_allclose(explain(X[7:8]), wanted[7:8], atol=1e-14)


@pytest.mark.parametrize("options", [{}, {"loss": "quantile", "alpha": [0.2, 0.8]}])
def test_an_offset_column_is_a_main_effect(options):
    X, y = mixed_frame(np.random.default_rng(0), 100)
    X["known"] = np.sin(y)
    model = GradientBoostingRegressor(n_estimators=3, offset_column="known", **options).fit(X, y)
    assert_allclose(model.shap_interaction_values(X).sum(axis=2), model.shap_values(X), atol=1e-12)
    values = model.shap_values(X, background=X[:9])
    assert_allclose(values[:, -1].T - X.known.to_numpy(), -X.known[:9].mean())
    raw = values.sum(axis=1) + model.expected_value(X[:9])
    assert_allclose(np.sort(raw) if options else raw, model.predict(X))


def test_a_bad_background_is_named():
    model = DecisionTreeRegressor().fit(np.eye(3), [1, 2, 3])
    for background in np.eye(2), np.empty((0, 3)):
        with pytest.raises(ValueError, match="background must be a table like X"):
            model.shap_values(np.eye(3), background=background)


def test_what_is_never_split_gets_nothing():
    X = np.column_stack([np.arange(9), np.ones(9)])
    assert not DecisionTreeRegressor().fit(X, X[:, 0]).shap_values(X)[:, 1].any()
    stump = DecisionTreeClassifier().fit(X, ["a"] * 9)
    assert_array_equal(stump.shap_values(X), np.zeros((9, 2)), strict=True)
    assert_array_equal(stump.shap_values(X, background=X), np.zeros((9, 2)), strict=True)
    assert_array_equal(stump.shap_interaction_values(X), np.zeros((9, 2, 2)), strict=True)
    assert stump.expected_value_ == 1


def test_wide_sparse_rows_give_the_values_of_their_used_columns():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(99, 3)), rng.integers(2, size=99)
    places = [5, 70_000, 99_999]
    wide = sparse.csr_array((X.ravel(), places * 99, np.arange(100) * 3))
    values = DecisionTreeClassifier(min_samples_leaf=9).fit(wide, y).shap_values(wide[:4])
    wanted = DecisionTreeClassifier(min_samples_leaf=9).fit(X, y).shap_values(X[:4])
    assert_array_equal(values[:, places], wanted)
    assert np.count_nonzero(values) == np.count_nonzero(wanted) > 0


def test_refuses_what_is_no_sum_of_trees():
    with pytest.raises(NotFittedError):
        DecisionTreeRegressor().shap_values([[1]])
    for model in BaggingRegressor(LinearRegression()), AdaBoostRegressor(random_state=0):
        model.fit(np.arange(30)[:, None], np.arange(30))
        assert not hasattr(model, "expected_value_")
        with pytest.raises(TypeError, match="SHAP needs a sum of boskage's own trees"):
            model.shap_values([[1]])
