"""Exact path-dependent SHAP values and interaction values of any sum of trees."""

import functools
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import roots_legendre

from .._kernels.analysis.shap import BLOCK_ROWS, Explainer, TreeDetails
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble, Tree
from .._table import Table
from .._utils.threads import count_threads

_CHUNK_CELLS = 1 << 22
_TASKS = 64  # not the number of threads, on which the order of the sums must not depend
_FEW_ROWS = 3  # cost less one by one than as a block

# Measuring the trees takes about as long as explaining a row.
_DETAILS: WeakKeyDictionary[Ensemble, TreeDetails] = WeakKeyDictionary()


def shap_values(ensemble: Ensemble, table: Table, n_jobs: int | None) -> np.ndarray:
    """[row, feature, column of the raw prediction], without the last axis if there is one."""
    return _explain(ensemble, table, n_jobs, pairs=False)


def interaction_values(ensemble: Ensemble, table: Table, n_jobs: int | None) -> np.ndarray:
    """As `shap_values`, with a second axis of features, over which they add up to those."""
    return _explain(ensemble, table, n_jobs, pairs=True)


def _explain(ensemble: Ensemble, table: Table, n_jobs: int | None, pairs: bool) -> np.ndarray:
    trees, n_columns = ensemble.trees, len(ensemble.offset)
    # The shares of two classes add up to one, so one's values are the other's, negated.
    first = int(trees[0].n_classes.tolist() == [2])
    pool = ThreadPool(count_threads(n_jobs))
    if (details := _DETAILS.get(ensemble)) is None:
        details = _DETAILS[ensemble] = TreeDetails(ensemble.predictor, trees, _rule, pool)
    explainer, used = Explainer(details, first, n_columns - first, pairs, pool), details.features
    cells: Any = np.ix_(used, used) if pairs else (used,)
    n_cells = len(used) ** len(cells)

    values = np.zeros((table.n_rows, *[trees[0].n_features] * len(cells), n_columns))
    width = BLOCK_ROWS if table.n_rows > _FEW_ROWS else 1
    room = max(_CHUNK_CELLS // (max(n_cells, 1) * n_columns * width), 1)  # in blocks
    size = max(room, pool.size) * width
    # With few rows, threads share out the trees as well.
    n_parts = max(min(min(_TASKS, room) // _count_blocks(table.n_rows, width), len(trees)), 1)
    for start in range(0, table.n_rows if len(used) else 0, size):
        chunk = values[start : start + size]
        X = _in_blocks(table.take(slice(start, start + size)), used, width)
        parts = np.zeros((n_parts, len(X), n_cells, n_columns - first, width))
        explainer.add(X, parts)
        rows = np.moveaxis(parts.sum(axis=0), -1, 1).reshape(len(X) * width, n_cells, -1)
        rows = rows[: len(chunk)] / ensemble.divisor
        if first:
            rows = np.concatenate([0 - rows, rows], axis=-1)
        chunk[:, *cells] = _symmetric(rows, len(used)) if pairs else rows
    return values if n_columns > 1 else values[..., 0]


def _symmetric(rows: np.ndarray, n_features: int) -> np.ndarray:
    """Half of a pair's interaction in each of its cells, and the rest on the diagonal."""
    squares = rows.reshape(len(rows), n_features, n_features, -1)
    squares, each = (squares + squares.swapaxes(1, 2)) / 2, np.arange(n_features)
    totals = squares[:, each, each]
    squares[:, each, each] = 0
    squares[:, each, each] = totals - squares.sum(axis=2)
    return squares


def expected_value(ensemble: Ensemble) -> Any:
    """The raw prediction when no feature is known: a number, or one for each column."""
    total = ensemble.offset.astype(float)
    for tree, weight, column in zip(
        ensemble.trees, ensemble.weights, ensemble.columns, strict=True
    ):
        mean = _mean_of_leaves(tree)
        total[column : column + len(mean)] += weight * mean
    total /= ensemble.divisor
    return total if len(total) > 1 else float(total[0])


def _mean_of_leaves(tree: Tree) -> np.ndarray:
    covers = tree.weighted_n_node_samples * tree.is_leaf
    return (covers / covers.sum()) @ (tree.values if tree.values.size else tree.leaf_shares())


@functools.cache
def _rule(n_points: int) -> np.ndarray:
    points, weights = roots_legendre(n_points)
    return np.array([(points + 1) / 2, weights / 2])


def _count_blocks(n_rows: int, width: int) -> int:
    return -(n_rows // -width)


def _in_blocks(table: Table, features: np.ndarray, width: int) -> np.ndarray:
    """[block, feature, row], with rows of zeros to fill the last block."""
    X = np.zeros((_count_blocks(table.n_rows, width) * width, len(features)))
    X[: table.n_rows] = table.dense(features)
    return np.ascontiguousarray(X.reshape(-1, width, X.shape[1]).transpose(0, 2, 1))
