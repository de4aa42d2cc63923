"""Automatic models, as a user meets them."""

import functools
import io
import itertools

import numpy as np
import pandas as pd
import pytest
from mixed import mixed_frame
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import accuracy_score, log_loss, r2_score, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit

import boskage as b
from boskage._auto import fitter, schedule

X, Y = mixed_frame(np.random.default_rng(0), 900)
X_NEW, Y_NEW = mixed_frame(np.random.default_rng(1), 2000)


def classifier(**options):
    return b.AutoClassifier(**{"effort": "fast", "random_state": 0} | options)


def regressor(**options):
    return b.AutoRegressor(**{"effort": "fast", "random_state": 0} | options)


@functools.cache
def normal():
    return regressor(effort="normal", n_jobs=1).fit(X, Y)


def test_it_beats_plain_boosting_and_knows_its_score():
    model = normal()
    score = model.score(X_NEW, Y_NEW)
    assert score > b.HistGradientBoostingRegressor().fit(X, Y).score(X_NEW, Y_NEW)
    assert model.cv_score_ == pytest.approx(score, abs=0.05)
    assert model.cv_score_ == pytest.approx(r2_score(Y, model.oof_prediction_))
    assert model.cv_loss_ == pytest.approx(np.mean((Y - model.oof_prediction_) ** 2))


@pytest.mark.parametrize("n_jobs", [2, 7])
def test_the_same_bits_on_any_number_of_threads(n_jobs):
    other = regressor(effort="normal", n_jobs=n_jobs).fit(X, Y)
    np.testing.assert_array_equal(other.predict(X_NEW), normal().predict(X_NEW))


def test_one_row_is_predicted_as_in_a_batch():
    row = X_NEW.iloc[3].to_dict()
    assert normal().predict(row)[0] == normal().predict(X_NEW)[3]


def test_explanations_are_in_the_users_columns_and_add_up():
    model, rows = normal(), X_NEW[:5]
    assert len(model._derived_) > 0
    assert model.feature_importances_.shape == (5,)
    assert model.feature_importances_.sum() == pytest.approx(1)
    values = model.shap_values(rows)
    np.testing.assert_allclose(values.sum(axis=1) + model.expected_value_, model.predict(rows))
    pairs = model.shap_interaction_values(rows)
    np.testing.assert_allclose(pairs.sum(axis=2), values, atol=1e-9)
    against = model.shap_values(rows, background=X[:9]).sum(axis=1)
    np.testing.assert_allclose(against + model.predict(X[:9]).mean(), model.predict(rows))


@pytest.mark.parametrize("column", ["size", "colour"])
def test_partial_dependence_derives_columns_anew(column):
    found = normal().partial_dependence(X_NEW[:20], column, grid_resolution=3)
    rows = [X_NEW[:20].assign(**{column: value}) for value in found.grid_values[0]]
    np.testing.assert_allclose(found.average[0], [normal().predict(part).mean() for part in rows])


def test_describe_says_what_was_tried_and_kept():
    text = normal().describe()
    assert all(name in text for name in normal().cv_results_["member"])
    assert "Derived columns" in text and "Cross-validated" in text


@pytest.mark.parametrize("n_rows, n_columns", [(1500, 0), (120, 600)])
def test_random_labels_score_at_chance(n_rows, n_columns):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2 * n_rows, n_columns))).add_prefix("x")
    for name, n_levels in {"id": 10**6, "user": 700, "item": 60}.items():
        table[name] = pd.Categorical(rng.integers(n_levels, size=2 * n_rows))
    y = rng.integers(2, size=2 * n_rows)
    model = classifier(effort="normal").fit(table[:n_rows], y[:n_rows])
    assert abs(model.cv_score_ - 0.5) < 3 * 0.5 / n_rows**0.5
    shares = model.predict_proba(table[n_rows:])
    assert log_loss(y[n_rows:], shares) < np.log(2) + 10 / n_rows


