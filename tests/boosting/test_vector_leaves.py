"""One tree a round, with a value for every class, output or quantile in each leaf."""

import io

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss

import boskage as b

VECTORS = {"multi_strategy": "multi_output_tree", "random_state": 0}
rng = np.random.default_rng(0)
X = rng.normal(size=(400, 4))
Y = X[:, :3] * X[:, 1:] + X[:, :3] + rng.normal(size=(400, 3)) / 3
LABELS = Y.argmax(axis=1)
WEIGHTS = rng.uniform(0.5, 1.5, 400)
WEIGHTS /= WEIGHTS.mean()
both_finders = pytest.mark.parametrize("max_bins", [None, 255])


@both_finders
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("options", [{}, {"l1_regularization": 2.0}, {"ccp_alpha": 0.03}])
def test_leaves_take_a_newton_step_for_each_class(max_bins, container, options):
    model = b.GradientBoostingClassifier(n_estimators=3, max_bins=max_bins, **options, **VECTORS)
    model.fit(container(X), LABELS, WEIGHTS)
    p = list(model.staged_predict_proba(X))[1]
    in_leaf = model.apply(X)[:, 2] == np.arange(model.estimators_[2, 0].tree_.node_count)
    gradients = (in_leaf.T * WEIGHTS) @ (np.eye(3)[LABELS] - p)
    hessians = (in_leaf.T * WEIGHTS) @ (1.5 * p * (1 - p))
    shrunk = np.sign(gradients) * np.maximum(np.abs(gradients) - model.l1_regularization, 0)
    _, before, after = model.staged_decision_function(X)
    np.testing.assert_allclose(
        after - before, in_leaf @ (0.1 * shrunk / (hessians + 1)), atol=1e-12
    )
    loss = log_loss(LABELS, model.predict_proba(X), sample_weight=WEIGHTS)
    assert model.train_score_[-1] == pytest.approx(loss)


@both_finders
def test_leaves_are_fitted_to_the_drawn_rows(max_bins):
    y = np.eye(60)
    model = b.GradientBoostingRegressor(
        n_estimators=1, subsample=0.5, init="zero", l2_regularization=0, max_bins=max_bins
    )
    tree = model.set_params(**VECTORS).fit(X[:60], y).estimators_[0, 0].tree_
    assert np.count_nonzero(tree.values[0]) == 30
    np.testing.assert_allclose(np.count_nonzero(tree.values, axis=1), tree.counts)
    np.testing.assert_allclose(tree.values.sum(axis=1), 1)


@both_finders
def test_quantiles_share_trees_and_obey_constraints(max_bins):
    alphas = [0.2, 0.5, 0.8]
    model = b.GradientBoostingRegressor(loss="quantile", alpha=alphas, monotonic_cst=[1, 0, 0, 0])
    model.set_params(max_bins=max_bins, **VECTORS).fit(X, Y[:, 0])
    np.testing.assert_allclose((Y[:, :1] <= model.predict(X)).mean(axis=0), alphas, atol=0.04)
    assert (model.predict(X + np.array([0.3, 0, 0, 0])) >= model.predict(X)).all()
    file = io.BytesIO()
    model.save(file)
    file.seek(0)
    assert b.load(file).score(X, Y[:, 0]) == model.score(X, Y[:, 0])


@both_finders
def test_rounds_can_be_added_and_cut(max_bins):
    model = b.GradientBoostingRegressor(n_estimators=6, max_bins=max_bins, **VECTORS)
    whole = clone(model).fit(X, Y, X_val=X[:99], y_val=Y[:99])
    assert whole.n_trees_per_iteration_ == 1 and whole.estimators_.shape == (6, 1)
    errors = [np.mean((stage - Y[:99]) ** 2) for stage in whole.staged_predict(X[:99])]
    np.testing.assert_allclose(whole.validation_score_, errors)
    model.set_params(n_estimators=2, warm_start=True).fit(X, Y)
    np.testing.assert_array_equal(model.predict(X), whole.truncate(2).predict(X))
    model.set_params(n_estimators=6).fit(X, Y)
    np.testing.assert_allclose(model.predict(X), whole.predict(X))
    np.testing.assert_allclose(
        model.shap_values(X).sum(axis=1) + model.expected_value_, model.predict(X)
    )
    with pytest.raises(ValueError, match="cannot change multi_strategy"):
        model.set_params(n_estimators=7, multi_strategy="one_output_per_tree").fit(X, Y)


def test_one_score_has_one_tree_either_way():
    model = b.GradientBoostingClassifier(n_estimators=3)
    expected = model.fit(X, LABELS == 0).predict_proba(X)
    found = model.set_params(**VECTORS).fit(X, LABELS == 0).predict_proba(X)
    np.testing.assert_allclose(found, expected)


def test_threads_change_nothing():
    many, labels = np.tile(X, (40, 1)), np.tile(LABELS, 40)
    model = b.HistGradientBoostingClassifier(max_iter=3, **VECTORS)
    one, two = (clone(model).set_params(n_jobs=n).fit(many, labels) for n in (1, 2))
    np.testing.assert_array_equal(one.predict_proba(X), two.predict_proba(X))


def test_fewer_trees_are_as_accurate():
    X, y = load_digits(return_X_y=True)
    model = b.HistGradientBoostingClassifier(max_iter=50, l2_regularization=1, n_jobs=1)
    apart = log_loss(y[1::2], model.fit(X[::2], y[::2]).predict_proba(X[1::2]))
    model.set_params(max_iter=150, **VECTORS).fit(X[::2], y[::2])
    assert log_loss(y[1::2], model.predict_proba(X[1::2])) < apart
