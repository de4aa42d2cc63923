"""Imported LightGBM models against the originals."""

import numpy as np
import pytest
from bridging import (
    NEW,
    NUMERIC,
    Y_NEW,
    X,
    Y,
    around_thresholds,
    assert_same_predictions,
    assert_travels,
)
from numpy.testing import assert_allclose
from scipy import sparse

import boskage

lightgbm = pytest.importorskip("lightgbm")

SMALL = {
    "verbose": -1,
    "n_jobs": 1,
    "min_child_samples": 5,
    "min_data_per_group": 5,
    "cat_smooth": 1,
}


def fit(target, rows=X, fit_options=None, **options):
    is_label = target in ("two", "words")
    kind = lightgbm.LGBMClassifier if is_label else lightgbm.LGBMRegressor
    return kind(**{"n_estimators": 5} | SMALL | options).fit(rows, Y[target], **fit_options or {})


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("number", {}),
        ("number", {"zero_as_missing": True}),
        ("number", {"use_missing": False}),
        ("number", {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0}),
        ("number", {"objective": "quantile"}),
        ("number", {"objective": lambda y, raw: (raw - y, np.ones(len(y)))}),
        ("number", {"min_child_samples": 999}),
        ("positive", {"objective": "tweedie"}),
        ("fraction", {"objective": "cross_entropy"}),
        ("two", {"sigmoid": 0.7}),
        ("two", {"boosting_type": "rf", "subsample": 0.5, "subsample_freq": 1}),
        ("words", {}),
    ],
)
def test_estimators(target, options):
    theirs = fit(target, **options)
    ours = boskage.from_model(theirs)
    rows = around_thresholds(ours, NEW)
    rows["town"] = rows.town.cat.rename_categories({"town 2": "unseen"})
    rows.loc[::9, "count"] = np.nan  # which training never had
    assert_same_predictions(ours, theirs, rows)
    assert_travels(ours, rows)


def test_shap_values_and_gains_are_lightgbms():
    theirs = fit("two")
    ours = boskage.from_model(theirs)
    terms = theirs.predict(NEW, pred_contrib=True)
    assert_allclose(ours.shap_values(NEW), terms[:, :-1], atol=1e-9)
    assert_allclose(ours.expected_value_, terms[0, -1])
    assert_allclose(ours.decision_function(NEW), theirs.predict(NEW, raw_score=True))
    curve = ours.partial_dependence(NEW, "count", response_method="decision_function")
    means = [
        theirs.predict(NEW.assign(count=x), raw_score=True).mean() for x in curve.grid_values[0]
    ]
    assert_allclose(curve.average[0], means)
    gains = theirs.booster_.feature_importance("gain")
    assert_allclose(ours.feature_importances_, gains / gains.sum(), atol=1e-5)
    assert gains[1] and any("town" in boskage.export_text(tree) for tree in ours)


def test_a_booster_stops_at_its_best_iteration_and_comes_from_a_file():
    train = lightgbm.Dataset(X, Y["three"])
    booster = lightgbm.train(
        SMALL | {"objective": "multiclass", "num_class": 3, "learning_rate": 0.8},
        train,
        valid_sets=[train.create_valid(NEW, Y_NEW["three"])],
        callbacks=[lightgbm.early_stopping(2, verbose=False)],
        keep_training_booster=True,
    )
    assert booster.best_iteration < booster.current_iteration()
    for theirs in booster, lightgbm.Booster(model_str=booster.model_to_string()):
        assert_allclose(boskage.from_model(theirs).predict_proba(NEW), booster.predict(NEW))


def test_zero_as_missing_in_every_container():
    matrix = X[NUMERIC].to_numpy()
    booster = lightgbm.train(
        SMALL | {"zero_as_missing": True}, lightgbm.Dataset(matrix, Y["number"]), 5
    )
    ours, expected = boskage.from_model(booster), booster.predict(matrix)
    for rows in matrix, sparse.csr_array(matrix), X[NUMERIC]:
        assert_allclose(ours.predict(rows), expected)
    zero = np.flatnonzero(matrix[:, 1] == 0)[:1]
    assert_allclose(ours.predict(X[NUMERIC].iloc[zero]), expected[zero])
    assert matrix[zero, 1] == 0  # X is left as it was


def test_categories_given_as_numbers():
    train, new = (rows.drop(columns="town").astype(float).to_numpy(copy=True) for rows in (X, NEW))
    new[::5, 2], new[1::10, 2] = 4, -3
    booster = lightgbm.train(
        SMALL, lightgbm.Dataset(train, Y["number"], categorical_feature=[2]), 5
    )
    ours = boskage.from_model(booster)
    assert ours.categories_[2] == (3, 5, 11, 70)
    assert_allclose(ours.predict(new), booster.predict(new))


def test_ordered_categories_need_the_frame():
    train, new = (rows.assign(shop=rows.shop.cat.as_ordered()) for rows in (X, NEW))
    theirs = fit("number", train)
    with pytest.raises(ValueError, match=r"does not record which columns.*Pass X"):
        boskage.from_model(theirs)
    with pytest.raises(ValueError, match="'size' where X has 'shop'"):
        boskage.from_model(theirs, train.iloc[:, ::-1])
    assert_same_predictions(boskage.from_model(theirs, train[:1]), theirs, new)


def test_names_with_spaces_and_a_constant_category():
    rows = X.rename(columns={"size": "floor size"}).assign(kind="a").astype({"kind": "category"})
    theirs = fit("number", rows)
    assert_same_predictions(boskage.from_model(theirs), theirs, rows)
    assert boskage.from_model(theirs, rows).feature_names_in_[0] == "floor size"


def test_a_ranker():
    theirs = lightgbm.LGBMRanker(n_estimators=3, **SMALL).fit(X, Y["three"], group=[20] * 20)
    assert_same_predictions(boskage.from_model(theirs), theirs, NEW)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("number", {"linear_tree": True}, "linear_tree"),
        ("number", {"reg_sqrt": True}, "reg_sqrt"),
        ("words", {"objective": "multiclassova"}, "multiclassova"),
        ("fraction", {"objective": "cross_entropy_lambda"}, "cross_entropy_lambda"),
        ("two", {"objective": lambda y, raw: (raw - y, np.ones(len(y)))}, "custom"),
    ],
)
def test_refusals(target, options, message):
    with pytest.raises(ValueError, match=message):
        boskage.from_model(fit(target, **options))
