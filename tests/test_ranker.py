"""LambdaMART against its formula, scikit-learn's NDCG and LightGBM."""

import itertools
import pickle

import numpy as np
import pytest
import sklearn
from sklearn.metrics import ndcg_score
from sklearn.model_selection import GroupKFold, cross_val_score

import boskage
from boskage import GradientBoostingRanker
from boskage._boosting.ranking import LambdaRank
from boskage._kernels.common.threads import ThreadPool


def searches(seed, n_queries=60):
    """Queries of uneven length, whose rows are shuffled together."""
    rng = np.random.default_rng(seed)
    queries = rng.permutation(np.repeat(np.arange(n_queries), rng.integers(2, 40, n_queries)))
    X = rng.normal(size=(len(queries), 5))
    merit = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n_queries)[queries]
    return X, np.digitize(merit + rng.normal(0, 0.5, len(X)), [0, 1, 2, 3]), queries


def mean_ndcg(gains, scores, queries, k=10):
    """scikit-learn's, but for queries without a relevant row, which it gives 0."""
    parts = [queries == query for query in np.unique(queries)]
    return np.mean(
        [ndcg_score([gains[p]], [scores[p]], k=k) if gains[p].any() else 1 for p in parts]
    )


def brute_force(gains, scores, truncation):
    """One query's derivatives, from really swapping each pair in each order that ties allow."""
    n = len(gains)
    discounts = 1 / np.log2(np.arange(n) + 2)
    ideal = np.sort(gains)[::-1][:truncation] @ discounts[:truncation]
    orders = np.array(list(itertools.permutations(range(n))))
    orders = orders[(np.diff(scores[orders]) <= 0).all(axis=1)]
    gradients, hessians, total = np.zeros(n), np.zeros(n), 0.0
    for i, j in itertools.permutations(range(n), 2):
        if gains[i] > gains[j] and (scores > max(scores[[i, j]])).sum() < truncation:
            swapped = gains.copy()
            swapped[[i, j]] = gains[[j, i]]
            change = np.abs((gains - swapped)[orders] @ discounts).mean() / ideal
            if np.ptp(scores):
                change /= 0.01 + abs(scores[i] - scores[j])
            wrong = 1 / (1 + np.exp(scores[i] - scores[j]))
            gradients[[i, j]] += change * wrong * np.array([-1, 1])
            hessians[[i, j]] += change * wrong * (1 - wrong)
            total += 2 * change * wrong
    scale = np.log2(1 + total) / total if total else 0
    return scale * gradients, scale * hessians


@pytest.mark.parametrize("truncation", [1, 3, 30])
@pytest.mark.parametrize("n_scores", [1, 3, 1000])
def test_derivatives_follow_the_formula(n_scores, truncation):
    rng = np.random.default_rng(n_scores)
    queries = rng.permutation(np.repeat(np.arange(14), np.arange(14) % 7 + 1))
    gains = 2.0 ** rng.integers(0, 4, len(queries)) - 1
    scores = rng.choice(rng.normal(0, 2, n_scores), len(queries))
    objective = LambdaRank(gains, np.ones(len(gains)), ThreadPool(2), queries, 1, truncation)
    objective.evaluate(scores[None])
    for query in range(14):
        rows = queries == query
        gradients, hessians = brute_force(gains[rows], scores[rows], truncation)
        found = objective.hessians[0, rows]
        np.testing.assert_allclose(found, hessians, atol=1e-12)
        np.testing.assert_allclose(-objective.targets[0, rows] * found, gradients, atol=1e-12)


