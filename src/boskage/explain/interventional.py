"""Exact SHAP values of any sum of trees against a background table."""

import numpy as np

from .._kernels.analysis.dependence import used_features
from .._kernels.analysis.interventional import BackgroundExplainer
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble
from .._table import Table
from .._utils.threads import count_threads

_CHUNK_CELLS = 1 << 22
_BLOCK_ROWS = 1024
_TASKS = 32  # not the number of threads, on which the order of the sums must not depend


def interventional_values(
    ensemble: Ensemble, table: Table, background: Table, n_jobs: int | None
) -> np.ndarray:
    """[row, feature, column of the raw prediction], without the last axis if there is one."""
    n_features, n_columns = ensemble.trees[0].n_features, len(ensemble.offset)
    used, index = used_features(ensemble.predictor, n_features), np.zeros(n_features, np.uint32)
    index[used] = np.arange(len(used))
    pool = ThreadPool(count_threads(n_jobs))
    values = np.zeros((table.n_rows, n_features, n_columns))
    size = max(_CHUNK_CELLS // (max(len(used), 1) * n_columns), 1)  # in rows
    n_parts = min(_TASKS, len(ensemble.trees), size)
    step = size // n_parts

    for first in range(0, background.n_rows if len(used) else 0, size):
        others = _by_feature(background.take(slice(first, first + size)), used)
        kernel = BackgroundExplainer(
            ensemble.predictor, index, others, n_columns, _BLOCK_ROWS, pool
        )
        for start in range(0, table.n_rows, step):
            X = _by_feature(table.take(slice(start, start + step)), used)
            parts = np.zeros((n_parts, len(used), n_columns, X.shape[1]))
            kernel.add(X, parts)
            values[start : start + step, used] += np.moveaxis(parts.sum(axis=0), -1, 0)
    values /= ensemble.divisor * background.n_rows
    return values if n_columns > 1 else values[..., 0]


def _by_feature(table: Table, features: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(table.dense(features).T)
