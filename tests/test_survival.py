import numpy as np
import pandas as pd
import polars as pl
import pytest
import survival_oracle as oracle
import zoo
from numpy.testing import assert_allclose, assert_array_equal
from oracle import goes_left, partitions
from scipy import optimize, sparse, stats
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from survival_oracle import random_outcomes, records

from boskage import GradientBoostingSurvivalAnalysis, RandomSurvivalForest, SurvivalTree

WEIGHTS = {
    "equal": lambda rng, n: np.ones(n),
    "counts": lambda rng, n: rng.integers(0, 4, n).astype(float),
    "fractions": lambda rng, n: rng.lognormal(-0.5, 1.5, n),
}


def sample(seed, n, n_times=None):
    """Numbers, few numbers, numbers with missing values, and levels with missing values."""
    rng = np.random.default_rng(seed)
    X = np.c_[rng.normal(size=n), rng.integers(0, 4, n), rng.normal(size=n), rng.integers(0, 6, n)]
    y = random_outcomes(rng, X[:, 0] + X[:, 3] % 2, n_times)
    X[:, 2:][rng.random((n, 2)) < 0.2] = np.nan
    return rng, X, y


def assert_exact(model, X, y, w, categorical=()):
    """Each split is the best, and each node has the risk, and each leaf the curves, of its rows."""
    tree, waiting = model.tree_, [(0, 0, np.flatnonzero(w))]
    event_times, at = model.unique_times_[model.is_event_time_], np.unique(y["time"])
    costs = tree.impurity * tree.weighted_n_node_samples
    while waiting:
        node, depth, rows = waiting.pop()
        own = y[rows], w[rows]
        assert tree.n_node_samples[node] == len(rows)
        assert_allclose(tree.value[node, 0, 0], oracle.curves(*own, event_times)[1].sum())
        columns = enumerate(X[rows].T)
        lefts = np.array([left for j, x in columns for left in partitions(x, j in categorical)])
        for size, least in (
            (np.ones(len(rows)), model.min_samples_leaf),
            (w[rows], model.min_weight_fraction_leaf * w.sum()),
        ):
            lefts = lefts[np.minimum(lefts @ size, ~lefts @ size) >= least]
        best = oracle.log_rank(lefts, *own).max(initial=0)
        if (child := tree.children_left[node]) < 0:
            assert best < 1e-9 or depth == model.max_depth or len(rows) < model.min_samples_split
            survival, hazard = oracle.curves(*own, at)
            row = X[rows[:1]]
            assert_allclose(model.predict_survival_function(row, times=at)[0], survival, atol=1e-14)
            assert_allclose(model.predict_cumulative_hazard_function(row, times=at)[0], hazard)
            continue
        left = goes_left(model, node, X[rows, tree.feature[node]])
        assert oracle.log_rank(left[None], *own)[0] == pytest.approx(best, rel=1e-8)
        assert costs[node] - costs[child] - costs[child + 1] == pytest.approx(best, rel=1e-6)
        waiting += (child, depth + 1, rows[left]), (child + 1, depth + 1, rows[~left])


def test_the_oracle_agrees_with_scipy():
    _, X, y = sample(0, 80, 9)
    left = X[:, 0] < 0
    sides = [stats.CensoredData.right_censored(y["time"][s], ~y["event"][s]) for s in (left, ~left)]
    found = oracle.log_rank(left[None], y, np.ones(80))
    assert_allclose(found, stats.logrank(*sides).statistic ** 2)
    survival = oracle.curves(y[left], np.ones(left.sum()), range(9))[0]
    assert_allclose(survival, stats.ecdf(sides[0]).sf.evaluate(range(9)))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("n_times", [None, 4, 15])
