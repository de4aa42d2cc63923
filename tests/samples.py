"""Data for tests: random tables, and the public data sets if they are at hand."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from boskage import DecisionTreeClassifier, DecisionTreeRegressor

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("BOSKAGE_DATA", ROOT.parent / "shared" / "data"))


def public(name):
    """The features and the target of a public data set."""
    path = DATA / f"{name}.parquet"
    if not path.exists():
        pytest.skip(f"needs {name}.parquet in BOSKAGE_DATA")
    X = pd.read_parquet(path)
    return X, X.pop("target")


def random_columns(rng, n):
    """Continuous, rounded, binary, mostly zero, and heavy-tailed."""
    return np.column_stack(
        [
            rng.normal(size=n),
            rng.normal(size=n).round(1),
            rng.integers(2, size=n),
            rng.exponential(size=n) * (rng.random(n) < 0.2),
            rng.standard_cauchy(n),
        ]
    )


def random_target(rng, X, criterion, n_classes=3):
    X = np.nan_to_num(X)
    signal = (
        np.sin(X @ rng.normal(size=X.shape[1])) * rng.choice([0, 1, 3]) + X[:, 0] * rng.random()
    )
    y = signal + rng.standard_t(3, len(X))
    if criterion in ("gini", "entropy"):
        return np.digitize(y, np.quantile(y, rng.random(n_classes - 1).cumsum() / n_classes))
    return np.maximum(y, 0).round() + (y == y.max()) if criterion == "poisson" else y


def random_weights(rng, n):
    kinds = [np.ones(n), rng.poisson(1, n) + (np.arange(n) == 0), rng.lognormal(0, 2, n)]
    return kinds[rng.integers(3)].astype(float)


def tree_for(criterion, **parameters):
    kind = DecisionTreeClassifier if criterion in ("gini", "entropy") else DecisionTreeRegressor
    return kind(criterion=criterion, **parameters)


def assert_same_trees(a, b):
    for name in ("feature", "threshold", "children_left", "missing_go_to_left", "n_node_samples"):
        np.testing.assert_array_equal(getattr(a.tree_, name), getattr(b.tree_, name))
    np.testing.assert_allclose(a.tree_.value, b.tree_.value, rtol=1e-9, atol=1e-12)