@pytest.mark.parametrize(("gain", "k"), [("exponential", 10), ("linear", 3)])
def test_scores_are_scikit_learns_ndcg(gain, k):
    (X, y, groups), (X_val, y_val, groups_val) = searches(0), searches(1)
    model = GradientBoostingRanker(n_estimators=4, max_depth=2, gain=gain, ndcg_at=k)
    model.fit(X, y, groups=groups, X_val=X_val, y_val=y_val, groups_val=groups_val)
    gains = y_val if gain == "linear" else 2.0**y_val - 1
    expected = [mean_ndcg(gains, stage, groups_val, k) for stage in model.staged_predict(X_val)]
    assert model.score(X_val, y_val, groups=groups_val) == pytest.approx(expected[-1])
    assert list(model.staged_score(X_val, y_val, groups=groups_val)) == pytest.approx(expected)
    assert 1 - model.validation_score_ == pytest.approx(expected)
    assert 1 - model.train_score_[-1] == pytest.approx(model.score(X, y, groups=groups))


def test_it_ranks_as_well_as_lightgbm():
    lightgbm = pytest.importorskip("lightgbm")
    (X, y, groups), (X_new, y_new, groups_new) = searches(0, 200), searches(1, 400)
    order = np.argsort(groups)
    theirs = lightgbm.LGBMRanker(verbose=-1, n_jobs=1)
    theirs.fit(X[order], y[order], group=np.bincount(groups))
    ours = GradientBoostingRanker().fit(X, y, groups=groups)
    mark = mean_ndcg(2.0**y_new - 1, theirs.predict(X_new), groups_new)
    assert ours.score(X_new, y_new, groups=groups_new) > mark - 0.003


def test_threads_and_the_names_of_queries_change_no_bit():
    X, y, groups = searches(0, 300)
    one = GradientBoostingRanker(n_estimators=5, random_state=0, n_jobs=1).fit(X, y, groups=groups)
    names = [f"query {-group}" for group in groups]
    three = GradientBoostingRanker(n_estimators=5, random_state=0, n_jobs=3).fit(X, y, groups=names)
    np.testing.assert_array_equal(one.predict(X), three.predict(X))
    np.testing.assert_array_equal(one.train_score_, three.train_score_)


def test_rows_sorted_by_relevance_give_the_same_model():
    X, y, groups = searches(0)
    order = np.lexsort((-y, groups))
    model = GradientBoostingRanker(n_estimators=3, max_depth=3)
    expected = model.fit(X, y, groups=groups).predict(X)
    found = model.fit(X[order], y[order], groups=groups[order]).predict(X)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_weight_of_zero_removes_its_row():
    X, y, groups = searches(0)
    kept = (X[:, 4] < 1) & (groups > 3)
    model = GradientBoostingRanker(n_estimators=3, max_depth=3)
    expected = model.fit(X[kept], y[kept], groups=groups[kept]).predict(X[kept])
    np.testing.assert_allclose(model.fit(X, y, kept, groups=groups).predict(X[kept]), expected)
    score = model.score(X[kept], y[kept], groups=groups[kept])
    assert model.score(X, y, kept, groups=groups) == pytest.approx(score)


def test_heavy_queries_decide():
    X = np.tile([[0], [1]], (60, 1))
    groups = np.arange(120) // 2
    y = np.where(groups < 20, X[:, 0], 1 - X[:, 0])
    model = GradientBoostingRanker(n_estimators=1)
    assert model.fit(X, y, groups=groups).score(X[40:], y[40:], groups=groups[40:]) == 1
    weights = np.where(groups < 20, 5, 1)
    assert model.fit(X, y, weights, groups=groups).score(X[:40], y[:40], groups=groups[:40]) == 1
    wrong = 1 / np.log2(3)
    assert model.score(X, y, weights, groups=groups) == pytest.approx((100 + 40 * wrong) / 140)


def test_early_stopping_holds_out_whole_queries():
    X, y, groups = searches(0, 10)
    model = GradientBoostingRanker(n_iter_no_change=3, random_state=1).fit(X, y, groups=groups)
    parts = [groups == query for query in range(10)]
    by_query = [model.score(X[part], y[part], groups=groups[part]) for part in parts]
    assert model.n_estimators_ < 100
    assert np.isclose(by_query, 1 - model.validation_score_[-1]).any()
    both = 9 * (1 - model.train_score_[-1]) + 1 - model.validation_score_[-1]
    assert both == pytest.approx(sum(by_query))