@pytest.mark.parametrize(
    "limits",
    [{}, {"min_samples_leaf": 1, "min_samples_split": 2}, {"min_weight_fraction_leaf": 0.071}],
)
def test_splits_are_exact(weights, n_times, limits):
    rng, X, y = sample([len(weights), n_times or 0, len(limits)], 90, n_times)
    w = WEIGHTS[weights](rng, len(X))
    assert_exact(SurvivalTree(categorical_features=[3], **limits).fit(X, y, w), X, y, w, [3])


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("strength", [0, 3])
def test_bounds_lose_no_cut_of_a_large_node(weights, strength):
    rng = np.random.default_rng(strength)
    X, w = rng.random((1000, 2)), WEIGHTS[weights](rng, 1000)
    y = random_outcomes(rng, strength * X[:, 1], 100)
    assert_exact(SurvivalTree(max_depth=2).fit(X, y, w), X, y, w)


def test_the_best_splits_are_made_first_and_pruned_last():
    _, X, y = sample(1, 300)
    full = SurvivalTree(max_depth=2).fit(X, y).tree_
    costs = full.impurity * full.weighted_n_node_samples
    three = SurvivalTree(max_leaf_nodes=3).fit(X, y)
    assert three.tree_.impurity[0] * 300 == pytest.approx(costs[0] - costs[1:3].min())
    pruned = SurvivalTree(max_depth=2, ccp_alpha=costs[1:3].mean() / 300).fit(X, y)
    assert_array_equal(*(m.predict_survival_function(X, True) for m in (three, pruned)))
    with pytest.raises(TypeError, match="ccp_alpha"):
        three.prune(n_leaves=2)


def test_sparse_tables_and_random_thresholds():
    rng, X, y = sample(2, 200, 20)
    X = np.nan_to_num(X) * (rng.random(X.shape) < 0.3)
    dense, stored = (SurvivalTree().fit(form, y) for form in (X, sparse.csr_array(X)))
    assert_array_equal(dense.predict(X), stored.predict(sparse.csr_array(X)))
    _, X, y = sample(2, 600)
    random = SurvivalTree(splitter="random", min_samples_leaf=15, random_state=0)
    assert random.fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.62


def test_many_levels_are_ordered_by_risk_and_an_identifier_is_not_chosen():
    rng = np.random.default_rng(0)
    X = rng.integers(0, [30, 1500], (3000, 2))
    y = random_outcomes(rng, 2.0 * (X[:, 0] % 2))
    tree = SurvivalTree(max_depth=1, categorical_features=[0, 1]).fit(X, y)
    assert abs(np.corrcoef(tree.predict(X), X[:, 0] % 2)[0, 1]) == pytest.approx(1)


def test_a_forest_is_the_mean_of_trees_on_its_draws():
    rng, X, y = sample(3, 70, 12)
    w, at = WEIGHTS["counts"](rng, 70), [7.5, 0, 3, 99, 3]
    forest = RandomSurvivalForest(3, max_features=None, random_state=0).fit(X, y, w)
    assert_array_equal(forest.unique_times_[forest.is_event_time_], oracle.risk_sets(y, w)[0])
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        assert_exact(tree, X, y, w * np.bincount(rows, minlength=70))
    for name in "predict_survival_function", "predict_cumulative_hazard_function":
        each = [getattr(tree, name)(X, times=at) for tree in forest]
        predict = getattr(forest, name)
        assert_allclose(predict(X, times=at), np.mean(each, axis=0), atol=1e-15)
        assert_allclose([curve(at) for curve in predict(X)], predict(X, times=at), atol=1e-15)
        assert_allclose(predict(X, times=3), predict(X, times=at)[:, 2], atol=1e-15)
    hazards = forest.predict_cumulative_hazard_function(X, return_array=True)
    assert_allclose(forest.predict(X), hazards[:, forest.is_event_time_].sum(axis=1))
    assert_allclose(forest.shap_values(X).sum(axis=1) + forest.expected_value_, forest.predict(X))
    assert len(forest._hazards_.times) <= 3 * y["event"].sum()


