import itertools

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
from samples import public
from scipy import sparse, stats
from sklearn.metrics import roc_auc_score
from zoo import X_NEW, X, assert_same

from boskage import IsolationForest

# Liu, Ting and Zhou (2008).
PUBLISHED = {
    **{"http": 1.0, "cover": 0.88, "smtp": 0.88, "shuttle": 1.0, "mammography": 0.86},
    **{"annthyroid": 0.82, "satellite": 0.71, "pima": 0.67, "breastw": 0.99, "ionosphere": 0.85},
}


def forest(n_estimators=30, **parameters):
    return IsolationForest(n_estimators=n_estimators, random_state=0, **parameters)


def normal(n_rows, n_columns=3):
    return np.random.default_rng(0).normal(size=(n_rows, n_columns))


def typical(n):
    return n - 1 if n < 3 else 2 * (np.log(n - 1) + np.euler_gamma) - 2 * (n - 1) / n


def shops(n=1000):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            **{f"x{j}": rng.normal(size=n) for j in range(6)},
            "constant": 1.0,
            "gaps": np.where(rng.random(n) < 0.4, np.nan, rng.normal(size=n)),
            "kind": rng.choice(["a", "b"], n),
            "optional": rng.choice(np.array(["a", "b", None]), n),
            "serial": [f"unit {i}" for i in range(n)],
        }
    )


@pytest.mark.parametrize("bootstrap", [False, True])
@pytest.mark.filterwarnings("ignore:Column")
def test_scores_follow_from_the_rows_that_each_tree_drew(bootstrap):
    model = forest(10, max_samples=50, max_features=4, bootstrap=bootstrap).fit(X)
    leaves, lengths = model.apply(X), np.zeros(len(X))
    for t, rows in enumerate(model.estimators_samples_):
        tree = model[t].tree_
        counts = np.bincount(leaves[rows, t], minlength=tree.node_count)
        assert len(rows) == 50 and (len(set(rows)) < 50) == bootstrap and tree.max_depth <= 6
        assert (counts == tree.n_node_samples * tree.is_leaf).all() and tree.n_node_samples.all()
        assert set(tree.feature[~tree.is_leaf]) <= set(model.estimators_features_[t])
        lengths += [tree.depths[leaf] + typical(counts[leaf]) for leaf in leaves[:, t]]
    np.testing.assert_allclose(model.score_samples(X), -(2 ** (-lengths / 10 / typical(50))))


def test_scores_are_those_of_scikit_learn_within_noise():
    rows = np.random.default_rng(0).lognormal(size=(400, 4))
    theirs = sklearn.ensemble.IsolationForest(n_estimators=200, random_state=0).fit(rows)
    differences = forest(2000).fit(rows).score_samples(rows) - theirs.score_samples(rows)
    assert abs(differences.mean()) < 0.005 and differences.std() < 0.012


def test_thresholds_are_uniform_among_the_finite_values_of_columns_that_vary():
    rows = np.array([[0, -np.inf, 5], [1, 2, 5], [1, 3, 5], [8, np.inf, 5]])
    trees = [member.tree_ for member in forest(600).fit(rows)]
    for column, (low, width) in enumerate([(0, 8), (2, 1)]):
        found = [tree.threshold[0] for tree in trees if tree.feature[0] == column]
        assert 250 < len(found) < 350
        assert stats.kstest(found, stats.uniform(low, width).cdf).pvalue > 0.01


@pytest.mark.parametrize("weights", [None, [1, 2, 3, 0, 4], [1e-40, 2e-40, 1, 1e-20, 0]])
def test_rows_are_drawn_one_after_another_by_weight(weights):
    model = forest(3000, max_samples=3).fit(normal(5), sample_weight=weights)
    found = np.bincount(np.concatenate(model.estimators_samples_), minlength=5) / 3000
    weights, expected = np.array(weights or [1] * 5), np.zeros(5)
    for rows in itertools.permutations(np.flatnonzero(weights), 3):
        chances = [weights[row] / np.delete(weights, rows[:i]).sum() for i, row in enumerate(rows)]
        expected[list(rows)] += np.prod(chances)
    np.testing.assert_allclose(found, expected, atol=0.03)


@pytest.mark.parametrize(
    ("column", "value"),
    [("x0", np.nan), ("constant", np.nan), ("kind", "c"), ("kind", None), ("optional", "c")],
)
def test_an_unseen_value_makes_any_row_an_outlier_and_is_named(column, value):
    table = shops()
    model, changed = forest().fit(table), table[:50].copy()
    changed[column] = value
    assert (model.predict(changed) == -1).all()
    values = model.shap_values(changed)
    assert (table.columns[values.argmin(axis=1)] == column).all()
    lengths = (values.sum(axis=1) + model.expected_value_).clip(0)
    np.testing.assert_allclose(model.score_samples(changed), -(2 ** (-lengths / typical(256))))
    assert model.predict(changed.iloc[0].to_dict()) == [-1]
    np.testing.assert_allclose(model.shap_interaction_values(changed[:2]).sum(axis=2), values[:2])
    background = pd.concat([changed[:2], table[:3]])
    against = model.shap_values(changed, background=background).sum(axis=1)
    np.testing.assert_allclose((against + model.expected_value(background)).clip(0), lengths)


