import numpy as np
import pytest
import sklearn.ensemble
from samples import assert_same_trees, public, random_columns, random_target
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import f1_score, r2_score, roc_auc_score
from sklearn.model_selection import RepeatedKFold, cross_val_score

from boskage import (
    BaggingClassifier,
    DecisionTreeRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

every_forest = pytest.mark.parametrize(
    "kind",
    [RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor],
)


def problem(model, n=600):
    rng = np.random.default_rng(0)
    X = random_columns(rng, n)
    return X, random_target(rng, X, model.criterion) + 3 * (X[:, 0] > 0)


def output(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


@every_forest
def test_predicts_the_mean_of_its_trees_in_any_batch(kind):
    X, y = problem(kind(), 3000)
    forest = kind(12, random_state=0, min_samples_leaf=2).fit(X, y)
    whole = output(forest, X)
    np.testing.assert_allclose(whole, np.mean([output(t, X) for t in forest.estimators_], axis=0))
    for size in (1, 7, 300):
        np.testing.assert_array_equal(output(forest, X[:size]), whole[:size])
    np.testing.assert_array_equal(output(forest, sparse.csr_array(X)), whole)
    np.testing.assert_array_equal(forest.apply(X)[:, 3], forest[3].apply(X))
    paths, starts = forest.decision_path(X[:9])
    assert (paths[:, starts[3] : starts[4]] != forest[3].decision_path(X[:9])).nnz == 0
    shares = np.mean([tree.feature_importances_ for tree in forest], axis=0)
    np.testing.assert_allclose(forest.feature_importances_, shares)


@every_forest
def test_one_seed_gives_the_same_bits_on_any_threads(kind):
    X, y = problem(kind(), 3000)
    results = [output(kind(9, random_state=1, n_jobs=n).fit(X, y), X + 0.1) for n in (1, 2, 5)]
    assert results[0].tobytes() == results[1].tobytes() == results[2].tobytes()
    assert (output(kind(9, random_state=2).fit(X, y), X + 0.1) != results[0]).any()


def test_each_tree_is_the_exact_tree_of_its_draw():
    X, y = problem(RandomForestRegressor())
    w = np.random.default_rng(1).uniform(0.1, 5, 600)
    forest = RandomForestRegressor(4, max_depth=3, min_samples_leaf=20).fit(X, y, w)
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        counts = np.bincount(rows, minlength=600)
        assert len(rows) == 600 and abs(np.corrcoef(counts, w)[0, 1]) < 0.25
        alone = DecisionTreeRegressor(max_depth=3, min_samples_leaf=20).fit(X, y, counts * w)
        assert_same_trees(tree, alone)


def test_rows_never_out_of_bag_are_nan_and_unscored():
    X, y = problem(RandomForestRegressor())
    w = np.random.default_rng(1).uniform(0.1, 5, 600)
    forest = RandomForestRegressor(3, oob_score=True, random_state=0).fit(X, y, w)
    out = np.array([~np.isin(np.arange(600), rows) for rows in forest.estimators_samples_])
    seen = out.any(axis=0)
    means = (out * [tree.predict(X) for tree in forest]).sum(axis=0)[seen] / out.sum(axis=0)[seen]
    assert 0 < seen.sum() < 600 and np.isnan(forest.oob_prediction_[~seen]).all()
    np.testing.assert_allclose(forest.oob_prediction_[seen], means)
    assert forest.oob_score_ == pytest.approx(r2_score(y[seen], means, sample_weight=w[seen]))


def test_oob_score_takes_a_metric_of_the_labels():
    X, y = make_classification(300, random_state=0)
    y = np.array(["no", "yes"])[y]

    def metric(truth, predicted):
        return f1_score(truth, predicted, pos_label="yes")

    forest = RandomForestClassifier(40, oob_score=metric, random_state=0).fit(X, y)
    assert forest.oob_score_ == metric(y, forest.classes_[forest.oob_decision_function_.argmax(1)])


def test_several_outputs_with_different_classes():
    X = np.random.default_rng(0).normal(size=(400, 3))
    y = np.column_stack(
        [np.where(X[:, 0] > 0, "a", "b"), np.digitize(X[:, 1], [-1, 1]).astype(str)]
    )
    forest = RandomForestClassifier(40, oob_score=True, random_state=0).fit(X, y)
    assert [shares.shape for shares in forest.predict_proba(X)] == [(400, 2), (400, 3)]
    assert (forest.predict(X) == y).all() and forest.oob_score_ > 0.9
    assert forest.oob_decision_function_.shape == (400, 3, 2)


@every_forest
@pytest.mark.parametrize("seed", [3, np.random.RandomState(3)])
def test_warm_start_equals_one_fit(kind, seed):
    X, y = problem(kind())
    whole = kind(100, random_state=seed, bootstrap=True, oob_score=True)
    halves = clone(whole).set_params(n_estimators=50, warm_start=True).fit(X, y)
    halves.set_params(n_estimators=100).fit(X, y)
    whole = clone(whole).fit(X, y)
    np.testing.assert_array_equal(output(halves, X), output(whole, X))
    assert halves.oob_score_ == whole.oob_score_
    with pytest.raises(ValueError, match="n_estimators=10 must be at least"):
        halves.set_params(n_estimators=10).fit(X, y)
    assert len(halves.estimators_) == 100


def test_oob_curve_is_the_score_of_each_prefix():
    X, y = problem(RandomForestClassifier())
    curve = RandomForestClassifier(20, random_state=0).fit(X, y).oob_curve(X, y)
    for n in (1, 7, 20):
        assert (
            curve[n - 1]
            == RandomForestClassifier(n, random_state=0, oob_score=True).fit(X, y).oob_score_
        )
    with pytest.raises(ValueError, match="X has 50 rows"):
        RandomForestClassifier(2).fit(X, y).oob_curve(X[:50], y[:50])
    with pytest.raises(ValueError, match="bootstrap=True"):
        RandomForestClassifier(2, bootstrap=False, oob_score=True).fit(X, y)


@pytest.mark.parametrize(
    ("options", "per_class"),
    [
        ({"sampling": "stratified"}, [180, 20]),
        ({"sampling": "stratified", "bootstrap": False, "max_samples": 0.5}, [90, 10]),
        ({"sampling": "balanced"}, [20, 20]),
        ({"sampling": "balanced", "bootstrap": False, "max_samples": 30}, [15, 15]),
    ],
)
def test_sampling_by_class(options, per_class):
    X, y = np.random.default_rng(0).normal(size=(200, 3)), np.arange(200) % 10 == 0
    forest = RandomForestClassifier(30, oob_score=True, random_state=0, **options).fit(X, y)
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        assert np.bincount(y[rows]).tolist() == per_class
        assert tree.tree_.value[0, 0] * len(rows) == pytest.approx(per_class)
        assert forest.bootstrap or len(set(rows)) == len(rows)
    assert roc_auc_score(y, forest.oob_decision_function_[:, 1]) < 0.7


def test_draws_without_replacement_are_uniform():
    forest = RandomForestRegressor(2000, bootstrap=False, max_samples=3, random_state=0)
    rows = np.concatenate(forest.fit(np.eye(10), range(10)).estimators_samples_)
    assert np.bincount(rows) == pytest.approx([600] * 10, abs=70)


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(),
        RandomForestClassifier(sampling="stratified"),
        RandomForestClassifier(bootstrap=False, max_samples=0.5),
        BaggingClassifier("sklearn.neighbors.KNeighborsClassifier", 30),
    ],
)
def test_groups_keep_near_copies_out_of_bag(model):
    model.set_params(oob_score=True, random_state=0)
    scores = []
    for rng in map(np.random.default_rng, range(5)):
        groups = rng.permutation(np.arange(1000) // 10)
        X = rng.normal(size=(100, 5))[groups] + rng.normal(size=(1000, 5)) * 1e-3
        y = rng.integers(2, size=100)[groups]
        assert model.fit(X, y).oob_score_ > 0.99
        scores.append(model.fit(X, y, groups=groups.astype(str)).oob_score_)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.08)


