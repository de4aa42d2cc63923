"""Each library's model for a case, from parameters in scikit-learn's vocabulary."""

import importlib
import inspect
import pkgutil
from functools import partial

import numpy as np
import pandas as pd

THREADS = 2
READERS = {  # of categories
    "pandas": ("boskage", "XGBoost hist", "LightGBM", "LightGBM quantised", "YDF"),
    "polars": ("boskage", "XGBoost hist"),
}
LOSSES = {  # LightGBM's name, and XGBoost's
    "absolute_error": ("l1", "reg:absoluteerror"),
    "quantile": ("quantile", "reg:quantileerror"),
}


def needs_codes(contender, form):
    """Whether a library cannot read a frame's categories. It then gets codes, at no charge."""
    return form in READERS and contender not in READERS[form]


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
        alphas = np.geomspace(1e-6, 1e-2, 10) * (split.y.var() if split.is_regression else 1)
        return GridSearchCV(tree, {"ccp_alpha": alphas}, n_jobs=THREADS)
    if "estimator" in parameters:
        parameters = parameters | {"estimator": pkgutil.resolve_name(parameters["estimator"])()}
    module = "sklearn.tree" if kind.endswith("Tree") else "sklearn.ensemble"
    return _build(module, kind, split, parameters)


def scikit_learn_hist(kind, split, parameters):
    parameters = parameters | {"max_leaf_nodes": None, "early_stopping": False}
    parameters["max_iter"] = parameters.pop("n_estimators")
    return _build("sklearn.ensemble", "HistGradientBoosting", split, parameters)


def intelex(kind, split, parameters):
    if kind == "Bagging":  # of trees, it is a forest that tries every feature
        kind, parameters = "RandomForest", parameters | {"max_features": None}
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


def quantile_forest(kind, split, parameters):
    # Like ours, it then keeps every row of a leaf and predicts the mean.
    parameters = parameters | {"max_samples_leaf": None, "default_quantiles": "mean"}
    return _build("quantile_forest", "RandomForestQuantile", split, parameters)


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


def lightgbm(kind, split, parameters, **options):
    import lightgbm

    own = {"reg_lambda": 1, "n_jobs": THREADS, "verbose": -1} | parameters | options
    own["max_bin"] = own.pop("max_bins", None) or 255
    own["num_leaves"] = own.pop("max_leaf_nodes", None) or 2 ** own["max_depth"]
    own["max_depth"] = own["max_depth"] or -1
    own["min_child_samples"] = own.pop("min_samples_leaf", 20)
    own["subsample_freq"] = int("subsample" in own)  # or subsample is ignored
    if "loss" in own:
        own["objective"] = LOSSES[own.pop("loss")][0]
    return (lightgbm.LGBMRegressor if split.is_regression else lightgbm.LGBMClassifier)(**own)


def xgboost(kind, split, parameters):
    import xgboost

    own = {"tree_method": "hist", "n_jobs": THREADS} | parameters
    own["max_bin"] = own.pop("max_bins", None) or 256
    least_rows = own.pop("min_samples_leaf", 1)
    if split.is_regression:  # it limits only hessians, which then count rows
        own.setdefault("min_child_weight", least_rows)
    own["enable_categorical"] = hasattr(split.X, "columns")
    if leaves := own.pop("max_leaf_nodes", None):
        own |= {"max_leaves": leaves, "grow_policy": "lossguide", "max_depth": 0}
    if "loss" in own:
        own["objective"] = LOSSES[own.pop("loss")][1]
    if "alpha" in own:
        own["quantile_alpha"] = own.pop("alpha")
    if "min_child_weight" in own and not split.is_regression:
        # A case that limits hessians means ours. XGBoost's are larger, beyond two classes.
        scale = 2 - 2 / len(np.unique(split.y))
        own |= {name: own[name] * scale for name in ("learning_rate", "min_child_weight")}
        own["reg_lambda"] = scale
    return (xgboost.XGBRegressor if split.is_regression else xgboost.XGBClassifier)(**own)


CONTENDERS = {
    "boskage": boskage,
    "scikit-learn": scikit_learn,
    "scikit-learn hist": scikit_learn_hist,
    "quantile-forest": quantile_forest,
    "intelex": intelex,
    "Snap ML": snap_ml,
    "YDF": YDF,
    "LightGBM": lightgbm,
    "LightGBM quantised": partial(lightgbm, use_quantized_grad=True),
    "XGBoost hist": xgboost,
}
