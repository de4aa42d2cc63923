"""The binned finder, against the exact one, and on targets that rounding could lose."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import log_loss

from boskage import GradientBoostingClassifier, GradientBoostingRegressor

FINDERS = pytest.mark.parametrize("max_bins", [None, 255])


def fit(X, y, sample_weight=None, **parameters):
    parameters = {"max_bins": 255, "n_estimators": 5, "random_state": 0} | parameters
    return GradientBoostingRegressor(**parameters).fit(X, y, sample_weight)


def trees_of(model):
    return [member.tree_ for member in model.estimators_.ravel()]


def few_values(n_rows, n_columns=6, zeros=0.0, missing=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(-20, 40, (n_rows, n_columns)) * (rng.random((n_rows, n_columns)) >= zeros) / 4
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 20 + rng.normal(size=n_rows)
    return np.where(rng.random(X.shape) < missing, np.nan, X), y


@pytest.mark.parametrize(
    "table",
    [{}, {"missing": 0.2}, {"n_columns": 40, "zeros": 0.9, "missing": 0.02}, {"n_columns": 19}],
    ids=str,
)
@pytest.mark.parametrize(
    "parameters",
    [{}, {"max_leaf_nodes": 9}, {"l2_regularization": 50.0, "min_samples_leaf": 70}],
    ids=str,
)
def test_agrees_with_exact_splits_where_each_value_has_a_bin(table, parameters):
    X, y = few_values(3000, **table)
    binned, exact = fit(X, y, **parameters), fit(X, y, max_bins=None, **parameters)
    np.testing.assert_allclose(binned.predict(X), exact.predict(X), atol=1e-9)
    np.testing.assert_allclose(binned.feature_importances_, exact.feature_importances_, atol=1e-9)


def mixed_frame(n_rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 30))).add_prefix("x")
    X.iloc[:, 10:] *= rng.random((n_rows, 20)) < 0.05
    X.loc[rng.random(n_rows) < 0.1, "x1"] = np.nan
    y = X.x0 * X.x1.fillna(2) + 3 * X.x12 + rng.normal(size=n_rows)
    for n_levels in (7, 900):
        codes = rng.integers(-1, n_levels, n_rows)
        X[f"c{n_levels}"] = pd.Categorical.from_codes(codes, np.arange(n_levels))
        y += rng.normal(size=n_levels)[codes]
    return X, y.to_numpy()


@pytest.mark.parametrize(
    "parameters",
    [{"max_depth": 6}, {"max_leaf_nodes": 31}, {"splitter": "random", "max_features": 0.5}],
    ids=str,
)
def test_rows_reach_the_leaves_that_counted_them_on_any_number_of_threads(parameters):
    X, y = mixed_frame(40_000)
    models = [fit(X, y, n_jobs=n, min_samples_leaf=25, **parameters) for n in (1, 2, 5)]
    for model in models[1:]:
        np.testing.assert_array_equal(model.predict(X), models[0].predict(X))
    for tree, leaves in zip(trees_of(models[0]), models[0].apply(X).T, strict=True):
        counts = np.bincount(leaves, minlength=tree.node_count)[tree.is_leaf]
        np.testing.assert_array_equal(counts, tree.n_node_samples[tree.is_leaf])
        assert counts.min() >= 25


def test_a_category_of_many_levels_is_split_as_the_exact_finder_does():
    X, y = mixed_frame(20_000)
    options = {"n_estimators": 1, "max_depth": 1, "category_smoothing": 0.0}
    binned, exact = (fit(X[["c900"]], y, max_bins=bins, **options) for bins in (255, None))
    np.testing.assert_allclose(binned.predict(X[["c900"]]), exact.predict(X[["c900"]]), atol=1e-9)


def test_thousands_of_meaningless_levels_do_little_harm():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"x": rng.normal(size=20_000), "id": pd.Categorical(rng.zipf(1.2, 20_000) % 5000)}
    )
    y = rng.random(len(X)) < 0.03 + 0.1 * (X.x > 1)
    losses = []
    for columns in (["x"], ["x", "id"]):
        model = GradientBoostingClassifier(max_bins=255, min_samples_leaf=20, random_state=0)
        model.fit(X[columns][:15_000], y[:15_000])
        losses.append(log_loss(y[15_000:], model.predict_proba(X[columns][15_000:])))
    assert losses[1] < 1.05 * losses[0]


@FINDERS
def test_smoothing_keeps_a_rare_level_from_the_end_of_the_order(max_bins):
    sizes = [1, 300, 300] + [40] * 20
    X = pd.DataFrame({"c": pd.Categorical(np.repeat(np.arange(23), sizes))})
    y = np.repeat([40.0, 1, -1] + [0] * 20, sizes)
    options = {"max_bins": max_bins, "n_estimators": 1, "max_depth": 1, "l2_regularization": 0.0}
    for smoothing, alone in ((0.0, True), (1e4, False)):
        predicted = fit(X, y, category_smoothing=smoothing, **options).predict(X[:2])
        assert (predicted[0] != predicted[1]) == alone


@pytest.mark.parametrize("zeros", [0.3, 0.95])
def test_a_sparse_matrix_gives_the_model_of_its_dense_form(zeros):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, 40)) * (rng.random((9000, 40)) > zeros)
    y = X[:, :9].sum(axis=1) + rng.normal(size=len(X))
    options = {"max_features": 0.5, "max_leaf_nodes": 20, "min_samples_leaf": 5}
    stored, dense = fit(sparse.csr_array(X), y, **options), fit(X, y, **options)
    np.testing.assert_array_equal(stored.predict(X), dense.predict(X))


@pytest.mark.parametrize("max_bins", [2, 3, 16, 255])
def test_there_are_at_most_max_bins(max_bins):
    x = np.random.default_rng(0).normal(size=(5000, 1))
    model = fit(x, x[:, 0], max_bins=max_bins, max_depth=None, l2_regularization=0.0)
    assert len(np.unique(model.predict(x))) == max_bins


@pytest.mark.parametrize("place", ["tail", "between", "beside zeros"])
def test_bins_keep_a_few_rows_apart(place):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200_000)
    if place == "tail":
        x[:30] = np.sort(x)[-1] + rng.random(30)
    elif place == "between":
        x += 100 * (rng.random(len(x)) < 0.37)
        x[:30] = 50 + rng.random(30)
    else:
        x = np.abs(x) * (rng.random(len(x)) < 0.1)
        x[:30] = -rng.random(30) * 1e-3
    y = (np.arange(len(x)) < 30) * 1.0
    model = fit(x[:, None], y, n_estimators=1, learning_rate=1.0, l2_regularization=0.0)
    assert np.count_nonzero(np.abs(model.predict(x[:, None]) - y) > 0.3) <= 10


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize(("ratio", "column"), [(1.3, 1), (3, 0)])
def test_a_cut_in_a_far_tail_must_gain_clearly_more(sign, ratio, column):
    X = np.random.default_rng(0).random((20_000, 2))
    few = X[:, 0].argsort().argsort() < 20
    # The step in the second column gains a quarter of the rows.
    y = few * np.sqrt(ratio * 5000 / 20) + np.where(few, 0.5, X[:, 1] > 0.5)
    model = fit(sign * X, y, n_estimators=1, max_depth=1, l2_regularization=0.0)
    assert model.estimators_[0, 0].tree_.feature[0] == column


def test_a_long_table_is_binned_as_its_trees_read_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(530_000, 4)).astype(np.float32)
    X[::7, 0], X[5, 1], X[:9, 2], X[9:20, 2] = np.nan, np.nan, np.inf, -np.inf
    X[:, 3] = X[:, 3] > 0
    X[[11, 12, 13], 3] = 0.3, 0.5, 0.7  # values that a sample would miss
    y = np.sin(np.nan_to_num(X[:, :3], nan=1, posinf=2, neginf=-2)).sum(axis=1)
    y[5], y[11:14] = 2000, (1000, -1000, 1000)
    options = {"n_estimators": 1, "learning_rate": 1.0, "l2_regularization": 0.0}
    model = fit(X, y, max_depth=None, max_leaf_nodes=300, min_samples_leaf=1, **options)
    tree, predicted = model.estimators_[0, 0].tree_, model.predict(X)
    reached = np.bincount(model.apply(X)[:, 0], minlength=tree.node_count)
    np.testing.assert_array_equal(reached[tree.is_leaf], tree.counts[tree.is_leaf])
    np.testing.assert_allclose(predicted[[5, 11, 12, 13]], y[[5, 11, 12, 13]])
    assert np.mean((predicted - y) ** 2) < 0.1


def test_one_huge_target_does_not_round_the_others_away():
    X, y = few_values(20_000)
    X[0, 5], y[0] = 1000, 1e11
    options = {"n_estimators": 1, "max_depth": 4, "l2_regularization": 0.0, "init": "zero"}
    binned, exact = (fit(X, y, max_bins=bins, **options) for bins in (255, None))
    np.testing.assert_allclose(binned.predict(X[1:]), exact.predict(X[1:]), atol=1e-6)


@pytest.mark.parametrize("weight", [1e7, 1e12])
def test_light_rows_are_fitted_beside_a_heavy_one(weight):
    X, y = few_values(20_000)
    weights = np.r_[weight, np.ones(len(y) - 1)]
    binned, exact = (
        fit(X, y, weights, max_bins=bins, n_estimators=60, max_depth=5) for bins in (255, None)
    )
    assert binned.score(X, y) > exact.score(X, y) - 0.01


def test_a_rare_class_is_found():
    X = np.random.default_rng(0).normal(size=(200_000, 3))
    y = X[:, 1] > np.sort(X[:, 1])[-26]
    model = GradientBoostingClassifier(max_bins=255, n_estimators=60, learning_rate=0.3).fit(X, y)
    assert model.predict_proba(X[y])[:, 1].mean() > 0.6
    assert model.predict(X[~y]).sum() <= 10


def test_rows_of_no_weight_move_no_threshold():
    rng = np.random.default_rng(0)
    X, y, kept = rng.normal(size=(3000, 2)), rng.normal(size=3000), rng.random(3000) < 0.6
    np.testing.assert_allclose(fit(X, y, kept * 1.0).predict(X), fit(X[kept], y[kept]).predict(X))


def test_a_pure_node_is_not_split_by_rounding():
    X = np.random.default_rng(0).integers(0, 50, (5000, 3))
    model = fit(X, (X[:, 0] > 17) / 3, max_depth=6, l2_regularization=0.0)
    assert [tree.n_leaves for tree in trees_of(model)] == [2] * 5


def test_constant_columns_give_the_mean():
    model = fit([[1, np.nan]] * 4, [1, 2, 3, 6])
    np.testing.assert_allclose(model.predict([[0, 0]]), 3)


@FINDERS
def test_monotonic_constraints_hold(max_bins):
    X, y = few_values(8000, missing=0.05)
    options = {"monotonic_cst": [1, -1, 0, 0, 0, 0], "max_depth": 6, "l1_regularization": 2.0}
    model = fit(X, y, max_bins=max_bins, n_estimators=20, **options)
    for column, sign in ((0, 1), (1, -1)):
        grid = np.repeat(X[:50], 60, axis=0)
        grid[:, column] = np.tile(np.arange(-20, 40) / 4, 50)
        steps = sign * np.diff(model.predict(grid).reshape(50, 60))
        assert steps.min() >= -1e-12
        assert steps.max() > 0


def columns_on_paths(tree, node=0, above=frozenset()):
    if tree.is_leaf[node]:
        return [above]
    above |= {int(tree.feature[node])}
    children = tree.children_left[node], tree.children_right[node]
    return [path for child in children for path in columns_on_paths(tree, child, above)]


@FINDERS
@pytest.mark.parametrize("shape", [{"max_depth": 6}, {"max_leaf_nodes": 30}], ids=str)
def test_only_columns_of_one_set_interact(max_bins, shape):
    X, y = few_values(20_000)
    sets = [{0, 1}, {1, 2}, {3, 4, 5}]
    model = fit(X, y, max_bins=max_bins, interaction_cst=sets[:2], n_estimators=20, **shape)
    paths = {path for tree in trees_of(model) for path in columns_on_paths(tree)}
    assert all(any(path <= each for each in sets) for path in paths)
    assert {frozenset(each) for each in sets[:2]} <= paths
    for name, most in (("pairwise", 2), ("no_interactions", 1)):
        model = fit(X, y, max_bins=max_bins, interaction_cst=name, **shape)
        assert max(len(path) for tree in trees_of(model) for path in columns_on_paths(tree)) == most


@pytest.mark.parametrize("constraint", [[0, 1], [[0, 9]], ["ab"], "all"], ids=str)
def test_a_bad_interaction_constraint_is_named(constraint):
    with pytest.raises(ValueError, match="interaction_cst"):
        fit(*few_values(50), interaction_cst=constraint)


@FINDERS
def test_each_tree_draws_its_own_columns(max_bins):
    X, y = few_values(2000)
    model = fit(X, y, max_bins=max_bins, max_features_per_tree=2, max_depth=6, n_estimators=20)
    used = [set(tree.feature[~tree.is_leaf]) for tree in trees_of(model)]
    assert max(map(len, used)) == 2
    assert set().union(*used) == set(range(6))


@FINDERS
def test_the_l1_penalty_shrinks_each_leaf(max_bins):
    X, y = few_values(2000)
    options = {"n_estimators": 1, "init": "zero", "l1_regularization": 30.0}
    model = fit(X, y, max_bins=max_bins, **options)
    leaves = model.apply(X)[:, 0]
    sums, counts = np.bincount(leaves, y)[leaves], np.bincount(leaves)[leaves]
    expected = np.sign(sums) * np.maximum(np.abs(sums) - 30, 0) / (counts + 1)
    np.testing.assert_allclose(model.predict(X), 0.1 * expected, atol=1e-12)


@FINDERS
def test_the_l1_penalty_chooses_the_splits_of_xgboost(max_bins):
    xgboost = pytest.importorskip("xgboost")
    X, y = few_values(2000)
    shared = {"n_estimators": 5, "max_depth": 3, "learning_rate": 0.1}
    peer = xgboost.XGBRegressor(reg_alpha=30, base_score=y.mean(), **shared).fit(X, y)
    ours = fit(X, y, max_bins=max_bins, l1_regularization=30.0, **shared)
    np.testing.assert_allclose(ours.predict(X), peer.predict(X), atol=1e-5)


@pytest.mark.parametrize("n_rows", [12, 300, 20_000])
@pytest.mark.parametrize("seed", range(8))
def test_an_exact_split_is_the_best_under_the_l1_penalty(n_rows, seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(n_rows, 3)), rng.uniform(0.5, 1.5, n_rows)
    y, weights = rng.normal(size=n_rows) + X[:, 0] * rng.random() / 4, weights / weights.mean()
    l1, l2 = np.sqrt(n_rows) * rng.random() / 2, seed % 2

    def score(gradient, hessian):
        return np.maximum(np.abs(gradient) - l1, 0) ** 2 / (hessian + l2)

    order, total = X.argsort(axis=0), weights @ y
    G, H = (terms[order].cumsum(axis=0)[:-1] for terms in (weights * y, weights))
    best = max((score(G, H) + score(total - G, n_rows - H)).max(), score(total, n_rows))
    options = {"n_estimators": 1, "max_depth": 1, "init": "zero", "max_bins": None}
    model = GradientBoostingRegressor(l1_regularization=l1, l2_regularization=l2, **options)
    leaves = np.unique(model.fit(X, y, weights).apply(X)[:, 0], return_inverse=True)[1]
    found = score(np.bincount(leaves, weights * y), np.bincount(leaves, weights)).sum()
    assert found == pytest.approx(best)


@FINDERS
def test_random_thresholds_follow_the_seed_and_still_learn(max_bins):
    X, y = few_values(3000)
    options = {"max_bins": max_bins, "splitter": "random", "n_estimators": 60, "max_depth": 5}
    first, again, other = (fit(X, y, random_state=seed, **options) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.predict(X), again.predict(X))
    assert (first.predict(X) != other.predict(X)).any()
    assert first.score(X, y) > 0.5