def test_cross_validation_routes_the_queries():
    X, y, groups = searches(0)
    model, folds = GradientBoostingRanker(n_estimators=3), GroupKFold(2)
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_val_score(model, X, y, cv=folds, params={"groups": groups})
    for score, (train, test) in zip(found, folds.split(X, y, groups), strict=True):
        model.fit(X[train], y[train], groups=groups[train])
        assert score == model.score(X[test], y[test], groups=groups[test])


def test_it_saves_explains_and_exports(tmp_path):
    X, y, groups = searches(0)
    model = GradientBoostingRanker(n_estimators=5).fit(X, y, groups=groups)
    scores = model.predict(X)
    model.save(tmp_path / "ranker.boskage")
    for twin in boskage.load(tmp_path / "ranker.boskage"), pickle.loads(pickle.dumps(model)):
        assert twin.get_params() == model.get_params()
        np.testing.assert_array_equal(twin.predict(X), scores)
    explained = model.shap_values(X).sum(axis=1) + model.expected_value_
    np.testing.assert_allclose(explained, scores, atol=1e-9)
    assert "GradientBoostingRanker" in model.describe()
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(boskage.to_onnx(model).SerializeToString())
    np.testing.assert_allclose(session.run(None, {"X": X})[0], scores, atol=1e-9)


def test_bad_input_is_refused_and_the_fit_is_kept():
    X, y, groups = searches(0)
    model = GradientBoostingRanker(n_estimators=2).fit(X, y, groups=groups)
    expected, held_out = model.predict(X), {"X_val": X, "y_val": y}
    for message, changes in [
        ("needs groups", {"groups": None}),
        ("groups has shape", {"groups": np.bincount(groups)}),
        ("groups is missing at row", {"groups": np.where(y, groups, np.nan)}),
        ("nothing to rank", {"groups": np.arange(len(y))}),
        ("nothing to rank", {"y": np.ones(len(y))}),
        ("y is negative", {"y": y - 1}),
        ("gain='linear'", {"y": y * 100}),
        ("needs groups_val", held_out),
        ("groups_val", held_out | {"groups_val": groups[1:]}),
        ("groups_val", {"groups_val": groups}),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(**{"X": X, "y": y, "groups": groups} | changes)
        np.testing.assert_array_equal(model.predict(X), expected)
    with pytest.raises(ValueError, match="needs groups"):
        model.score(X, y)


def test_an_offset_continues_another_ranker_as_a_warm_start_does():
    X, y, groups = searches(0)
    model = GradientBoostingRanker(n_estimators=2, max_bins=None, warm_start=True)
    first = model.fit(X, y, groups=groups).predict(X)
    second = GradientBoostingRanker(n_estimators=2, max_bins=None)
    second.fit(X, y, groups=groups, offset=first)
    model.set_params(n_estimators=4).fit(X, y, groups=groups)
    np.testing.assert_allclose(second.predict(X, offset=first), model.predict(X), atol=1e-9)
    assert second.score(X, y, groups=groups, offset=first) == model.score(X, y, groups=groups)


def test_a_refit_keeps_held_out_queries_apart_from_those_with_the_same_label():
    (X, y, groups), (X_val, y_val, groups_val) = searches(0), searches(1)
    model = GradientBoostingRanker(n_estimators=3, refit=True, random_state=0)
    model.fit(X, y, groups=groups, X_val=X_val, y_val=y_val, groups_val=groups_val)
    plain = GradientBoostingRanker(n_estimators=model.n_estimators_, random_state=0)
    plain.fit(np.r_[X, X_val], np.r_[y, y_val], groups=np.r_[groups, groups_val + 1000])
    np.testing.assert_array_equal(model.predict(X), plain.predict(X))
