import numpy as np
import pandas as pd
import pytest
from samples import public
from scipy import sparse
from sklearn import metrics
from sklearn.datasets import load_iris, make_classification, make_friedman1

from boskage import GradientBoostingClassifier, GradientBoostingRegressor

LOSSES = ["squared_error", "absolute_error", "huber", "quantile", "poisson"]


def numbers(n=1500, seed=0):
    X, y = make_friedman1(n, 6, noise=1, random_state=seed)
    return X.astype(np.float32), np.abs(y)


def labels(n_classes=2, n=1500):
    X, y = make_classification(n, 8, n_informative=5, n_classes=n_classes, random_state=0)
    return X.astype(np.float32), y


@pytest.mark.parametrize("task", ["squared_error", "poisson", 2, 3])
def test_predictions_equal_those_of_xgboost(task):
    xgboost = pytest.importorskip("xgboost")
    X, y = numbers(3000) if task in LOSSES else labels(task, 3000)
    w = np.random.default_rng(0).uniform(0.5, 1.5, len(y))
    w /= w.mean()
    shared = {"n_estimators": 20, "max_depth": 4}
    kind = GradientBoostingRegressor if task in LOSSES else GradientBoostingClassifier
    ours = kind(learning_rate=0.3, l2_regularization=2, min_child_weight=5, **shared)
    ours.set_params(loss=task if task in LOSSES else "log_loss").fit(X, y, w)
    scale = 4 / 3 if task == 3 else 1  # XGBoost's hessians have 2 for our K / (K - 1)
    shared |= {"learning_rate": 0.3 * scale, "reg_lambda": 2 * scale, "min_child_weight": 5 * scale}
    if task in LOSSES:
        objective = {"objective": "count:poisson", "max_delta_step": 0} if task == "poisson" else {}
        theirs = xgboost.XGBRegressor(tree_method="exact", **shared, **objective)
    else:
        theirs = xgboost.XGBClassifier(tree_method="exact", **shared)
    start = np.tile(ours._ensemble_.offset, (len(y), 1))
    theirs.fit(X, y, sample_weight=w, base_margin=start)
    method = "predict" if task in LOSSES else "predict_proba"
    expected = getattr(theirs, method)(X, base_margin=start)
    np.testing.assert_allclose(getattr(ours, method)(X), expected, rtol=2e-5, atol=2e-6)


def test_rare_positives_keep_logits_moderate():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 10)), rng.permutation(2000) < 13
    model = GradientBoostingClassifier(learning_rate=0.6).fit(X, y)
    assert np.abs(model.decision_function(X)).max() < 20


def test_a_rare_tail_is_not_binned_away():
    x, y = np.arange(2000.0)[:, None], np.repeat([0, 1000], [1998, 2])
    assert GradientBoostingRegressor().fit(x, y).score(x, y) > 0.99999


@pytest.mark.parametrize(
    ("loss", "metric"),
    [
        ("squared_error", metrics.mean_squared_error),
        ("absolute_error", metrics.mean_absolute_error),
        ("quantile", lambda *pair, **w: metrics.mean_pinball_loss(*pair, alpha=0.9, **w)),
        ("poisson", lambda *pair, **w: metrics.mean_poisson_deviance(*pair, **w) / 2),
    ],
)
@pytest.mark.parametrize("options", [{}, {"subsample": 0.5}, {"ccp_alpha": 1e-3}])
def test_train_score_is_the_loss_of_each_stage(loss, metric, options):
    X, y = numbers()
    w = np.random.default_rng(0).poisson(2, len(y))
    model = GradientBoostingRegressor(loss=loss, n_estimators=15, **options).fit(X, y, w)
    stages = list(model.staged_predict(X))
    np.testing.assert_allclose(model.train_score_, [metric(y, s, sample_weight=w) for s in stages])
    np.testing.assert_array_equal(stages[-1], model.predict(X))
    assert model.train_score_[-1] < model.train_score_[0]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_probabilities_scores_and_labels_agree(n_classes):
    X, y = labels(n_classes)
    y = np.array(list("dcba"))[y]
    model = GradientBoostingClassifier(n_estimators=10).fit(X, y)
    stages = list(model.staged_predict_proba(X))
    np.testing.assert_allclose(model.train_score_, [metrics.log_loss(y, s) for s in stages], 1e-12)
    np.testing.assert_array_equal(model.classes_[stages[-1].argmax(axis=1)], model.predict(X))
    *_, scores = model.staged_decision_function(X)
    np.testing.assert_array_equal(scores, model.decision_function(X))
    steps = np.array([[tree.predict(X) for tree in trees] for trees in model.estimators_])
    assert np.ptp(scores.T - 0.1 * steps.sum(axis=0), axis=-1).max() < 1e-12
    assert model.apply(X).shape == (len(X), *model.estimators_.shape)