def test_threads_and_warm_starts_change_no_bit():
    _, X, y = sample(4, 5000, 300)
    for model in (
        SurvivalTree(max_depth=5),
        RandomSurvivalForest(4, max_depth=6, random_state=0),
        GradientBoostingSurvivalAnalysis(n_estimators=4, subsample=0.8, random_state=0),
    ):
        fits = [clone(model).set_params(n_jobs=n).fit(X, y) for n in (1, 3)]
        if "warm_start" in model.get_params():
            model.set_params(n_estimators=2, warm_start=True).fit(X, y)
            fits.append(model.set_params(n_estimators=4).fit(X, y))
        first, *others = (fit.predict_survival_function(X[:200], True) for fit in fits)
        for other in others:
            assert_array_equal(first, other)


def test_score_is_the_concordance():
    rng, X, y = sample(5, 150, 8)
    w, tree = WEIGHTS["fractions"](rng, 150), SurvivalTree(max_depth=3).fit(X, y)
    assert tree.score(X, y, w) == pytest.approx(oracle.concordance(y, tree.predict(X), w))
    assert cross_val_score(tree, X, y, cv=2).min() > 0.55
    with pytest.raises(ValueError, match="no concordance"):
        tree.score(X, records(np.zeros(150), y["time"]))


def test_out_of_bag_results():
    rng, X, y = sample(6, 400, 50)
    w = WEIGHTS["counts"](rng, 400)
    forest = RandomSurvivalForest(30, min_samples_leaf=8, oob_score=True, random_state=0)
    forest.fit(X, y, w)
    drawn = [np.isin(np.arange(400), rows) for rows in forest.estimators_samples_]
    risks = np.ma.array([tree.predict(X) for tree in forest], mask=drawn).mean(axis=0).data
    assert_allclose(forest.oob_prediction_, risks)
    assert forest.oob_score_ == pytest.approx(oracle.concordance(y, risks, w))
    assert forest.oob_curve(X, y, w)[-1] == forest.oob_score_
    assert "concordance" in str(forest.describe())
    falls = forest.oob_importances(X, y, w).importances_mean
    assert falls[0] > 0.08 and np.abs(falls[1:3]).max() < 0.02
    assert forest.feature_importances_.argmax() == 0

    def metric(y, risks, sample_weight):
        return oracle.concordance(y, risks, sample_weight)

    own = clone(forest).set_params(oob_score=metric).fit(X, y, w)
    assert own.oob_score_ == pytest.approx(forest.oob_score_)


def test_low_memory_keeps_risks_but_no_curves():
    _, X, y = sample(7, 60)
    full, low = (RandomSurvivalForest(2, low_memory=low, random_state=0) for low in (False, True))
    assert_array_equal(full.fit(X, y).predict(X), low.fit(X, y).predict(X))
    for model in low, low[0]:
        with pytest.raises(ValueError, match="low_memory"):
            model.predict_survival_function(X)
    with pytest.raises(ValueError, match="change low_memory"):
        low.set_params(warm_start=True, n_estimators=3, low_memory=False).fit(X, y)
    with pytest.raises(ValueError, match="same times"):
        full.set_params(warm_start=True, n_estimators=3).fit(X[:30], y[:30])


def test_every_form_of_y():
    _, X, y = sample(8, 50, 5)  # some rows are censored at time 0
    event, time = y["event"], y["time"]
    expected = SurvivalTree().fit(X, y).predict(X)
    for form in (
        np.rec.fromarrays([event, time], names="status,days"),
        pd.DataFrame({"time": time.astype(int), "event": event * 1, "name": "a"}),
        pd.DataFrame({"days": time, "died": event}).convert_dtypes(),
        pl.DataFrame({"event": event, "time": time}),
        {"event": event.tolist(), "time": time.tolist()},
    ):
        assert_array_equal(SurvivalTree().fit(X, form).predict(X), expected)


