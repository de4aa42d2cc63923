"""How the samples of format 1 were made. They stand for users' files, so they are never replaced.

Running this adds a file, a pickle and the expected answers for any model that has none yet.
"""

import datetime as dt
import json
import pickle
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold

import boskage as b

HERE = Path(__file__).parent
ODDITIES = [
    *(b"\xff", (1, "a"), Decimal("1.5"), UUID(int=7), float("inf"), np.float32(0.25)),
    *(dt.date(2020, 1, 2), dt.time(3, 4), dt.timedelta(5), dt.datetime(2021, 6, 7, 8)),
    *(pd.Timestamp(10**18 + 1), pd.Timedelta(9), pd.Period("2020-03"), pd.Interval(0, 1)),
]


def table(start, stop):
    """Rows by arithmetic alone, which no library's release can change."""
    i = np.arange(start, stop)
    return pd.DataFrame(
        {
            "size": np.where(i % 9 == 4, np.nan, i * 37 % 101 / 7),
            "colour": np.array(["red", "green", None, "blue", "grey"])[i % 5],
            "shop": [f"shop {n:03}" for n in i * 7 % 211],
            "grade": pd.Categorical.from_codes(i * i % 7 % 4 - 1, ["lo", "mid", "hi"], True),
            "day": pd.to_datetime(np.where(i % 11 == 0, np.nan, 18000 + i * 13 % 90), unit="D"),
            "at": pd.to_datetime(10**18 + i * 17 % 23, utc=True),
            "age": i * 29 % 53 + 1,
            "town": np.array(list("abcdefgh"))[i * 3 % 8],
            "odd": pd.Series([ODDITIES[n] for n in i % len(ODDITIES)], dtype=object),
        }
    )


def target(kind):
    i = np.arange(len(TRAIN))
    number = i * 37 % 101 // 20 + 3 * (i % 5 == 1) + (i * 13 % 90 > 50) + i % 3 / 4
    return {
        "number": number,
        "numbers": np.column_stack([number, i % 4]),
        "crossed": TRAIN["size"].fillna(0) / TRAIN["age"] + i % 8 / 4 + (i * 13 % 90 % 7 > 4),
        "grades": number // 2,
        "times": {"event": i % 4 > 0, "time": number},
        "two": number > 3,
        "three": np.array(["ash", "elm", "oak"])[np.digitize(number, [2, 4])],
        "labels": np.column_stack([number > 3, i % 3]),
    }[kind]