@pytest.mark.parametrize("cv", [None, GroupKFold(4)])
def test_groups_do_not_leak(cv):
    rng = np.random.default_rng(0)
    groups = rng.integers(150, size=1500)
    table = pd.DataFrame({"patient": pd.Categorical(groups), "code": rng.random(150)[groups]})
    y = rng.normal(size=150)[groups]
    assert regressor().fit(table, y).cv_score_ > 0.9
    assert regressor(cv=cv).fit(table, y, groups=groups).cv_score_ < 0.1


def test_rows_in_time_order_are_predicted_from_the_past_and_all_are_learned():
    y = np.cumsum(np.random.default_rng(0).normal(size=600)) + 40 * (np.arange(600) >= 550)
    times = np.arange(600.0)[:, None]
    model = regressor(cv=TimeSeriesSplit(5)).fit(times, y)
    assert np.isnan(model.oof_prediction_).tolist() == [True] * 100 + [False] * 500
    assert model.oof_prediction_[550:].max() < y[550:].min() - 10
    assert model.predict([[600]])[0] > model.oof_prediction_[-1] + 5


def test_a_shift_that_no_fold_saw_does_not_reach_earlier_rows():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=600)
    y, table = signal + 20 * (np.arange(600) >= 500), np.column_stack([signal, np.arange(600)])
    model = regressor(cv=TimeSeriesSplit(5)).fit(table, y)
    assert r2_score(y[100:500], model.oof_prediction_[100:500]) > 0.8
    assert model.predict([[0, 600]])[0] == pytest.approx(20, abs=2)


def test_a_trend_is_not_overshot():
    times = np.arange(300.0)
    model = regressor(cv=TimeSeriesSplit(3)).fit(times[:, None], times)
    assert model.score(times[:, None], times) > 0.98


def test_short_windows_do_not_make_the_refit_overfit():
    table = np.random.default_rng(0).normal(size=(4000, 5))
    y = table[:, 0] + np.random.default_rng(1).normal(size=4000)
    model = regressor(cv=TimeSeriesSplit(5, max_train_size=40)).fit(table[:2000], y[:2000])
    assert np.mean((model.predict(table[2000:]) - table[2000:, 0]) ** 2) < 0.1


@pytest.mark.parametrize("cv", [4, KFold(2), ShuffleSplit(3, test_size=0.3, random_state=0)])
def test_any_splitter(cv):
    assert regressor(cv=cv).fit(X, Y).score(X_NEW, Y_NEW) > 0.55


def test_rows_of_no_weight_are_absent():
    weights = np.arange(900) % 3 > 0
    first, second = (regressor().fit(X, np.where(weights, Y, y), weights) for y in (0, 1000))
    np.testing.assert_allclose(first.predict(X_NEW), second.predict(X_NEW))
    assert np.isnan(first.oof_prediction_[::3]).all()


def test_probabilities_are_calibrated_and_follow_class_weights():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(12_000, 4))
    truth = expit(2 * table[:, 0] + table[:, 1] - 2)
    y = rng.random(12_000) < truth
    model = classifier().fit(table[:4000], y[:4000])
    shares = model.predict_proba(table[4000:])[:, 1]
    for part in np.array_split(shares.argsort(), 5):
        assert shares[part].mean() == pytest.approx(truth[4000:][part].mean(), abs=0.035)
    assert model.cv_score_ == accuracy_score(y[:4000], model.oof_decision_function_[:, 1] > 0.5)
    balanced = classifier(class_weight="balanced").fit(table[:4000], y[:4000])
    assert balanced.predict_proba(table)[:, 1].mean() > shares.mean() + 0.1