@pytest.mark.parametrize("alpha", [0.1, 0.5, 0.9])
def test_quantiles_cover_their_share(alpha):
    (X, y), (X_new, y_new) = numbers(6000), numbers(3000, seed=1)
    model = GradientBoostingRegressor(loss="quantile", alpha=alpha, min_samples_leaf=30).fit(X, y)
    assert np.mean(y_new <= model.predict(X_new)) == pytest.approx(alpha, abs=0.04)


@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
def test_robust_losses_shrug_off_outliers(loss):
    X, y = numbers()
    wild = np.where(np.arange(len(y)) % 25, y, 1e6)
    assert GradientBoostingRegressor(loss=loss, min_samples_leaf=10).fit(X, wild).score(X, y) > 0.85


def test_poisson_survives_a_huge_count():
    x, y = np.arange(3000.0)[:, None], np.repeat([0, 1, 1e7], [1500, 1499, 1])
    model = GradientBoostingRegressor(loss="poisson", n_estimators=300).fit(x, y)
    assert model.predict(x[[2000, -1]]) == pytest.approx([1, 1e7], rel=0.05)


@pytest.mark.parametrize("loss", LOSSES)
def test_monotonic_constraints_hold_for_every_loss(loss):
    X, y = numbers()
    model = GradientBoostingRegressor(loss=loss, max_depth=5, monotonic_cst={0: 1, 2: -1}).fit(X, y)
    for column, sign in (0, 1), (2, -1):
        grid = X[:40].repeat(50, axis=0)
        grid[:, column] = np.tile(np.linspace(0, 1, 50), 40)
        assert (sign * np.diff(model.predict(grid).reshape(40, 50)) >= -1e-12).all()


@pytest.mark.parametrize("loss", LOSSES)
def test_weights_are_relative_and_zero_removes_a_row(loss):
    X, y = numbers()
    w = np.random.default_rng(0).integers(3, size=len(y))
    model = GradientBoostingRegressor(loss=loss, n_estimators=5)
    expected = model.fit(X[w > 0], y[w > 0], w[w > 0]).predict(X)
    np.testing.assert_allclose(model.fit(X, y, w * 2.0**-40).predict(X), expected, rtol=1e-9)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_the_scale_and_offset_of_y_do_not_matter(scale):
    X, y = numbers()
    model = GradientBoostingRegressor(n_iter_no_change=3, random_state=0)
    expected = model.fit(X, y).predict(X)
    shifted = model.fit(X, (y + 1e6) * scale).predict(X) / scale - 1e6
    np.testing.assert_allclose(shifted, expected, atol=1e-6)


def test_warm_start_equals_one_fit():
    X, y = labels(3)
    options = {"subsample": 0.8, "max_features": 3, "random_state": 0}
    whole = GradientBoostingClassifier(n_estimators=12, **options).fit(X, y)
    parts = GradientBoostingClassifier(n_estimators=5, warm_start=True, **options).fit(X, y)
    assert len(parts) == 5
    parts.set_params(n_estimators=12).fit(X, y)
    with pytest.warns(UserWarning, match="no new round: the model already has n_estimators=12"):
        parts.fit(X, y)
    np.testing.assert_array_equal(parts.predict_proba(X), whole.predict_proba(X))
    with pytest.raises(ValueError, match="n_estimators=3 must be at least the 12"):
        parts.set_params(n_estimators=3).fit(X, y)


