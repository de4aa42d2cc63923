"""Imported XGBoost models against the originals, which add their trees in float32."""

import json
import pickle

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
from sklearn.metrics import d2_pinball_score

import boskage

xgboost = pytest.importorskip("xgboost")

SMALL = {"n_estimators": 5, "max_depth": 4, "n_jobs": 1, "enable_categorical": True}


def fit(target, rows=X, **options):
    kind = xgboost.XGBClassifier if target in ("two", "three", "labels") else xgboost.XGBRegressor
    return kind(**SMALL | options).fit(rows, Y[target])


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("number", {}),
        ("number", {"max_cat_to_onehot": 99}),
        ("number", {"rate_drop": 0.5, "one_drop": True}),
        ("three", {"rate_drop": 0.5, "one_drop": True, "normalize_type": "forest"}),
        ("number", {"objective": "reg:expectileerror", "expectile_alpha": 0.3}),
        ("number", {"num_parallel_tree": 2, "subsample": 0.5}),
        ("number", {"missing": -0.1}),
        ("number", {"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.55]}),
        ("numbers", {}),
        ("positive", {"objective": "count:poisson"}),
        ("positive", {"objective": "survival:cox"}),
        ("positive", {"objective": "reg:gamma"}),
        ("positive", {"objective": "reg:tweedie"}),
        ("positive", {"objective": "reg:squaredlogerror"}),
        ("fraction", {"objective": "reg:logistic"}),
        ("fraction", {"objective": "binary:logitraw"}),
        ("two", {}),
        ("three", {}),
        ("three", {"objective": "multi:softmax"}),
    ],
)
def test_estimators(target, options):
    theirs = fit(target, **options)
    ours = boskage.from_model(theirs)
    rows = around_thresholds(ours, NEW)
    rows["town"] = rows.town.cat.reorder_categories(sorted(rows.town.cat.categories))
    rows.loc[::9, "count"] = np.nan
    assert_same_predictions(ours, theirs, rows, 5e-6)
    assert_travels(ours, rows)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("number", {"tree_method": "exact", "gamma": 15}),  # which leaves pruned nodes
        ("number", {"missing": 0}),
        ("numbers", {"multi_strategy": "multi_output_tree"}),
        ("three", {"multi_strategy": "multi_output_tree"}),
    ],
)
def test_options_for_numbers_alone(target, options):
    theirs = fit(target, X[NUMERIC], enable_categorical=False, **options)
    ours = boskage.from_model(theirs)
    rows = around_thresholds(ours, NEW[NUMERIC])
    assert_same_predictions(ours, theirs, rows, 5e-6)
    assert_travels(ours, rows)


def test_early_stopping_counts_for_an_estimator_but_not_for_its_booster():
    options = SMALL | {"n_estimators": 50, "learning_rate": 1, "early_stopping_rounds": 3}
    theirs = xgboost.XGBClassifier(**options)
    theirs.fit(X, Y["three"], eval_set=[(NEW, Y_NEW["three"])], verbose=False)
    booster = theirs.get_booster()
    ours, whole = boskage.from_model(theirs), boskage.from_model(booster)
    assert len(ours) == len(whole) - 9
    assert_same_predictions(ours, theirs, NEW, 5e-6)
    assert_allclose(whole.predict_proba(NEW), booster.inplace_predict(NEW), atol=5e-6)


@pytest.mark.parametrize("objective", ["rank:ndcg", "rank:pairwise", "survival:aft"])
def test_ranking_and_survival(objective):
    rows = xgboost.DMatrix(X, Y["three"], group=[20] * 20, enable_categorical=True)
    rows.set_info(label_lower_bound=Y["positive"], label_upper_bound=Y["positive"])
    booster = xgboost.train({"objective": objective, "nthread": 1, "base_score": 0.3}, rows, 3)
    assert_allclose(
        boskage.from_model(booster).predict(NEW), booster.inplace_predict(NEW), atol=5e-6
    )


def test_a_random_forest():
    theirs = fit("three", n_estimators=1, num_parallel_tree=5, subsample=0.6, learning_rate=1)
    assert_same_predictions(boskage.from_model(theirs), theirs, NEW, 5e-6)


