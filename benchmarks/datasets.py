"""The data that is timed, by name, and the forms in which it is handed over."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_classification, make_friedman1

DATA = Path(os.environ.get("BOSKAGE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass
class Split:
    X: object
    y: np.ndarray
    X_test: object
    y_test: np.ndarray

    @property
    def is_regression(self):
        return self.y.dtype.kind == "f"

    def score(self, predicted):
        """R² or accuracy."""
        if self.is_regression:
            return 1 - np.mean((predicted - self.y_test) ** 2) / self.y_test.var()
        return np.mean(predicted == self.y_test)


def classes(n_rows, n_columns, n_classes=2, **options):
    informative = min(n_columns, 14)
    options = {
        "n_informative": informative,
        "n_redundant": min(2, n_columns - informative),
        "n_clusters_per_class": min(6, 2**informative // n_classes),
        "flip_y": 0.1,
    } | options
    return make_classification(n_rows, n_columns, n_classes=n_classes, random_state=0, **options)


def friedman(n_rows, n_columns=20):
    return make_friedman1(n_rows, n_columns, noise=1, random_state=0)


def altered(change):
    X, y = classes(100_000, 30)
    return change(X, np.random.default_rng(0)), y


def scattered(n_rows, n_columns, density):
    X = sparse.random_array((n_rows, n_columns), density=density, format="csr", rng=0, dtype="f4")
    signal = X @ np.random.default_rng(0).normal(size=n_columns)
    return X, (signal > 0).astype(int)


GENERATED = {
    "binary": partial(classes, 250_000, 28),
    "multiclass": partial(classes, 125_000, 40, 8),
    "friedman": partial(friedman, 125_000),
    "200 rows": partial(classes, 250, 20),
    "2,000 rows": partial(classes, 2500, 20),
    "5,000 rows": partial(friedman, 6250, 12),
    "1 million rows": partial(classes, 1_250_000, 28),
    "5 million rows": partial(classes, 6_250_000, 28),
    "3 columns": partial(classes, 200_000, 3),
    "1,000 columns": partial(classes, 6250, 1000),
    "10,000 columns": partial(classes, 2500, 10_000),
    "100 classes": partial(classes, 50_000, 30, 100, n_clusters_per_class=1),
    "2% positives": partial(classes, 150_000, 30, weights=[0.985], flip_y=0.01),
    "plain": partial(altered, lambda X, rng: X),
    "skewed": partial(altered, lambda X, rng: np.exp(X)),
    "rounded": partial(altered, lambda X, rng: X.round()),
    "30% missing": partial(altered, lambda X, rng: np.where(rng.random(X.shape) < 0.3, np.nan, X)),
    "wide sparse": partial(scattered, 50_000, 5000, 4e-3),
    "huge sparse": partial(scattered, 125_000, 100_000, 5e-4),
}


def read(name):
    """A generated or a public data set. Raises FileNotFoundError if that is not at hand."""
    if name in GENERATED:
        return GENERATED[name]()
    X = pd.read_parquet(DATA / f"{name}.parquet")
    y = X.pop("target")
    return X, pd.factorize(y, sort=True)[0] if y.dtype == "category" else y.to_numpy(float)


def as_numbers(X, dtype=np.float32):
    """Categories as codes and a frame's missing values as -999, which every peer can take."""
    if isinstance(X, pd.DataFrame):
        coded = {c: X[c].cat.codes.mask(X[c].isna()) for c in X.select_dtypes("category")}
        epoch = pd.Timestamp(0)
        coded |= {c: (X[c] - epoch).dt.total_seconds() for c in X.select_dtypes("datetime")}
        X = X.assign(**coded).astype(float).fillna(-999)
    return np.ascontiguousarray(X, dtype)


def as_frame(X):
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(as_numbers(X)).add_prefix("x")


def as_polars(X):
    import polars as pl

    return pl.from_pandas(as_frame(X))


FORMS = {
    "array": as_numbers,
    "float64": partial(as_numbers, dtype=np.float64),
    "sorted": as_numbers,
    "duplicated": as_numbers,
    "pandas": as_frame,
    "polars": as_polars,
    "sparse": lambda X: sparse.csr_array(X if sparse.issparse(X) else as_numbers(X)),
}


def load(name, form="array", coded=False):
    """Shuffled, and split 80 to 20. If `coded`, even a frame holds nothing but numbers."""
    X, y = read(name)
    if coded:
        X = as_numbers(X)
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) * 4 // 5])
    if form == "sorted":
        train = train[np.lexsort((X[train, 0], y[train]))]
    if form == "duplicated":
        train = np.tile(train[: len(train) // 10], 10)
    rows = X.iloc if isinstance(X, pd.DataFrame) else X
    split = Split(rows[train], y[train], rows[test], y[test])
    return replace(split, X=FORMS[form](split.X), X_test=FORMS[form](split.X_test))