TRAIN, NEW = table(0, 200), table(195, 215)
SMALL = {"max_leaf_nodes": 8}
MODELS = {
    "tree_classes": (b.DecisionTreeClassifier(class_weight={True: 1.5}), "two"),
    "tree_numbers": (b.DecisionTreeRegressor(**SMALL), "numbers"),
    "extra_tree_classes": (b.ExtraTreeClassifier(**SMALL), "labels"),
    "extra_tree_number": (b.ExtraTreeRegressor(**SMALL), "number"),
    "cv_classes": (b.DecisionTreeClassifierCV(cv=2, **SMALL), "three"),
    "cv_number": (b.DecisionTreeRegressorCV(cv=2, **SMALL), "number"),
    "forest_classes": (
        b.RandomForestClassifier(3, oob_score=True, sampling="balanced"),
        "three",
    ),
    "forest_number": (b.RandomForestRegressor(3, oob_score=True, **SMALL), "number"),
    "extra_trees_classes": (b.ExtraTreesClassifier(3, **SMALL), "two"),
    "extra_trees_number": (b.ExtraTreesRegressor(3, max_samples=0.5, **SMALL), "number"),
    "quantile_forest": (b.QuantileForestRegressor(3, **SMALL), "number"),
    "bag_classes": (b.BaggingClassifier(b.ExtraTreeClassifier, 2, max_features=4), "three"),
    "bag_number": (b.BaggingRegressor(b.DecisionTreeRegressor(**SMALL), 3), "number"),
    "adaboost_classes": (b.AdaBoostClassifier(n_estimators=4), "three"),
    "adaboost_number": (b.AdaBoostRegressor(n_estimators=4), "number"),
    "boosting_two": (b.GradientBoostingClassifier(n_estimators=3, n_iter_no_change=2), "two"),
    "boosting_three": (b.GradientBoostingClassifier(n_estimators=2, subsample=0.8), "three"),
    "boosting_number": (b.GradientBoostingRegressor(n_estimators=3), "number"),
    "boosting_counts": (b.GradientBoostingRegressor(n_estimators=3, loss="poisson"), "number"),
    "hist_three": (b.HistGradientBoostingClassifier(max_iter=2, **SMALL), "three"),
    "hist_number": (b.HistGradientBoostingRegressor(max_iter=3, **SMALL), "number"),
    "hist_vectors": (
        b.HistGradientBoostingClassifier(max_iter=3, multi_strategy="multi_output_tree", **SMALL),
        "three",
    ),
    "survival_tree": (b.SurvivalTree(**SMALL), "times"),
    "survival_forest": (b.RandomSurvivalForest(3, oob_score=True, **SMALL), "times"),
    "survival_boosting": (b.GradientBoostingSurvivalAnalysis(n_estimators=3), "times"),
    "isolation": (b.IsolationForest(n_estimators=3, max_samples=20, contamination=0.2), "number"),
    "embedding": (b.RandomTreesEmbedding(3, max_depth=2, sparse_output=False), "number"),
    "auto_classes": (b.AutoClassifier("fast", cv=2), "three"),
    "auto_number": (b.AutoRegressor("fast", cv=2), "crossed"),
    "ranker": (b.GradientBoostingRanker(n_estimators=3, **SMALL), "grades"),
}
# These hold other libraries' objects, whose pickles we cannot vouch for.
ONLY_FILES = {
    "odd_levels": (b.RandomForestClassifier(3, oob_score=balanced_accuracy_score), "three"),
    "odd_levels_cv": (b.DecisionTreeRegressorCV(cv=KFold(2)), "number"),
}
# Made by LightGBM, and imported.
IMPORTED = {
    "imported_classes": (b.imported.ImportedClassifier(), "three"),
    "imported_number": (b.imported.ImportedRegressor(), "number"),
}
SOURCES = {"extra_tree_number": np.random.default_rng, "extra_trees_number": np.random.RandomState}
QUESTIONS = {
    "predict": lambda model: model.predict(NEW),
    "predict_proba": lambda model: np.hstack(model.predict_proba(NEW)),  # of any outputs
    "predict_interval": lambda model: model.predict_interval(NEW, 0.8),
    "predict_survival_function": lambda model: model.predict_survival_function(NEW, times=[2, 5]),
    "score_samples": lambda model: model.score_samples(NEW),
    "transform": lambda model: model.transform(NEW),
    "shap_values": lambda model: model.shap_values(NEW[:1]),
    "feature_importances_": lambda model: model.feature_importances_,
    "estimators_samples_": lambda model: model.estimators_samples_[-1][:20],
    "oob_score_": lambda model: model.oob_score_,
}


def imported(kind):
    import lightgbm

    booster = lightgbm.LGBMRegressor if kind == "number" else lightgbm.LGBMClassifier
    X = TRAIN[["size", "colour"]].astype({"colour": "category"})
    theirs = booster(n_estimators=3, zero_as_missing=True, min_data_per_group=5, verbose=-1)
    return b.from_model(theirs.fit(X, target(kind)))


def shorten_automatic_fits():
    """No parameter makes an automatic model small enough to keep as a sample."""
    from boskage._auto.recipe import RECIPES

    RECIPES["fast"] = replace(RECIPES["fast"], n_pilot_rounds=1, n_rounds=2)


if __name__ == "__main__":
    shorten_automatic_fits()
    for name, (model, kind) in (MODELS | ONLY_FILES | IMPORTED).items():
        if (HERE / f"{name}.boskage").exists():
            continue
        X = TRAIN[["odd", "size"]] if name in ONLY_FILES else TRAIN.drop(columns="odd")
        if not name.startswith("auto"):  # which derive columns from these
            X = X.drop(columns=["age", "town"], errors="ignore")
        queries = {"groups": np.arange(len(X)) // 10} if name == "ranker" else {}
        if name in IMPORTED:
            model = imported(kind)
        else:
            model.set_params(random_state=SOURCES.get(name, int)(0)).fit(X, target(kind), **queries)
        model.save(HERE / f"{name}.boskage")
        if name in MODELS:
            (HERE / f"{name}.pickle").write_bytes(pickle.dumps(model, 5))
        expected = {
            question: np.asarray(ask(model)).tolist()
            for question, ask in QUESTIONS.items()
            if hasattr(model, question.replace("shap_values", "expected_value_"))
        }
        (HERE / f"{name}.json").write_text(json.dumps(expected) + "\n")
