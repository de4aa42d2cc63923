"""Exact path-dependent SHAP values of any sum of trees."""

import functools
from typing import Any

import numpy as np
from scipy.special import roots_legendre

from .._kernels.analysis.shap import BLOCK_ROWS, Explainer
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble, Tree
from .._table import Table
from .._utils.threads import count_threads

_CHUNK_CELLS = 1 << 22
_TASKS = 64  # not the number of threads, on which the order of the sums must not depend


def shap_values(ensemble: Ensemble, table: Table, n_jobs: int | None) -> np.ndarray:
    """[row, feature, column of the raw prediction], without the last axis if there is one."""
    trees, n_columns = ensemble.trees, len(ensemble.offset)
    # The shares of two classes add up to one, so one's values are the other's, negated.
    first = int(trees[0].n_classes.tolist() == [2])
    pool = ThreadPool(count_threads(n_jobs))
    explainer = Explainer(ensemble.predictor, trees, first, n_columns - first, _rule, pool)
    used = explainer.features

    values = np.zeros((table.n_rows, trees[0].n_features, n_columns))
    room = max(_CHUNK_CELLS // (max(len(used), 1) * n_columns * BLOCK_ROWS), 1)  # in blocks
    size = max(room, pool.size) * BLOCK_ROWS
    # With few rows, threads share out the trees as well.
    n_parts = max(min(min(_TASKS, room) // _count_blocks(table.n_rows), len(trees)), 1)
    for start in range(0, table.n_rows if len(used) else 0, size):
        chunk = values[start : start + size]
        X = _in_blocks(table.take(slice(start, start + size)), used)
        parts = np.zeros((n_parts, len(X), len(used), n_columns - first, BLOCK_ROWS))
        explainer.add(X, parts)
        rows = np.moveaxis(parts.sum(axis=0), -1, 1).reshape(len(X) * BLOCK_ROWS, len(used), -1)
        chunk[:, used, first:] = rows[: len(chunk)] / ensemble.divisor
        if first:
            chunk[:, used, 0] -= chunk[:, used, 1]
    return values if n_columns > 1 else values[..., 0]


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


def _count_blocks(n_rows: int) -> int:
    return -(n_rows // -BLOCK_ROWS)


def _in_blocks(table: Table, features: np.ndarray) -> np.ndarray:
    """[block, feature, row], with rows of zeros to fill the last block."""
    X = np.zeros((_count_blocks(table.n_rows) * BLOCK_ROWS, len(features)))
    X[: table.n_rows] = table.dense(features)
    return np.ascontiguousarray(X.reshape(-1, BLOCK_ROWS, X.shape[1]).transpose(0, 2, 1))