@pytest.mark.parametrize("patience", [None, 10])
def test_early_stopping_keeps_the_best_round(patience):
    (X, y), (X_val, y_val) = numbers(300), numbers(300, seed=1)
    model = GradientBoostingRegressor(learning_rate=0.7, n_estimators=60, tol=0)
    losses = [metrics.mean_squared_error(y_val, s) for s in model.fit(X, y).staged_predict(X_val)]
    model.set_params(n_iter_no_change=patience).fit(X, y, X_val=X_val, y_val=y_val)
    kept = model.n_estimators_
    assert kept == np.argmin(losses[: kept + (patience or 60)]) + 1 < 60
    np.testing.assert_allclose(model.validation_score_, losses[:kept])
    assert metrics.mean_squared_error(y_val, model.predict(X_val)) == losses[kept - 1]


def test_a_held_out_share_leaves_every_class_in_training():
    X, y = load_iris(return_X_y=True)
    y[0] = 3
    model = GradientBoostingClassifier(n_estimators=2000, n_iter_no_change=3, tol=0.01)
    assert model.set_params(random_state=0).fit(X, y).n_estimators_ < 500
    assert model.predict_proba(X)[0, 3] > 3 / len(y)


def test_frames_and_sparse_input(capsys):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"city": rng.choice([*"abcdef", None], 3000), "x": rng.normal(size=3000)})
    y = X.city.isin(["a", "d"]) ^ (X.x > 0)
    assert GradientBoostingClassifier(verbose=1).fit(X, y).score(X[["x", "city"]], y) == 1
    assert "loss=" in capsys.readouterr().err
    X = sparse.csr_array(pd.get_dummies(X, dtype=float).to_numpy())
    assert GradientBoostingClassifier(max_depth=5, subsample=0.5).fit(X, y).score(X, y) > 0.99


def test_class_weight_moves_the_decision():
    X, y = labels()
    models = [GradientBoostingClassifier(class_weight={1: w}).fit(X, y) for w in (1, 50)]
    assert models[1].predict(X).mean() > models[0].predict(X).mean() + 0.05


def test_bad_use_is_refused():
    X, y = numbers(100)
    with pytest.raises(ValueError, match="Lower learning_rate"):
        GradientBoostingRegressor(learning_rate=50, n_estimators=500).fit(X, y)
    with pytest.raises(ValueError, match="X_val and y_val"):
        GradientBoostingRegressor().fit(X, y, X_val=X)
    with pytest.raises(ValueError, match="negative"):
        GradientBoostingRegressor(loss="poisson").fit(X, -y)
    with pytest.raises(ValueError, match="1 class"):
        GradientBoostingClassifier().fit(X, y * 0)


def test_spam_error_is_near_the_published_one():
    X, y = public("spam")
    model = GradientBoostingClassifier(n_estimators=1000, max_depth=None, max_leaf_nodes=5)
    model.set_params(learning_rate=0.05).fit(X[:3065], y[:3065])
    assert 1 - model.score(X[3065:], y[3065:]) == pytest.approx(0.045, abs=0.006)


@pytest.mark.parametrize("n", [60, 600])
def test_identifiers_are_not_memorised(n):
    X = pd.DataFrame({"id": [f"row{i}" for i in range(n)]})
    model = GradientBoostingRegressor().fit(X, np.random.default_rng(0).normal(size=n))
    assert np.ptp(model.predict(X)) == 0


def test_small_rates_are_not_swamped_by_the_penalty():
    X, y = numbers()
    model = GradientBoostingRegressor(loss="poisson", n_estimators=np.uint8(200)).fit(X, y * 1e-6)
    assert model.score(X, y * 1e-6) > 0.9 and len(model) == 200
    with pytest.raises(ValueError, match=r"y_val.*negative"):
        model.fit(X, y, X_val=X, y_val=-y)