def test_intervals_cover_and_widen_with_the_noise():
    rng = np.random.default_rng(0)
    table = rng.random((9000, 3))
    y = 5 * table[:, 0] + rng.normal(size=9000) * np.where(table[:, 1] > 0.5, 3, 0.5)
    model, noisy = regressor().fit(table[:3000], y[:3000]), table[3000:, 1] > 0.5
    for coverage in 0.5, 0.9:
        lower, upper = model.predict_interval(table[3000:], coverage)
        inside = (lower <= y[3000:]) & (y[3000:] <= upper)
        assert inside.mean() == pytest.approx(coverage, abs=0.03)
        assert (upper - lower)[noisy].mean() > 4 * (upper - lower)[~noisy].mean()
    with pytest.raises(ValueError, match="3000 out-of-fold rows"):
        model.predict_interval(table, 0.9999)


def test_one_wild_target_does_not_widen_intervals():
    model = regressor(loss="absolute_error").fit(X, np.r_[1e9, Y[1:]])
    lower, upper = model.predict_interval(X_NEW)
    assert (upper - lower).max() < 3 * np.ptp(Y)


def test_intervals_of_counts_cover_under_weights_and_offsets_and_are_not_negative():
    rng = np.random.default_rng(0)
    risk, offset, weights = rng.random((3000, 1)), rng.normal(size=3000), rng.gamma(2, size=3000)
    y = rng.poisson(np.exp(risk[:, 0] + offset))
    model = regressor(loss="poisson").fit(risk[:900], y[:900], weights[:900], offset=offset[:900])
    lower, upper = model.predict_interval(risk, offset=offset)
    assert lower.min() == 0
    inside = (lower <= y) & (y <= upper)
    assert np.average(inside[900:], weights=weights[900:]) == pytest.approx(0.9, abs=0.04)


def test_a_row_with_most_of_the_weight_vouches_for_no_interval():
    model = regressor().fit(X[:200], Y[:200], np.r_[1e6, np.ones(199)])
    with pytest.raises(ValueError, match="Unequal weights"):
        model.predict_interval(X_NEW)


def test_monotonic_constraints_hold():
    model = regressor(effort="normal", monotonic_cst={"size": 1, "day": -1}).fit(X[:300], Y[:300])
    for column, sign in ("size", 1), ("day", -1):
        curves = model.partial_dependence(X_NEW[:30], column, kind="individual").individual
        assert (sign * np.diff(curves) >= -1e-12).all()


def test_offsets_as_an_array_or_a_column():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"risk": rng.random(2000), "exposure": rng.normal(size=2000)})
    truth = np.exp(table.risk + table.exposure)
    y = rng.poisson(truth)
    named = regressor(loss="poisson", offset_column="exposure").fit(table, y)
    given = regressor(loss="poisson").fit(table[["risk"]], y, offset=table.exposure)
    assert r2_score(truth, named.predict(table)) > 0.95
    assert r2_score(truth, given.predict(table, offset=table.exposure)) > 0.95
    np.testing.assert_allclose(
        named.predict(table.assign(exposure=table.exposure + 1)), named.predict(table) * np.e
    )
    raw = named.shap_values(table[:4]).sum(axis=1) + named.expected_value_
    np.testing.assert_allclose(np.exp(raw), named.predict(table[:4]))
    with pytest.raises(ValueError, match="pass offset"):
        given.predict(table)


def test_quantiles_and_several_outputs():
    bounds = regressor(loss="quantile", alpha=[0.1, 0.9]).fit(X, Y).predict(X_NEW)
    np.testing.assert_allclose((Y_NEW[:, None] < bounds).mean(axis=0), [0.1, 0.9], atol=0.06)
    both = regressor().fit(X, np.column_stack([Y, -Y]))
    assert both.score(X_NEW, np.column_stack([Y_NEW, -Y_NEW])) > 0.55
    assert both.predict_interval(X_NEW)[0].shape == (2000, 2)


