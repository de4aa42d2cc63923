"""Each objective against a peer or a formula."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics

from boskage import GradientBoostingClassifier, GradientBoostingRegressor

rng = np.random.default_rng(0)
X = rng.random((1500, 3)).astype(np.float32)
MEANS = np.exp(1 + X[:, 0] - X[:, 1])
TARGETS = {
    "gamma": rng.gamma(4, MEANS / 4),
    "tweedie": rng.gamma(rng.poisson(MEANS), 1),
    "cross_entropy": expit(3 * X[:, 0] - 2 + rng.normal(size=len(X))),
}
WEIGHTS = rng.uniform(0.5, 1.5, len(X))
WEIGHTS /= WEIGHTS.mean()


def squared(y, raw):
    return raw - y, np.ones_like(raw), ((raw - y) ** 2).reshape(len(y), -1).mean(axis=1)


@pytest.mark.parametrize(
    ("loss", "options"),
    [
        ("gamma", {"objective": "reg:gamma"}),
        ("tweedie", {"objective": "reg:tweedie", "tweedie_variance_power": 1.3}),
        ("cross_entropy", {"objective": "reg:logistic"}),
    ],
)
def test_predictions_equal_those_of_xgboost(loss, options):
    xgboost = pytest.importorskip("xgboost")
    shared = {"n_estimators": 10, "max_depth": 2, "learning_rate": 0.3, "min_child_weight": 60}
    ours = GradientBoostingRegressor(loss=loss, power=1.3, **shared).fit(X, TARGETS[loss], WEIGHTS)
    start = np.tile(ours._ensemble_.offset, len(X))
    theirs = xgboost.XGBRegressor(tree_method="exact", n_jobs=1, **shared, **options)
    theirs.fit(X, TARGETS[loss], sample_weight=WEIGHTS, base_margin=start)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X, base_margin=start), rtol=2e-5)


@pytest.mark.parametrize("loss", TARGETS)
def test_the_loss_and_the_start_follow_their_formulas(loss):
    y = TARGETS[loss]
    model = GradientBoostingRegressor(loss=loss, n_estimators=5).fit(X, y, WEIGHTS)
    p = model.predict(X)
    if loss == "cross_entropy":
        expected = np.average(-y * np.log(p) - (1 - y) * np.log1p(-p), weights=WEIGHTS)
    else:
        power = 2 if loss == "gamma" else 1.5
        expected = metrics.mean_tweedie_deviance(y, p, sample_weight=WEIGHTS, power=power) / 2
    assert model.train_score_[-1] == pytest.approx(expected)
    model.set_params(learning_rate=1e-12).fit(X, y, WEIGHTS)
    assert model.predict(X[:1]) == pytest.approx(np.average(y, weights=WEIGHTS))


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_the_unit_of_a_gamma_target_does_not_matter(scale):
    model, y = GradientBoostingRegressor(loss="gamma", n_estimators=10), TARGETS["gamma"]
    expected = model.fit(X, y).predict(X)
    np.testing.assert_allclose(model.fit(X, y * scale).predict(X) / scale, expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_small_segment_where_a_rare_event_is_common(n_classes):
    rows = np.arange(100_000)
    x, y = (rows < 200)[:, None], np.where(rows < 200, rows % 2, rows % 10_000 == 0)
    y[-50_000:] += 2 * (n_classes == 3) * (1 - y[-50_000:])
    model = GradientBoostingClassifier().fit(x, y)
    assert model.predict_proba([[True]])[0, 1] == pytest.approx(0.5, abs=0.02)
    assert np.diff(model.train_score_).max() < 1e-9


@pytest.mark.parametrize("loss", ["gamma", "tweedie", "poisson"])
@pytest.mark.parametrize("level", [1e-4, 1e4])
def test_log_links_reach_a_small_segment_far_from_the_rest(loss, level):
    x, y = (np.arange(3000) < 100)[:, None], np.repeat([level, 1], [100, 2900])
    model = GradientBoostingRegressor(loss=loss, l2_regularization=0, n_estimators=200).fit(x, y)
    assert model.predict([[True], [False]]) == pytest.approx([level, 1], rel=0.02)
    assert np.diff(model.train_score_).max() < 1e-9


@pytest.mark.parametrize("heavy", [1e3, 1e7])
def test_one_heavy_row_does_not_silence_the_others(heavy):
    x, y = np.arange(200.0)[:, None], np.r_[-5, np.zeros(99), np.ones(100)]
    model = GradientBoostingRegressor().fit(x, y, np.r_[heavy, np.ones(199)])
    assert model.predict([[0], [50], [150]]) == pytest.approx([-5, 0, 1], abs=0.01)


def test_several_quantiles_are_the_single_ones_sorted():
    y, alphas = TARGETS["gamma"], [0.45, 0.5, 0.55]
    model = GradientBoostingRegressor(loss="quantile", n_estimators=30)
    singles = np.array([model.set_params(alpha=a).fit(X, y).predict(X) for a in alphas]).T
    assert (np.diff(singles) < 0).any()
    predicted = model.set_params(alpha=alphas).fit(X, y).predict(X)
    np.testing.assert_array_equal(predicted, np.sort(singles))
    scores = [metrics.d2_pinball_score(y, predicted[:, k], alpha=a) for k, a in enumerate(alphas)]
    assert model.score(X, y) == pytest.approx(np.mean(scores))


@pytest.mark.parametrize("loss", ["squared_error", "huber", "tweedie"])
def test_several_outputs_are_the_single_ones(loss):
    Y = np.c_[TARGETS["gamma"], TARGETS["tweedie"]]
    model = GradientBoostingRegressor(loss=loss, n_estimators=8)
    singles = np.array([model.fit(X, y, WEIGHTS).predict(X) for y in Y.T]).T
    np.testing.assert_allclose(model.fit(X, Y, WEIGHTS).predict(X), singles)
    assert model.apply(X).shape == (len(X), 8, 2) and model.estimators_.shape == (8, 2)


@pytest.mark.parametrize("y", [MEANS + 1e6, np.c_[MEANS, TARGETS["gamma"]]])
def test_a_users_squared_error_is_ours(y):
    ours, own = (
        GradientBoostingRegressor(loss=loss, n_estimators=8).fit(X, y, WEIGHTS)
        for loss in ("squared_error", squared)
    )
    np.testing.assert_allclose(own.predict(X), ours.predict(X), rtol=1e-10)
    np.testing.assert_allclose(own.train_score_, ours.train_score_, rtol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_users_log_loss_is_ours(n_classes):
    def log_loss(y, raw):
        if raw.ndim == 1:
            return expit(raw) - y, expit(raw) * expit(-raw)
        p = softmax(raw, axis=1)
        return p - np.eye(3)[y], 1.5 * p * (1 - p)

    y = np.array(list("cab"))[(TARGETS["cross_entropy"] * n_classes).astype(int)]
    ours, own = (
        GradientBoostingClassifier(loss=loss, n_estimators=8).fit(X, y)
        for loss in ("log_loss", log_loss)
    )
    np.testing.assert_allclose(own.predict_proba(X), ours.predict_proba(X), rtol=1e-8)
    assert np.isnan(own.train_score_).all() and "nan" not in own.describe()


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"loss": "tweedie"}, MEANS - 2, "negative at row .* Tweedie"),
        ({"loss": "tweedie"}, MEANS * 0, "not positive"),
        ({"loss": "tweedie", "power": 2}, MEANS, "'power' parameter"),
        ({"loss": "gamma"}, TARGETS["tweedie"], "zero or negative at row"),
        ({"loss": "gamma"}, np.c_[MEANS, -MEANS], "output 1"),
        ({"loss": "cross_entropy"}, MEANS, "at row 0, .* from 0 to 1"),
        ({"loss": "quantile", "alpha": [0.9, 0.1]}, MEANS, "a rising list"),
        ({"loss": "huber", "alpha": [0.1, 0.9]}, MEANS, "needs loss='quantile'"),
        ({"loss": "quantile", "alpha": [0.1, 0.9]}, np.c_[MEANS, MEANS], "one output"),
        ({"loss": lambda y, raw: raw - y}, MEANS, r"must return \(gradients, hessians\)"),
        ({"loss": lambda y, raw: (raw - y, y * np.nan)}, MEANS, "row 0 a hessian that is NaN"),
        ({"loss": lambda y, raw: (raw - y, -y)}, MEANS, "negative hessian"),
        ({"loss": lambda y, raw: (raw - y, 0 * y)}, MEANS, "only hessians of zero"),
        ({"loss": lambda y, raw: (y[1:], y)}, MEANS, "gradient of shape"),
        ({"loss": lambda y, raw: (raw - y, y), "n_iter_no_change": 2}, MEANS, "Set scoring"),
    ],
)
def test_bad_values_are_refused_and_the_earlier_fit_is_kept(options, y, message):
    model = GradientBoostingRegressor(n_estimators=2).fit(X, MEANS)
    before = model.predict(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), before)