def test_several_quantiles_are_scored_as_quantiles():
    theirs = fit("number", objective="reg:quantileerror", quantile_alpha=[0.1, 0.8])
    low, high = theirs.predict(NEW).T
    scores = [d2_pinball_score(Y_NEW["number"], x, alpha=a) for x, a in ((low, 0.1), (high, 0.8))]
    found = pickle.loads(pickle.dumps(boskage.from_model(theirs))).score(NEW, Y_NEW["number"])
    assert found == pytest.approx(np.mean(scores), abs=1e-5)


def test_shap_values_and_gains_are_xgboosts():
    booster = fit("two").get_booster()
    ours = boskage.from_model(booster)
    terms = booster.predict(xgboost.DMatrix(NEW, enable_categorical=True), pred_contribs=True)
    assert_allclose(ours.shap_values(NEW), terms[:, :-1], atol=1e-5)
    gains = np.array([booster.get_score(importance_type="total_gain")[name] for name in X])
    assert_allclose(ours.feature_importances_, gains / gains.sum(), atol=1e-5)


def test_what_a_sparse_matrix_leaves_out_is_missing():
    matrix = sparse.csr_matrix(X[NUMERIC].to_numpy())
    matrix.data[::7] = 0
    theirs = fit("number", matrix)
    for rows in matrix, matrix.toarray():
        assert_same_predictions(boskage.from_model(theirs), theirs, rows, 5e-6)


def test_an_unseen_level_counts_as_missing():
    ours = boskage.from_model(fit("number"))
    unseen, missing = (NEW[:20].assign(town=town) for town in ("unseen", None))
    assert (ours.predict(unseen) == ours.predict(missing)).all()


def test_levels_that_are_not_recorded_come_from_the_frame():
    document = json.loads(fit("number").get_booster().save_raw("json"))
    del document["learner"]["gradient_booster"]["model"]["cats"]
    document["version"] = [3, 0, 0]
    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(json.dumps(document).encode()))
    with pytest.raises(ValueError, match=r"does not record the levels.*Pass X"):
        boskage.from_model(booster)
    ours = boskage.from_model(booster, X[:1])
    assert_allclose(ours.predict(NEW), booster.inplace_predict(NEW), atol=5e-6)


def test_levels_beyond_ascii_come_from_the_frame():
    rows = X.assign(shop=X.shop.cat.rename_categories(["Åre", "Bø", "Cork", "Dún"]))
    theirs = fit("number", rows)
    with pytest.raises(ValueError, match="non-ASCII levels of 'shop'"):
        boskage.from_model(theirs)
    assert_same_predictions(boskage.from_model(theirs, rows), theirs, rows, 5e-6)


def test_categories_given_as_codes():
    codes = X[["size"]].assign(shop=X.shop.cat.codes.replace(-1, np.nan))
    theirs = xgboost.XGBRegressor(**SMALL, feature_types=["q", "c"])
    known = codes.dropna()
    theirs.set_params(max_cat_to_onehot=1).fit(known.to_numpy(), known.shop == 1)
    unseen = np.array([[0, code] for code in (0, 1, 2, 3, 9, -1, np.nan)])
    assert_same_predictions(boskage.from_model(theirs), theirs, unseen, 5e-6)
    theirs = xgboost.XGBRegressor(**SMALL, feature_types=["q", "c"])
    theirs.fit(codes.to_numpy(), codes.shop == 1)
    with pytest.raises(ValueError, match="unseen codes of column 1"):
        boskage.from_model(theirs)
    ours = boskage.from_model(theirs, codes.astype({"shop": "category"}))
    assert_allclose(ours.predict(codes), theirs.predict(codes.to_numpy()), atol=5e-6)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("number", {"booster": "gblinear", "max_depth": None}, "gblinear"),
        ("two", {"objective": "binary:hinge"}, "binary:hinge"),
        ("two", {"objective": "binary:logitraw"}, "binary:logitraw"),
        ("labels", {}, "multilabel"),
        ("number", {"objective": "reg:expectileerror", "expectile_alpha": [0.2, 0.8]}, "expectile"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*gblinear. is deprecated")
def test_refusals(target, options, message):
    with pytest.raises(ValueError, match=message):
        boskage.from_model(fit(target, X[NUMERIC], **options))