def test_a_users_loss_is_saved_without_its_function():
    model = regressor(loss=lambda y, raw: (raw - y, np.ones_like(y), (raw - y) ** 2)).fit(X, Y)
    assert model.score(X_NEW, Y_NEW) > 0.55
    model.save(file := io.BytesIO())
    loaded = b.load(io.BytesIO(file.getvalue()))
    np.testing.assert_array_equal(loaded.predict(X_NEW), model.predict(X_NEW))


def test_thirty_rows_with_a_class_of_one():
    table, y = np.arange(30.0)[:, None], np.array(["a"] * 15 + ["b"] * 14 + ["c"])
    model = classifier(effort="normal").fit(table, y)
    assert model.predict([[2], [20]]).tolist() == ["a", "b"]
    assert model.predict_proba(table).min() > 1e-6


def test_sparse_input():
    table = sparse.random_array((1200, 300), density=0.05, rng=0, format="csr")
    y = table[:, :8].sum(axis=1) > 0
    shares = classifier().fit(table[:800], y[:800]).predict_proba(table[800:])
    assert roc_auc_score(y[800:], shares[:, 1]) > 0.9


@pytest.mark.parametrize("limit", [1, 30, 1000])
def test_a_time_limit_gives_the_model_so_far(limit, monkeypatch):
    """By a clock that moves on a second whenever it is read."""
    clock = itertools.count()
    monkeypatch.setattr(schedule.time, "monotonic", lambda: next(clock))
    model = regressor(effort="best", time_limit=limit, n_jobs=1).fit(X, Y)
    assert next(clock) < 1.2 * limit + 150  # skipping a fit reads the clock too
    assert model.score(X_NEW, Y_NEW) > (0.5 if limit > 100 else 0)


@pytest.mark.parametrize("effort, limit", [("fast", 200), ("normal", 700)])
def test_refits_are_planned_to_end_within_a_time_limit(effort, limit, monkeypatch):
    clock, fits, fit = itertools.count(), [], fitter.Fitter.fit
    monkeypatch.setattr(schedule.time, "monotonic", lambda: next(clock))
    monkeypatch.setattr(fitter.Fitter, "fit", lambda *given: fits.append(fit(*given)) or fits[-1])
    model = regressor(effort=effort, time_limit=limit, n_jobs=1).fit(X, Y)
    refits = [fit for fit in fits if not len(fit.task.fold.test)]
    assert refits and all(fit.n_rounds == fit.task.n_rounds for fit in refits)
    assert next(clock) < limit
    assert model.score(X_NEW, Y_NEW) > 0.55


def test_an_interrupt_keeps_the_earlier_fit(monkeypatch):
    model = regressor(n_jobs=2).fit(X, Y)
    before, calls = model.predict(X_NEW), itertools.count()

    def interrupt(*_):
        if next(calls) == 20:
            raise KeyboardInterrupt

    monkeypatch.setattr(schedule.Schedule, "advance", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, -Y)
    np.testing.assert_array_equal(model.predict(X_NEW), before)


def test_a_progress_bar_shows_only_if_asked_or_slow(capsys):
    regressor().fit(X, Y)
    assert not capsys.readouterr().err
    regressor(verbose=True).fit(X, Y)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options, arguments, message",
    [
        ({"effort": "most"}, {}, "effort"),
        ({"time_limit": 0}, {}, "time_limit"),
        ({"cv": 1}, {}, "cv"),
        ({"cv": []}, {}, "cv gives no folds"),
        ({"cv": [([0, 1], [900])]}, {}, "cv must give positions"),
        ({"cv": [(range(900), range(5))]}, {}, "rows that it trains on"),
        ({"cv": [(range(0, 900, 2), range(1, 900, 2))]}, {"groups": np.arange(900) // 9}, "group"),
        ({}, {"groups": np.zeros(900)}, "2 groups"),
        ({"loss": "gamma"}, {}, "negative"),
        ({"loss": lambda y, raw: (raw - y, np.ones_like(y))}, {}, "losses"),
    ],
)
def test_bad_input(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        regressor(**options).fit(X, Y, **arguments)