def test_progress_bar(capsys):
    RandomForestRegressor(7, verbose=1).fit([[0], [1]], [0, 1])
    assert "7/7" in capsys.readouterr().err


def test_spam_errors_of_the_book():
    X, y = public("spam")
    forest, bagging = (
        1 - model.fit(X[:3065], y[:3065]).score(X[3065:], y[3065:])
        for model in (
            RandomForestClassifier(200, random_state=0),
            BaggingClassifier(None, 200, random_state=0),
        )
    )
    assert forest == pytest.approx(0.0488, abs=0.005)
    assert bagging == pytest.approx(0.054, abs=0.007) and bagging > forest


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("glass", 20.6),
        ("diabetes", 24.2),
        ("sonar", 15.9),
        ("ionosphere", 7.1),
        ("vehicle", 25.8),
        ("satimage", 8.6),
        ("letter", 3.5),
    ],
)
def test_errors_of_breimans_paper(name, published):
    X, y = public(name)
    rows = np.arange(len(X))
    cv = {"satimage": [np.split(rows, [4435])], "letter": [np.split(rows, [15000])]}.get(
        name, RepeatedKFold(n_splits=10, n_repeats=2, random_state=0)
    )
    scores = [
        cross_val_score(RandomForestClassifier(max_features=k, random_state=0), X, y, cv=cv).mean()
        for k in (1, int(np.log2(X.shape[1])) + 1)
    ]
    assert 100 * (1 - max(scores)) == pytest.approx(published, abs=2.5)


def test_a_monotonic_constraint_leaves_other_features_free():
    X, y = make_friedman1(4000, noise=1, random_state=0)
    options = {"n_estimators": 10, "monotonic_cst": [0, 0, 0, 1, 1, *[0] * 5], "random_state": 0}
    ours, theirs = (
        kind(**options).fit(X[:3000], y[:3000]).score(X[3000:], y[3000:])
        for kind in (RandomForestRegressor, sklearn.ensemble.RandomForestRegressor)
    )
    assert ours > theirs - 0.02