@pytest.mark.parametrize(
    ("column", "value"), [("gaps", np.nan), ("optional", None), ("serial", "new")]
)
def test_what_was_common_at_fit_is_not_unusual(column, value):
    table = shops()
    model = forest(100).fit(table)
    change = model.score_samples(table.assign(**{column: value})) - model.score_samples(table)
    assert abs(change.mean()) < 0.02


def test_a_rare_level_is_unusual():
    table = pd.DataFrame({"kind": ["a", "b"] * 500 + ["c"] * 3, "x": normal(1003)[:, 0]})
    assert (forest(100).fit_predict(table)[-3:] == -1).all()


def test_infinities_and_constant_columns_do_no_harm():
    rows = normal(1000)
    rows[:20] += 4
    plain = forest().fit(rows).score_samples(rows)
    rows = np.column_stack([rows, np.zeros((1000, 30))])
    rows[-8:, 0] = [np.inf, -np.inf] * 4
    scores = forest().fit(rows).score_samples(rows)
    assert np.corrcoef(plain[:-8], scores[:-8])[0, 1] > 0.9
    assert scores[-8:].max() < np.median(scores) and scores[:20].max() < -0.6


@pytest.mark.parametrize(
    "pair", [(-1e308, 1e308), (0, 5e-324), (-np.inf, np.inf), (np.inf, np.nan)]
)
def test_any_two_different_values_are_parted(pair):
    rows = np.array(pair)[:, None]
    assert np.diff(forest().fit(rows).apply(rows), axis=0).all()


@pytest.mark.parametrize("n_rows", [1, 2, 7, 300])
def test_equal_rows_are_not_outliers(n_rows):
    model = forest(100).fit(np.ones((n_rows, 2)))
    assert model.score_samples([[1, 1], [9, 9]]).tolist() == [-0.5, -0.5]


def test_threads_and_containers_change_no_bit():
    rows = normal(3000, 8).astype(np.float32).clip(0)
    rows[::9, 0] = np.nan
    new = np.where(normal(3000, 8) > 2, np.nan, rows)
    expected = forest(n_jobs=1).fit(rows).score_samples(new)
    for kind in np.asfortranarray, np.float64, sparse.csr_array, sparse.csc_matrix, pd.DataFrame:
        assert_same(forest(n_jobs=2).fit(kind(rows)).score_samples(kind(new)), expected)
    assert_same(*(forest(n_jobs=n).fit(X).score_samples(X_NEW) for n in (1, 2)))


def test_contamination_is_the_share_of_outliers():
    rows, weights = normal(1000), np.arange(1000) % 3
    assert np.sum(forest(contamination=0.05).fit_predict(rows) == -1) == 50
    flagged = forest(contamination=0.2).fit(rows, sample_weight=weights).predict(rows) == -1
    assert np.average(flagged, weights=weights) == pytest.approx(0.2, abs=0.003)


def test_a_warm_start_adds_the_trees_that_one_fit_would_have():
    model = forest(10, warm_start=True, max_features=0.5).fit(X)
    model.set_params(n_estimators=30).fit(X)
    assert_same(model.score_samples(X_NEW), forest(max_features=0.5).fit(X).score_samples(X_NEW))
    rows = np.ones((300, 1))
    model = forest(10, warm_start=True, max_samples=8).fit(rows)
    model.set_params(n_estimators=20, max_samples=200).fit(rows)
    assert model.score_samples([[1]]) == pytest.approx(-0.5)


def test_counts_beyond_the_table():
    with pytest.warns(UserWarning, match="max_samples=20 exceeds"):
        model = forest(max_samples=20).fit(normal(10))
    with pytest.raises(ValueError, match="max_features=4 exceeds the 3 columns"):
        model.set_params(max_features=4, max_samples=5).fit(normal(10))
    assert model.max_samples_ == 10


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_aucs(name):
    table, y = public(f"anomaly/{name}")
    scored = y | (np.arange(len(y)) % (len(y) // 10_000 + 1) == 0)
    scores = (
        IsolationForest(random_state=seed).fit(table).score_samples(table[scored])
        for seed in range(8)
    )
    assert np.mean([roc_auc_score(y[scored], -each) for each in scores]) > PUBLISHED[name] - 0.03
