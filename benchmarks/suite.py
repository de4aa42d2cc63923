"""The real tables on which default settings are compared, and how each contender is fitted."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from .datasets import DATA

MOST_ROWS = 30_000
LEAST_PROBABILITY = 1e-4

# The automatic models' recipe was chosen on the first list alone.
DEVELOPMENT = [
    *("suite/airfoil", "suite/amazon_access", "suite/bank_marketing", "suite/beijing_pm25"),
    *("suite/bird_strikes", "suite/cardiotocography", "suite/coil2000", "suite/concrete"),
    *("suite/coupon", "suite/house_sales", "suite/lecture_ratings", "suite/magic"),
    *("suite/pendigits", "suite/splice", "suite/wine_quality", "adult", "ames", "california"),
]
CONFIRMATION = [
    *("suite/bike_sharing", "suite/car_claims", "suite/credit_default", "suite/diabetes130"),
    *("suite/online_shoppers", "suite/power_plant", "suite/rain_australia"),
    *("suite/student_dropout", "casp", "diamonds", "flights", "spam"),
]


@dataclass
class Holdout:
    X: pd.DataFrame
    X_test: pd.DataFrame
    y: np.ndarray
    y_test: np.ndarray

    @classmethod
    def of(cls, table, seed):
        """Up to 30,000 shuffled rows, of which a third are held out."""
        X = pd.read_parquet(DATA / f"{table}.parquet").sample(frac=1, random_state=seed)[:MOST_ROWS]
        y = X.pop("target")
        labels = pd.factorize(y, sort=True)[0] if y.dtype == "category" else None
        y = y.to_numpy(float) if labels is None else labels
        return cls(*train_test_split(X, y, test_size=1 / 3, random_state=seed, stratify=labels))

    @property
    def is_regression(self):
        return self.y.dtype.kind == "f"

    def loss(self, predicted):
        """The root mean squared error, or the log loss."""
        if self.is_regression:
            return float(np.sqrt(np.mean((predicted - self.y_test) ** 2)))
        own = predicted[np.arange(len(predicted)), self.y_test]
        return float(-np.log(own.clip(LEAST_PROBABILITY)).mean())


def as_text(X):
    """Dates as seconds, and categories as text without missing values."""
    text = {c: X[c].astype(object).fillna("?").astype(str) for c in X.select_dtypes("category")}
    return with_seconds(X).assign(**text).astype(dict.fromkeys(text, object))


def with_seconds(X):
    epoch = pd.Timestamp(0)
    return X.assign(**{c: (X[c] - epoch).dt.total_seconds() for c in X.select_dtypes("datetime")})


def contender(name, data):
    """A model with default settings on one thread, the form of its tables, and its fit options."""
    kind = "Regressor" if data.is_regression else "Classifier"
    categories = {"cat_features": list(data.X.select_dtypes("category"))}
    if name == "CatBoost":
        import catboost

        options = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
        return getattr(catboost, "CatBoost" + kind)(**options), as_text, categories
    if name == "ChimeraBoost":
        import chimeraboost

        model = getattr(chimeraboost, "ChimeraBoost" + kind)(thread_count=1, random_state=0)
        return model, as_text, categories
    if name == "LightGBM":
        import lightgbm

        def plain_names(X):
            return with_seconds(X).set_axis([f"x{j}" for j in range(X.shape[1])], axis=1)

        return getattr(lightgbm, "LGBM" + kind)(n_jobs=1, verbose=-1), plain_names, {}
    import boskage

    model = getattr(boskage, "Auto" + kind)(effort=name, n_jobs=1, random_state=0, verbose=0)
    return model, pd.DataFrame, {}


def measure(name, data):
    """The test loss, and the CPU time of the fit."""
    model, form, options = contender(name, data)
    X = form(data.X)
    start = time.process_time()
    model.fit(X, data.y, **options)
    seconds = time.process_time() - start
    predict = model.predict if data.is_regression else model.predict_proba
    return {"loss": data.loss(predict(form(data.X_test))), "seconds": seconds}
