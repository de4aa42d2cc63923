"""Trees grown from histograms equal those grown from rows, which the oracle checks."""

import tracemalloc

import numpy as np
import pytest
from paths import taking
from samples import random_columns, random_target, random_weights
from scipy import sparse

from boskage import DecisionTreeRegressor, GradientBoostingClassifier, GradientBoostingRegressor
from boskage._kernels.histogram import histograms

ONE_PLAIN_TREE = {
    "n_estimators": 1,
    "learning_rate": 1,
    "l2_regularization": 0,
    "min_child_weight": 0,
    "init": "zero",
}
OPTIONS = [
    {"max_depth": 5},
    {"max_depth": None, "min_samples_leaf": 25},
    {"max_depth": None, "max_leaf_nodes": 60},
    {"max_depth": 4, "min_weight_fraction_leaf": 0.03},
    {"max_depth": 5, "monotonic_cst": [1, -1, 0, 1, 0, 0, 0]},
    {"max_depth": 5, "categorical_features": [2, 5, 6], "min_samples_leaf": 3},
]


def problem(seed, n):
    rng = np.random.default_rng(seed)
    X = np.column_stack([random_columns(rng, n), rng.integers([7, 300], size=(n, 2))])
    y = random_target(rng, X, "squared_error")
    X[rng.random(X.shape) < 0.1 * (seed % 2)] = np.nan
    return X, y, random_weights(rng, n)


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("seed", range(8))
def test_a_first_round_is_the_exact_tree(options, seed):
    X, y, w = problem(seed, [400, 3000, 20_000][seed % 3])
    with taking("histogram_split"):
        summed = GradientBoostingRegressor(**ONE_PLAIN_TREE, **options).fit(X, y, w)[0, 0]
    plain = DecisionTreeRegressor(**options).fit(X, y, w)
    np.testing.assert_allclose(summed.predict(X[w > 0]), plain.predict(X[w > 0]), atol=1e-7)
    large = [model.tree_.threshold[model.tree_.n_node_samples > 150] for model in (summed, plain)]
    np.testing.assert_array_equal(*map(np.sort, large))
    reached = np.bincount(summed.apply(X[w > 0]), minlength=summed.tree_.node_count)
    np.testing.assert_array_equal(reached, summed.tree_.n_node_samples * summed.tree_.is_leaf)
    np.testing.assert_allclose(summed.feature_importances_, plain.feature_importances_, atol=0.02)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_later_rounds_equal_those_of_sparse_input_which_has_no_bins(n_classes, seed):
    X, y, w = problem(seed, 6000)
    y = np.digitize(y, np.quantile(y, [0.97, 0.99][: n_classes - 1] if seed > 1 else [0.4, 0.7]))
    model = GradientBoostingClassifier(
        n_estimators=12, learning_rate=0.5, l2_regularization=seed, min_child_weight=1 + seed
    )
    with taking("histogram_split"):
        dense = model.fit(X, y, w).train_score_
    np.testing.assert_allclose(model.fit(sparse.csr_array(X), y, w).train_score_, dense, rtol=1e-8)


def test_an_outlier_does_not_blur_the_other_rows():
    x = np.arange(4000.0)[:, None]
    y = np.where(x[:, 0] == 3999, 1e15, (x[:, 0] > 1234) * 1e-3)
    model = GradientBoostingRegressor(**ONE_PLAIN_TREE).fit(x, y)
    np.testing.assert_allclose(model.predict(x), y, rtol=1e-9)


@pytest.mark.parametrize("options", [*OPTIONS, {"max_features": 3, "subsample": 0.7}])
def test_threads_change_nothing(options):
    X, y, w = problem(1, 30_000)
    one, three = (
        GradientBoostingRegressor(n_estimators=4, random_state=0, n_jobs=n, **options).fit(X, y, w)
        for n in (1, 3)
    )
    assert one.predict(X).tobytes() == three.predict(X).tobytes()
    assert one.apply(X).tobytes() == three.apply(X).tobytes()


@pytest.mark.parametrize("options", [{"max_leaf_nodes": 40}, {"max_depth": 9}, {"max_features": 9}])
def test_a_small_pool_of_histograms_saves_memory_and_changes_nothing(options, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.random((5000, 100))
    y = X[:, :20].sum(axis=1)
    model = GradientBoostingRegressor(n_estimators=2, random_state=0, n_jobs=1)
    model.set_params(**{"max_depth": None, "max_leaf_nodes": 60} | options)
    results, peaks = [], []
    for pool_bytes in (histograms.POOL_BYTES, 0):
        monkeypatch.setattr(histograms, "POOL_BYTES", pool_bytes)
        tracemalloc.start()
        results.append(model.fit(X, y).predict(X).tobytes())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert results[0] == results[1]
    assert peaks[1] < 0.7 * peaks[0]


@pytest.mark.parametrize("l2", [0, 30])
@pytest.mark.parametrize("seed", range(6))
def test_pruning_under_constraints_finds_the_splits_of_sparse_input(seed, l2):
    """The constraints oppose the target in places, so that the best cuts are often forbidden."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(5000, 4))
    y = np.sin(2 * X[:, :3]).sum(axis=1) + X[:, 0] * X[:, 3] + rng.normal(size=len(X))
    X[rng.random(X.shape) < 0.1 * (seed % 2)] = np.nan
    model = GradientBoostingRegressor(
        n_estimators=8, learning_rate=0.4, max_depth=5, l2_regularization=l2
    ).set_params(monotonic_cst=[1, -1, (-1) ** (seed // 2), 0])
    dense = model.fit(X, y).train_score_
    np.testing.assert_allclose(model.fit(sparse.csr_array(X), y).train_score_, dense, rtol=1e-9)