@pytest.mark.parametrize(
    "kind", [SurvivalTree, RandomSurvivalForest, GradientBoostingSurvivalAnalysis]
)
@pytest.mark.parametrize(
    ("y", "message"),
    [
        ({"event": [1, 0], "time": [1, -2]}, r"'time'\] is negative at row 1"),
        ({"event": [1, 0], "time": [1, np.nan]}, r"'time'\] contains NaN"),
        ({"event": [1, None], "time": [1, 2]}, r"'event'\] contains NaN or a missing"),
        ({"event": [1, 0], "time": np.array([1, 2], "m8[D]")}, "such as days"),
        ({"event": [0, 0], "time": [1, 2]}, "no events"),
        ({"event": [1, 2], "time": [1, 2]}, "but is 2 at row 1"),
        ({"event": [1], "time": [1]}, "X has 2 rows"),
        ({"a": [1, 0], "b": [1, 1]}, "not clear which"),
        ({"a": [True, False], "b": [True, True]}, "not clear which"),
        (np.array([[1, 1], [0, 1]]), "no names"),
        (None, "requires y"),
    ],
)
def test_bad_outcomes(kind, y, message):
    with pytest.raises(ValueError, match=message):
        kind().fit([[0], [1]], y)


@pytest.mark.parametrize("times", [-1, [np.nan], [], [[1]], "1", True])
def test_bad_times(times):
    with pytest.raises(ValueError, match="times must be"):
        zoo.fitted("survival tree").predict_survival_function(zoo.X, times=times)


@pytest.mark.parametrize("max_bins", [None, 255])
def test_cox_loss_and_baseline(max_bins):
    rng, X, y = sample(9, 200, 25)
    w, offset = WEIGHTS["fractions"](rng, 200), rng.normal(size=200)
    model = GradientBoostingSurvivalAnalysis(n_estimators=10, max_bins=max_bins)
    scores = model.fit(X, y, w, offset=offset).predict(X, offset=offset)
    unit = w.mean()  # the loss is of weights whose mean is 1
    assert model.train_score_[-1] == pytest.approx(oracle.cox_loss(y, scores, w / unit))
    assert (np.diff(model.train_score_) < 0).all()
    times, at_risk, events = oracle.risk_sets(y, w)
    baseline = np.cumsum(events.sum(axis=0) / (np.exp(scores) @ at_risk))
    assert_allclose(model.baseline_cumulative_hazard_[model.is_event_time_], baseline)
    hazards = np.outer(np.exp(scores), baseline)
    rows = {"times": times, "offset": offset}
    assert_allclose(model.predict_cumulative_hazard_function(X, **rows), hazards)
    assert_allclose(model.predict_survival_function(X, **rows), np.exp(-hazards))
    score = model.score(X, y, w, offset=offset)
    assert score == pytest.approx(oracle.concordance(y, scores, w))
    assert score == list(model.staged_score(X, y, w, offset=offset))[-1]
    with pytest.raises(ValueError, match="truncated"):
        model.truncate(5).predict_survival_function(X, offset=offset)


def test_cox_rounds_reach_the_partial_likelihood_estimate():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 300).astype(float)
    y = random_outcomes(rng, x, 20)
    low, high = (
        GradientBoostingSurvivalAnalysis(learning_rate=0.5).fit(np.c_[x], y).predict([[0], [1]])
    )
    best = optimize.minimize_scalar(lambda slope: oracle.cox_loss(y, slope * x, np.ones(300))).x
    assert high - low == pytest.approx(best, rel=1e-5)


def test_cox_stops_early():
    _, X, y = sample(10, 600)
    model = GradientBoostingSurvivalAnalysis(n_estimators=500, n_iter_no_change=5)
    model.fit(X[:400], y[:400], X_val=X[400:], y_val=y[400:])
    assert model.n_estimators_ < 200 and model.score(X[400:], y[400:]) > 0.7
    held_out = oracle.cox_loss(y[400:], model.predict(X[400:]), np.ones(200))
    assert model.validation_score_[-1] == pytest.approx(held_out)
    with pytest.raises(ValueError, match="held-out rows have no events"):
        model.fit(X, y, X_val=X[:3], y_val=records([0, 0, 0], [1, 2, 3]))
