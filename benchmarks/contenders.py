"""Each library's model for a case, from parameters in scikit-learn's vocabulary."""

import importlib
import inspect

import numpy as np
import pandas as pd

THREADS = 2


def _build(module, kind, split, parameters):
    suffix = "Regressor" if split.is_regression else "Classifier"
    name = kind.replace("CV", "") + suffix + "CV" * kind.endswith("CV")
    model = getattr(importlib.import_module(module), name)
    if kind in ("RandomForest", "ExtraTrees"):
        parameters = {"max_features": None if split.is_regression else "sqrt"} | parameters
    if "n_jobs" in inspect.signature(model).parameters:
        parameters = {"n_jobs": THREADS} | parameters
    return model(random_state=0, **parameters)


def boskage(kind, split, parameters):
    return _build("boskage", kind, split, parameters)


def scikit_learn(kind, split, parameters):
    if kind == "DecisionTreeCV":
        from sklearn.model_selection import GridSearchCV

        tree = _build("sklearn.tree", "DecisionTree", split, parameters)
        alphas = split.y.var() * np.geomspace(1e-6, 1e-2, 50)
        return GridSearchCV(tree, {"ccp_alpha": alphas}, n_jobs=THREADS)
    return _build(
        "sklearn." + ("tree" if kind == "DecisionTree" else "ensemble"), kind, split, parameters
    )


def intelex(kind, split, parameters):
    model = _build("sklearnex.ensemble", kind, split, parameters)
    fit = model.fit

    def fit_natively(*data):
        fit(*data)
        if not hasattr(model, "_onedal_estimator"):
            raise NotImplementedError("fell back to scikit-learn")

    model.fit = fit_natively
    return model


def snap_ml(kind, split, parameters):
    return _build("snapml", kind, split, parameters)


class YDF:
    def __init__(self, kind, split, parameters):
        import ydf

        ydf.verbose(0)
        self.is_regression = split.is_regression
        self.learner = ydf.RandomForestLearner(
            label="target",
            task=ydf.Task.REGRESSION if split.is_regression else ydf.Task.CLASSIFICATION,
            num_trees=parameters["n_estimators"],
            max_depth=parameters.get("max_depth", -2) + 1,
            min_examples=1,
            num_candidate_attributes=-1 if split.is_regression else int(split.X.shape[1] ** 0.5),
            compute_oob_performances=False,
            winner_take_all=False,
            num_threads=THREADS,
        )

    @staticmethod
    def columns(X):
        if isinstance(X, pd.DataFrame):
            return X
        return pd.DataFrame(X).add_prefix("x")

    def fit(self, X, y):
        self.model = self.learner.train(self.columns(X).assign(target=y))

    def predict(self, X):
        if self.is_regression:
            return self.model.predict(self.columns(X), num_threads=THREADS)
        return self.model.predict_class(self.columns(X), num_threads=THREADS).astype(int)


def lightgbm(kind, split, parameters):
    import lightgbm

    model = lightgbm.LGBMRegressor if split.is_regression else lightgbm.LGBMClassifier
    leaves = 2 ** parameters["max_depth"]
    return model(num_leaves=leaves, reg_lambda=1, n_jobs=THREADS, verbose=-1, **parameters)


def xgboost(method):
    def build(kind, split, parameters):
        import xgboost

        model = xgboost.XGBRegressor if split.is_regression else xgboost.XGBClassifier
        return model(tree_method=method, n_jobs=THREADS, **parameters)

    return build


CONTENDERS = {
    "boskage": boskage,
    "scikit-learn": scikit_learn,
    "intelex": intelex,
    "Snap ML": snap_ml,
    "YDF": YDF,
    "LightGBM": lightgbm,
    "XGBoost hist": xgboost("hist"),
    "XGBoost exact": xgboost("exact"),
}
