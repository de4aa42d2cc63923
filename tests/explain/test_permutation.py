"""Out-of-bag importances equal a plain shuffle and a second prediction."""

import numpy as np
import pytest
from mixed import KINDS, mixed_frame, targets
from numpy.testing import assert_allclose, assert_array_equal
from samples import random_weights
from scipy import sparse
from sklearn.linear_model import LinearRegression

from boskage import (
    BaggingRegressor,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)


def shuffled(rows, seed):
    """Fisher and Yates's shuffle with the kernel's stream, SplitMix64."""
    rows, state, mask = list(rows), ~int(seed), 2**64 - 1
    for i in range(1, len(rows)):
        z = state = (state + 0x9E3779B97F4A7C15) & mask
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & mask
        z = (z ^ z >> 27) * 0x94D049BB133111EB & mask
        other = int(((z ^ z >> 31) >> 11) / 2**53 * (i + 1))
        rows[i], rows[other] = rows[other], rows[i]
    return np.array(rows)


def losses(tree, X, y):
    y = y.reshape(len(y), -1)
    if not hasattr(tree, "classes_"):
        return ((tree.predict(X).reshape(y.shape) - y) ** 2).mean(axis=1)
    shares, classes = tree.predict_proba(X), tree.classes_
    if y.shape[1] == 1:
        shares, classes = [shares], [classes]
    parts = zip(shares, classes, y.T, strict=True)
    return np.mean([((p - (c == t[:, None])) ** 2).sum(axis=1) / 2 for p, c, t in parts], axis=0)


def plain_importances(forest, X, y, weights):
    seeds = np.concatenate([seeds for _, seeds in forest._batches_])
    for tree, drawn, seed in zip(forest, forest.estimators_samples_, seeds, strict=True):
        rows = shuffled(np.setdiff1d(np.flatnonzero(weights), drawn), seed)
        part = X.iloc[rows]
        mixed = (part.assign(**{name: X[name].array[np.roll(rows, -1)]}) for name in X)
        rises = [losses(tree, table, y[rows]) - losses(tree, part, y[rows]) for table in mixed]
        yield np.average(rises, axis=1, weights=weights[rows])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_equals_shuffling_and_predicting(kind, seed):
    rng = np.random.default_rng(seed)
    X, y = mixed_frame(rng, 500)
    (classify, y), weights = targets(y)[kind], random_weights(rng, 500)
    forest = (RandomForestClassifier if classify else RandomForestRegressor)(
        2, min_samples_leaf=1 + 3 * seed, warm_start=True, random_state=seed
    )
    forest.fit(X, y, weights).set_params(n_estimators=3, bootstrap=False, max_samples=0.5)
    forest.fit(X, y, weights, groups=rng.integers(99, size=500))
    result = forest.oob_importances(X, y, weights)
    wanted = np.array(list(plain_importances(forest, X, y, weights)))
    assert_allclose(result.importances, wanted.T, atol=1e-12)
    assert_allclose(result.importances_mean, wanted.mean(axis=0), atol=1e-12)
    assert_allclose(result.importances_se, wanted.std(axis=0, ddof=1) / 3**0.5, atol=1e-12)


def test_a_weak_binary_signal_beats_continuous_noise():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(2, size=5000), rng.normal(size=5000)])
    y = rng.random(5000) < 0.35 + 0.3 * X[:, 0]
    forest = RandomForestClassifier(random_state=0).fit(X, y)
    signal, noise = forest.oob_importances(X, y).importances_mean
    assert forest.feature_importances_[1] > 0.8
    assert abs(noise) < 0.015 < 0.03 < signal


def test_a_linear_effect_costs_twice_its_variance():
    X = np.random.default_rng(0).random((5000, 3))
    y = X @ [6, 3, 0]
    result = BaggingRegressor(random_state=0).fit(X, y).oob_importances(X, y)
    assert_allclose(result.importances_mean, [6, 1.5, 0], rtol=0.05, atol=0.01)


@pytest.mark.parametrize("n_features", [5, 9000])
def test_same_for_any_threads_and_container(n_features):
    rng = np.random.default_rng(0)
    X = sparse.random_array((300, n_features), density=0.1, dtype=np.float32, rng=rng).toarray()
    y = X[:, 0] + rng.normal(size=300)
    forest = RandomForestRegressor(5, max_features=3, n_jobs=1, random_state=0).fit(X, y)
    wanted = forest.oob_importances(X, y).importances
    assert wanted.any()
    for same in X, np.asfortranarray(X, float), sparse.csc_array(X):
        assert_array_equal(forest.set_params(n_jobs=3).oob_importances(same, y).importances, wanted)


def test_trees_with_too_few_rows_left_out_do_not_count():
    X, y = np.arange(5.0)[:, None], np.arange(5.0)
    forest = RandomForestRegressor(30, random_state=0).fit(X, y)
    result = forest.oob_importances(X, y)
    too_few = [len(set(drawn)) > 3 for drawn in forest.estimators_samples_]
    assert any(too_few)
    assert_array_equal(np.isnan(result.importances[0]), too_few)
    assert_allclose(result.importances_mean, np.nanmean(result.importances))
    with pytest.raises(ValueError, match="No tree left out two rows"):
        forest.fit(X[:2], y[:2]).oob_importances(X[:2], y[:2])


def test_one_tree_has_no_standard_error():
    X, y = mixed_frame(np.random.default_rng(0), 50)
    assert np.isnan(RandomForestRegressor(1).fit(X, y).oob_importances(X, y).importances_se).all()


def test_refusals():
    X, y = np.arange(20.0)[:, None], np.arange(20.0)
    with pytest.raises(ValueError, match="X has 9 rows"):
        RandomForestRegressor(2).fit(X, y).oob_importances(X[:9], y[:9])
    with pytest.raises(ValueError, match="bootstrap=True"):
        ExtraTreesRegressor(2).fit(X, y).oob_importances(X, y)
    with pytest.raises(TypeError, match="own trees"):
        BaggingRegressor(LinearRegression()).fit(X, y).oob_importances(X, y)
