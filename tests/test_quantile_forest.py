"""Quantiles equal Meinshausen's definition, and intervals cover what they claim."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from mixed import mixed_frame
from numpy.testing import assert_allclose, assert_array_equal
from samples import public, random_weights
from scipy import sparse
from sklearn.exceptions import NotFittedError

from boskage import QuantileForestRegressor, RandomForestRegressor

LEVELS = ["0", "0.05", "0.1", "0.25", "0.5", "0.777", "0.9", "1"]


def votes(forest, X, trainings):
    """For each row of X, each target's exact share, given each tree's (X, y, weights)."""
    result = [{} for _ in range(len(X))]
    for tree, drawn, (X0, y, w) in zip(forest, forest.estimators_samples_, trainings, strict=True):
        drawn = drawn[w[drawn] > 0]
        homes = tree.apply(X0)[drawn]
        for shares, leaf in zip(result, tree.apply(X), strict=True):
            rows = drawn[homes == leaf]
            total = sum(map(Fraction, w[rows])) * len(forest)
            for row in rows:
                shares[y[row]] = shares.get(y[row], 0) + Fraction(w[row]) / total
    return result


def plain_quantiles(forest, X, trainings):
    for shares in votes(forest, X, trainings):
        values = sorted(shares)
        running = np.cumsum([shares[value] for value in values])
        yield [values[(running < Fraction(level)).sum()] for level in LEVELS]


def assert_matches(forest, X, trainings, output=...):
    found = forest.predict(X, quantiles=list(map(float, LEVELS)))[:, output]
    assert_array_equal(found, list(plain_quantiles(forest, X, trainings)))


def noisy(rng, n, n_features=5):
    X = rng.random((n, n_features))
    return X, 3 * np.sin(4 * X[:, 0]) + (0.1 + 2 * X[:, 0]) * rng.normal(size=n)


def covered(bounds, y):
    return (bounds[0] <= y) & (y <= bounds[1])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_samples_leaf": 9},
        {"bootstrap": False, "max_features": 2, "max_depth": 4},
        {"max_samples": 0.3, "ccp_alpha": 0.01, "criterion": "absolute_error"},
    ],
)
def test_equals_the_definition(options, seed):
    rng = np.random.default_rng(seed)
    (X, y), weights = mixed_frame(rng, 200), random_weights(rng, 200)
    y, groups = (y.round(), rng.integers(60, size=200)) if seed % 2 else (y, None)
    forest = QuantileForestRegressor(20, random_state=seed, **options)
    forest.fit(X, y, weights, groups=groups)
    assert_matches(forest, mixed_frame(rng, 12)[0], [(X, y, weights)] * 20)


def test_the_mean_is_a_random_forests_and_that_of_the_quantiles():
    X, y = noisy(np.random.default_rng(0), 300)
    forest = QuantileForestRegressor(9, min_samples_leaf=4, random_state=0).fit(X, y)
    plain = RandomForestRegressor(**forest.get_params()).fit(X, y)
    assert_array_equal(forest.predict(X), plain.predict(X))
    grid = (np.arange(5000) + 0.5) / 5000
    assert_allclose(forest.predict(X, grid).mean(axis=1), plain.predict(X), atol=2e-3)


def test_shapes_and_order():
    X, y = noisy(np.random.default_rng(0), 50)
    forest = QuantileForestRegressor(5).fit(X, y)
    both = forest.predict(X, [0.1, 0.9])
    assert_array_equal(forest.predict(X, 0.9), both[:, 1], strict=True)
    assert_array_equal(forest.predict(X, [0.9]), both[:, 1:], strict=True)
    assert_array_equal(forest.predict(X, (0.9, 0.1, 0.9)), both[:, [1, 0, 1]])


def test_each_output_has_its_own_quantiles_and_interval():
    rng = np.random.default_rng(0)
    X, y = noisy(rng, 4000)
    Y = np.column_stack([y, rng.exponential(size=4000)])
    forest = QuantileForestRegressor(min_samples_leaf=3, random_state=0).fit(X[:2000], Y[:2000])
    for output in range(2):
        assert_matches(forest, X[-3:], [(X[:2000], Y[:2000, output], np.ones(2000))] * 100, output)
    assert forest.predict(X[:7], 0.5).shape == (7, 2)
    assert_allclose(
        covered(forest.predict_interval(X[2000:], 0.8), Y[2000:]).mean(axis=0), 0.8, atol=0.03
    )


def test_same_for_any_threads_container_chunks_and_after_pickling(monkeypatch):
    X, y = noisy(np.random.default_rng(0), 700)
    X *= X > 0.4
    forest = QuantileForestRegressor(11, n_jobs=1, random_state=0)
    wanted = forest.fit(X, y).predict(X, [0.2, 0.7]), forest.predict_interval(X)
    monkeypatch.setattr("boskage._model.leaf_rows._CHUNK_CELLS", 1)
    X = sparse.csr_array(X)
    forest = pickle.loads(pickle.dumps(forest.set_params(n_jobs=3).fit(X, y)))
    assert_array_equal(forest.predict(X, [0.2, 0.7]), wanted[0])
    assert_array_equal(forest.predict_interval(X), wanted[1])


def test_a_warm_start_equals_one_fit():
    X, y = noisy(np.random.default_rng(0), 300)
    whole = QuantileForestRegressor(12, random_state=0).fit(X, y)
    forest = QuantileForestRegressor(5, warm_start=True, random_state=0).fit(X, y)
    forest.set_params(n_estimators=12).fit(X, y)
    with pytest.warns(UserWarning, match="adds nothing"):
        forest.fit(X[:9], y[:9])
    assert_array_equal(forest.predict(X, [0.2, 0.7]), whole.predict(X, [0.2, 0.7]))
    assert_array_equal(forest.predict_interval(X), whole.predict_interval(X))


def test_after_a_warm_start_on_other_data_each_tree_keeps_its_own_rows():
    rng = np.random.default_rng(0)
    first, second = ((*noisy(rng, n), random_weights(rng, n)) for n in (90, 60))
    forest = QuantileForestRegressor(min_samples_leaf=3, warm_start=True, random_state=0)
    for n_trees, training in (3, first), (5, second), (6, second):
        forest.set_params(n_estimators=n_trees).fit(*training)
    assert_matches(forest, first[0][:9], [first] * 3 + [second] * 3)
    with pytest.raises(ValueError, match="give a warm start the same data"):
        forest.predict_interval(first[0])


@pytest.mark.parametrize("leaf", [1, 20])
@pytest.mark.parametrize("name", ["california", "diamonds"])
def test_intervals_cover_real_data(name, leaf):
    X, y = public(name)
    train, test = np.random.default_rng(0).permutation(len(y))[:16_000].reshape(2, -1)
    forest = QuantileForestRegressor(min_samples_leaf=leaf, random_state=0)
    forest.fit(X.iloc[train], y.iloc[train])
    assert 0.88 < covered(forest.predict_interval(X.iloc[test]), y.iloc[test]).mean() < 0.93


@pytest.mark.parametrize("n_features", [1, 5])
@pytest.mark.parametrize("leaf", [1, 20])
def test_intervals_cover_nest_and_widen_with_the_noise(leaf, n_features):
    rng = np.random.default_rng(0)
    forest = QuantileForestRegressor(min_samples_leaf=leaf, random_state=0)
    forest.fit(*noisy(rng, 4000, n_features))
    X, y = noisy(rng, 6000, n_features)
    half, most, all_but = (forest.predict_interval(X, coverage) for coverage in (0.5, 0.9, 0.99))
    assert 0.47 < covered(half, y).mean() < 0.54
    assert 0.88 < covered(most, y).mean() < 0.93
    assert 0.98 < covered(all_but, y).mean() < 0.998
    assert (np.diff([all_but[0], most[0], *half, most[1], all_but[1]], axis=0) >= 0).all()
    widths = most[1] - most[0]
    assert widths[X[:, 0] > 0.8].mean() > 2 * widths[X[:, 0] < 0.2].mean()


def test_groups_calibrate_for_new_groups():
    rng = np.random.default_rng(0)
    X, y = noisy(rng, 1000)
    forest = QuantileForestRegressor(random_state=0)
    forest.fit(np.tile(X, (4, 1)), np.tile(y, 4), groups=np.tile(np.arange(1000), 4))
    X, y = noisy(rng, 3000)
    assert 0.87 < covered(forest.predict_interval(X), y).mean() < 0.94


def test_weights_say_which_rows_to_cover():
    rng = np.random.default_rng(0)
    X, y = rng.random((4000, 3)), rng.normal(size=4000) * np.tile([1, 50], 2000)
    forest = QuantileForestRegressor(min_samples_leaf=30, random_state=0)
    lower, upper = forest.fit(X, y, np.tile([1, 1e-4], 2000)).predict_interval(X)
    assert_allclose([np.median(lower), np.median(upper)], [-1.645, 1.645], atol=0.2)


def test_weights_that_all_but_underflow():
    X = np.arange(40.0)[:, None]
    forest = QuantileForestRegressor(3, bootstrap=False).fit(X, X[:, 0], [1] * 20 + [1e-320] * 20)
    assert_array_equal(forest.predict(X[:19], 0.5), X[:19, 0])
    assert np.isfinite(forest.predict(X, 0.5)).all()


@pytest.mark.parametrize("n_odd", [0, 3])
def test_targets_that_hardly_vary(n_odd):
    X, y = np.random.default_rng(0).random((200, 2)), 7.0 + (np.arange(200) < n_odd)
    forest = QuantileForestRegressor(random_state=0).fit(X, y)
    assert_array_equal(np.median(forest.predict_interval(X), axis=1), [7, 7])
    assert covered(forest.predict_interval(X, 0.995), y).all()


def test_refusals():
    X, y = noisy(np.random.default_rng(0), 19)
    forest = QuantileForestRegressor(random_state=0)
    for call in forest.predict_interval, lambda X: forest.predict(X, 0.5):
        with pytest.raises(NotFittedError):
            call(X)
    forest.fit(X, y)
    for quantiles in 50, -0.1, np.nan, [], [[0.5]], [0.5, None], "0.5", True, {0.5}:
        with pytest.raises(ValueError, match=r"quantiles must be a number in \[0, 1\]"):
            forest.predict(X, quantiles)
    for coverage in 0, 1, 90, np.nan, [0.9]:
        with pytest.raises(ValueError, match="'coverage' parameter"):
            forest.predict_interval(X, coverage)
    with pytest.raises(ValueError, match=r"19 out-of-bag rows can vouch for, which is 0\.95"):
        forest.predict_interval(X, 0.96)
    with pytest.raises(ValueError, match="bootstrap=True"):
        forest.set_params(bootstrap=False).fit(X, y).predict_interval(X)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("_leaf_rows_", lambda rows: rows + 2**31),
        ("_leaf_rows_", lambda rows: rows[:3]),
        ("_leaf_starts_", lambda starts: -starts),
        ("_leaf_starts_", lambda starts: starts[:3]),
        ("_weights_", lambda weights: weights[1:]),
        ("_weights_", lambda weights: weights * np.nan),
    ],
)
def test_damaged_arrays_are_refused(name, damage):
    X, y = noisy(np.random.default_rng(0), 50)
    forest = QuantileForestRegressor(3).fit(X, y)
    setattr(forest, name, damage(getattr(forest, name)))
    with pytest.raises(ValueError, match="damaged"):
        forest.predict(X, 0.5)


@pytest.mark.parametrize("signs", [[1, 0], {1: -1}])
def test_monotonic_constraints_are_refused(signs):
    with pytest.raises(ValueError, match="cannot keep monotonic_cst"):
        QuantileForestRegressor(2, monotonic_cst=signs).fit(np.eye(2), [0, 1])


def test_a_stored_forest_with_constraints_says_that_its_quantiles_ignore_them():
    forest = QuantileForestRegressor(2, bootstrap=False, monotonic_cst=[0]).fit([[0], [1]], [0, 1])
    forest.estimator_.monotonic_cst = [1]
    with pytest.warns(UserWarning, match="cannot keep monotonic_cst"):
        assert forest.predict([[1]], quantiles=0.5) == 1
