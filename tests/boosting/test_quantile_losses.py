"""The leaves of the losses that have no curvature, against brute force."""

import numpy as np
import pytest

from boskage import GradientBoostingRegressor
from boskage._kernels.common.threads import ThreadPool
from boskage._kernels.objective.quantiles import quantiles_by_group

VALUES = {
    "random": lambda rng, n: rng.normal(size=n),
    "tied": lambda rng, n: rng.integers(4, size=n).astype(float),
    "constant": lambda rng, n: np.full(n, 0.1),
    "rising": lambda rng, n: np.arange(n, dtype=float),
    "falling": lambda rng, n: -np.arange(n, dtype=float),
    "peaked": lambda rng, n: -np.abs(np.arange(n) - n / 2),
}
WEIGHTS = {
    "even": lambda rng, n: np.full(n, 0.1),
    "counts": lambda rng, n: rng.integers(3, size=n).astype(float),
    "uneven": lambda rng, n: rng.lognormal(size=n),
}


def best_step(values, weights, share):
    """The middle of the values with the least pinball loss."""
    if not weights.any():
        return 0
    tried = values[weights > 0]
    residuals = values - tried[:, None]
    losses = (weights * residuals * (share - (residuals < 0))).sum(axis=1)
    best = tried[losses <= losses.min() * (1 + 1e-12)]
    return best.min() / 2 + best.max() / 2


@pytest.mark.parametrize("share", [1e-13, 0.1, 0.5, 0.75, 1 - 1e-13])
@pytest.mark.parametrize("weighting", WEIGHTS)
@pytest.mark.parametrize("shape", VALUES)
def test_quantiles_have_the_least_loss(shape, weighting, share):
    rng = np.random.default_rng(0)
    values, weights = VALUES[shape](rng, 1000), WEIGHTS[weighting](rng, 1000)
    groups = np.minimum(rng.geometric(0.1, 1000), 79).astype(np.uint32)
    expected = [best_step(values[groups == g], weights[groups == g], share) for g in range(80)]
    for size in 1, 3:
        found = quantiles_by_group(values, weights, groups, 80, share, ThreadPool(size))
        np.testing.assert_array_equal(found, expected)


def test_a_reach_adds_the_mean_of_the_clipped_distances():
    rng = np.random.default_rng(0)
    values, weights = rng.standard_cauchy(5000), rng.random(5000)
    groups = rng.integers(9, size=5000, dtype=np.uint32)
    medians = quantiles_by_group(values, weights, groups, 9, 0.5, ThreadPool(1))
    pulls = np.bincount(groups, weights * np.clip(values - medians[groups], -2, 2))
    alone, shared = (
        quantiles_by_group(values, weights, groups, 9, 0.5, ThreadPool(n), 2) for n in (1, 3)
    )
    np.testing.assert_allclose(alone, medians + pulls / np.bincount(groups, weights))
    np.testing.assert_array_equal(alone, shared)


@pytest.mark.parametrize("shape", VALUES)
def test_no_order_takes_quadratic_time(shape):
    n = 10**6
    values = VALUES[shape](np.random.default_rng(0), n)
    found = quantiles_by_group(values, np.ones(n), np.zeros(n, np.uint32), 1, 0.5, ThreadPool(1))
    assert found == np.median(values)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_selection_ends_on_the_residuals_of_a_diverged_fit(value):
    values, groups = np.full(50, value), np.zeros(50, np.uint32)
    found = quantiles_by_group(values, np.ones(50), groups, 1, 0.5, ThreadPool(1))
    np.testing.assert_array_equal(found, [value])


def test_the_absolute_error_seeks_the_median_whatever_alpha_is():
    X, y = np.zeros((5, 1)), [0, 1, 2, 30, 40]
    model = GradientBoostingRegressor(loss="absolute_error", alpha=0.9).fit(X, y)
    assert model.predict(X[:1]) == 2


def test_a_model_remembers_its_quantiles():
    X = np.arange(50.0)[:, None]
    model = GradientBoostingRegressor(loss="quantile", alpha=[0.2, 0.7], n_estimators=3)
    score = model.fit(X, X[:, 0]).score(X, X[:, 0])
    assert model.set_params(alpha=0.5).score(X, X[:, 0]) == score
    with pytest.raises(ValueError, match="other quantiles"):
        model.set_params(alpha=[0.3, 0.7], n_estimators=4, warm_start=True).fit(X, X[:, 0])
