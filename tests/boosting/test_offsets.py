import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.metrics import mean_poisson_deviance, r2_score
from sklearn.model_selection import cross_val_score

from boskage import GradientBoostingClassifier, GradientBoostingRegressor

rng = np.random.default_rng(0)
X, EXPOSURE = rng.random((800, 2)), rng.uniform(0.2, 5, 800)
OFFSET, COUNTS = np.log(EXPOSURE), rng.poisson(EXPOSURE * np.exp(1 + X[:, 0]))
FRAME = pd.DataFrame({"a": X[:, 0], "log_years": OFFSET, "b": X[:, 1]})


def poisson(**options):
    return GradientBoostingRegressor(loss="poisson", n_estimators=10, random_state=0, **options)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "huber"])
def test_an_offset_is_subtracted_from_the_target(loss):
    model = GradientBoostingRegressor(loss=loss, n_estimators=3)
    expected = model.fit(X, COUNTS - EXPOSURE).predict(X) + EXPOSURE
    predicted = model.fit(X, COUNTS, offset=EXPOSURE).predict(X, offset=EXPOSURE)
    np.testing.assert_allclose(predicted, expected)
    *_, last = model.staged_score(X, COUNTS, offset=EXPOSURE)
    assert last == model.score(X, COUNTS, offset=EXPOSURE) == r2_score(COUNTS, predicted)


def test_a_log_exposure_is_a_rate_weighted_by_exposure():
    rates = poisson(l2_regularization=0).fit(X, COUNTS / EXPOSURE, EXPOSURE).predict(X)
    model = poisson(l2_regularization=0).fit(X, COUNTS, offset=OFFSET)
    np.testing.assert_allclose(model.predict(X, offset=OFFSET), rates * EXPOSURE)


@pytest.mark.parametrize(("loss", "power"), [("poisson", 1), ("tweedie", 1.5), ("gamma", 2)])
def test_the_start_of_a_log_link_has_no_gradient(loss, power):
    y, model = COUNTS + 1, GradientBoostingRegressor(loss=loss, n_estimators=1, learning_rate=1e-12)
    means = model.fit(X, y, offset=OFFSET).predict(X, offset=OFFSET)
    assert np.mean((y - means) * means ** (1 - power)) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_classifier_starts_from_the_frequencies_of_its_classes(n_classes):
    y = np.minimum(COUNTS // 8, n_classes - 1)
    offset = 20 + 4 * (OFFSET if n_classes == 2 else np.c_[OFFSET, X])
    model = GradientBoostingClassifier(n_estimators=1, learning_rate=1e-12).fit(X, y, offset=offset)
    shares, raw = model.predict_proba(X, offset=offset), model.decision_function(X, offset=offset)
    np.testing.assert_allclose(shares.mean(axis=0), np.bincount(y) / len(y), rtol=1e-7)
    np.testing.assert_allclose(shares[:, 1], softmax(raw, 1)[:, 1] if raw.ndim > 1 else expit(raw))
    np.testing.assert_array_equal(model.predict(X, offset=offset), shares.argmax(axis=1))
    np.testing.assert_allclose(next(model.staged_predict_proba(X, offset=offset)), shares)


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (FRAME, "log_years"),
        (pl.DataFrame(FRAME.to_dict("list")), "log_years"),
        (FRAME.to_numpy(), 1),
        (sparse.csr_array(FRAME.to_numpy()), 1),
    ],
)
def test_an_offset_column_is_the_offset_and_no_feature(table, column):
    options = {"n_iter_no_change": 3, "refit": True}
    expected = poisson(**options).fit(X, COUNTS, offset=OFFSET).predict(X, offset=OFFSET)
    model = poisson(offset_column=column, **options).fit(table, COUNTS)
    np.testing.assert_allclose(model.predict(table), expected)
    assert model.feature_importances_[1] == 0
    assert model.expected_value_ == pytest.approx(np.log(expected).mean())
    total = model.shap_values(table).sum(axis=1) + model.expected_value_
    np.testing.assert_allclose(total, np.log(expected))


def test_an_offset_column_follows_cross_validation():
    assert cross_val_score(poisson(offset_column="log_years"), FRAME, COUNTS, cv=2).min() > 0.6


def test_an_offset_column_follows_dask_partitions():
    frames = pytest.importorskip("dask.dataframe")
    from boskage.dask import predict

    model = poisson(offset_column="log_years").fit(FRAME, COUNTS)
    predicted = predict(model, frames.from_pandas(FRAME, 3)).compute(scheduler="sync")
    np.testing.assert_array_equal(predicted, model.predict(FRAME))


def test_an_offset_may_be_one_number_or_objects_or_far_from_zero():
    expected = poisson().fit(X, COUNTS, offset=OFFSET).predict(X, offset=np.zeros(800))
    model = poisson().fit(X, COUNTS, offset=pd.Series(OFFSET + 1000, dtype=object))
    np.testing.assert_allclose(model.predict(X, offset=1000), expected)


def test_held_out_rows_have_their_offset():
    held_out = {"X_val": X[500:], "y_val": COUNTS[500:], "offset_val": OFFSET[500:]}
    model = poisson().fit(X[:500], COUNTS[:500], offset=OFFSET[:500], **held_out)
    deviance = mean_poisson_deviance(COUNTS[500:], model.predict(X[500:], offset=OFFSET[500:]))
    assert model.validation_score_[-1] == pytest.approx(deviance / 2)
    model.set_params(scoring="neg_mean_poisson_deviance")
    model.fit(X[:500], COUNTS[:500], offset=OFFSET[:500], **held_out)
    assert model.validation_score_[-1] == pytest.approx(-deviance)


def test_bad_offsets_are_refused():
    model = poisson().fit(X, COUNTS, offset=OFFSET)
    for options, message in [
        ({"offset": OFFSET[1:]}, r"offset has shape \(799,\), but X has 800 rows"),
        ({"offset": np.where(COUNTS, OFFSET, -np.inf)}, "offset is -inf at row"),
        ({"offset": X}, "offset has 2 column"),
        ({"offset": "log_years"}, "set offset_column='log_years'"),
        ({"offset": ["a"] * 800}, "must hold numbers"),
        ({"offset": OFFSET, "X_val": X, "y_val": COUNTS}, "pass offset_val"),
        ({"offset_val": OFFSET, "X_val": X, "y_val": COUNTS}, "offset_val needs an offset"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, COUNTS, **options)
    for method in model.predict, model.staged_predict:
        with pytest.raises(ValueError, match="pass offset"):
            method(X)
    with pytest.raises(ValueError, match="warm start cannot add, drop or change an offset"):
        model.set_params(warm_start=True).fit(X, COUNTS)
    with pytest.raises(ValueError, match="offset has 1 column"):
        GradientBoostingClassifier().fit(X, COUNTS % 3, offset=OFFSET)
    model = poisson(offset_column="log_years").fit(FRAME, COUNTS)
    with pytest.raises(ValueError, match="offset cannot be given"):
        model.predict(FRAME, offset=OFFSET)
    with pytest.raises(ValueError, match="'log_years' is nan at row 0"):
        model.predict(FRAME.assign(log_years=np.nan))
    with pytest.raises(ValueError, match="not of numbers"):
        model.fit(FRAME.assign(log_years="x"), COUNTS)
    with pytest.raises(ValueError, match="offset_column has 'log_years', which is not a column"):
        model.fit(X, COUNTS)
