"""Out-of-bag results of a survival forest, by concordance."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._model import Ensemble, Tree
from .._model.concordance import Concordance
from .._table import Table
from .._table.outcomes import Outcomes
from .._training.data import Data
from .out_of_bag import call_metric


def score_risks(metric: Any, data: Data, sums: np.ndarray, counts: np.ndarray) -> float:
    """As `score_out_of_bag`. `metric` is a function, or else concordance is used."""
    rows = np.flatnonzero((counts > 0) & (data.weights > 0))
    outcomes, risks = Outcomes.of(data.target).take(rows), sums[rows, 0] / counts[rows]
    if callable(metric) and len(rows):
        return call_metric(metric, outcomes.as_records(), risks, data.weights[rows])
    return Concordance(outcomes, data.weights[rows]).of(risks)


def concordance_falls(
    trees: Iterable[Tree],
    left_out: Iterable[np.ndarray],
    seeds: np.ndarray,
    data: Data,
    n_jobs: int | None,
) -> np.ndarray:
    """[tree, feature]: what shuffling it takes from the tree's concordance, or NaN if it has none.

    The rows that the tree left out are put in a random ring, and each borrows from the next.
    """
    outcomes, table = Outcomes.of(data.target), Table([data.table.rows()])
    falls = np.full((len(seeds), len(data.schema.fields)), np.nan)
    for tree, rows, seed, fall in zip(trees, left_out, seeds, falls, strict=True):
        rows = np.random.default_rng(seed).permutation(rows[data.weights[rows] > 0])
        if len(rows) < 2:
            continue
        # Only the columns that the tree reads are made dense.
        used = np.union1d(tree.feature[~tree.is_leaf], [0])
        model, X = Ensemble.mean_of([tree.on_columns(used)]), table.take(rows).dense(used)
        X = np.ascontiguousarray(X)
        concordance = Concordance(outcomes.take(rows), data.weights[rows])
        intact = concordance.of(model.predict(Table([X]), n_jobs, np.ravel))
        fall[:] = np.nan if np.isnan(intact) else 0
        for feature, column in zip(used, X.T, strict=True):
            column[:] = np.roll(column, -1)
            fall[feature] = intact - concordance.of(model.predict(Table([X]), n_jobs, np.ravel))
            column[:] = np.roll(column, 1)
    return falls
