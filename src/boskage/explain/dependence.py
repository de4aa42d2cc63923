"""Partial dependence of any sum of trees, by walking the trees."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._kernels.analysis.dependence import GridSums, used_features
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble
from .._table import Table
from .._table.target import read_weights
from .._utils.threads import count_threads
from .._utils.validation import check, one_of
from .grid import GridAxis, points_of

_CHUNK_CELLS = 1 << 22
_CACHED_CELLS = 1 << 18
_MAX_BLOCK_ROWS = 1 << 14
_TASKS = 16  # not the number of threads, on which the order of the sums must not depend


def partial_dependence(
    model: Any,
    table: Table,
    axes: list[GridAxis],
    sample_weight: Any = None,
    response_method: str = "auto",
    kind: str = "average",
) -> Bunch:
    check(one_of("average", "individual", "both"), kind=kind)
    check(one_of("auto", "predict_proba", "decision_function"), response_method=response_method)
    ensemble = model._sum_of_trees("Partial dependence")
    response, offset = model._response(response_method), model._offset_term()
    weights = read_weights(sample_weight, table.n_rows)
    weights = np.ones(table.n_rows) if weights is None else weights
    weights = weights / weights.sum()
    columns, points = [axis.column for axis in axes], points_of(axes)
    shape = [len(axis.codes) for axis in axes]

    # The response to the mean of the rows is their mean response, unless a link bends it.
    by_row = kind != "average" or offset is not None or not response.is_linear
    chunks: Iterable[tuple[slice, np.ndarray]]
    in_grid = np.isin(model._derived_.sources, columns)
    if (in_grid[:, 0] != in_grid[:, 1]).any():
        by_row, chunks = True, _predict_grid(model, ensemble, table, columns, points)
    else:
        walk = _GridWalk(ensemble, *_with_derived(model, columns, points), model.n_jobs)
        extended = model._derived_.appended_to(table)
        chunks = walk.by_row(extended) if by_row else [(slice(0), walk.mean(extended, weights))]
    average: Any = 0
    curves = []
    for rows, raw in chunks:
        if offset is not None and offset.column in columns:
            raw += offset.terms(points[columns.index(offset.column)])[:, None]
        elif offset is not None:
            raw += offset.terms(table.take(rows).dense(offset.column))[:, None, None]
        responses = response.of(raw.reshape(-1, raw.shape[-1])).reshape(len(raw), *shape, -1)
        average += np.tensordot(weights[rows], responses, 1) if by_row else responses[0]
        if kind != "average":
            curves.append(responses)

    result = Bunch(grid_values=[axis.values for axis in axes])
    if kind != "individual":
        result["average"] = np.moveaxis(average, -1, 0)
    if kind != "average":
        result["individual"] = np.moveaxis(np.concatenate(curves), -1, 0)
    return result


def _with_derived(
    model: Any, columns: list[int], points: np.ndarray
) -> tuple[list[int], np.ndarray]:
    """The grid, with the columns that are derived from it alone."""
    derived = np.flatnonzero(np.isin(model._derived_.sources, columns).all(axis=1))
    if not len(derived):
        return columns, points
    rows = np.zeros((points.shape[1], model.n_features_in_))
    rows[:, columns] = points.T
    columns = [*columns, *(derived + model.n_features_in_).tolist()]
    extended = model._derived_.appended_to(Table([rows]))
    return columns, np.ascontiguousarray(extended.dense(columns).T)


def _predict_grid(
    model: Any, ensemble: Ensemble, table: Table, columns: list[int], points: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """As `_GridWalk.by_row`, if a column is derived from one in the grid and one outside it."""
    n_points = points.shape[1]
    size = max(_CHUNK_CELLS // (n_points * model.n_features_in_), 1)
    for start in range(0, table.n_rows, size):
        copies = table.take(rows := slice(start, start + size)).dense().repeat(n_points, axis=0)
        copies[:, columns] = np.tile(points.T, (len(copies) // n_points, 1))
        extended = model._derived_.appended_to(Table([copies]))
        raw = ensemble.predict(extended, model.n_jobs, np.asarray)
        yield rows, raw.reshape(-1, n_points, raw.shape[1])


class _GridWalk:
    """Raw predictions as [row, point, column], with each of `points` put in the rows' `columns`."""

    def __init__(
        self, ensemble: Ensemble, columns: list[int], points: np.ndarray, n_jobs: int | None
    ) -> None:
        n_features = ensemble.trees[0].n_features
        self.ensemble, self.points = ensemble, points
        self.pool = ThreadPool(count_threads(n_jobs))
        self.others = np.setdiff1d(used_features(ensemble.predictor, n_features), columns)
        self.index = np.zeros(n_features, np.uint32)
        self.index[np.r_[columns, self.others]] = np.arange(len(columns) + len(self.others))
        self.row_cells = len(ensemble.offset) * (points.shape[1] + 1)
        self.most_rows = max(_CHUNK_CELLS // max(len(self.others), 1), 1)

    def by_row(self, table: Table) -> Iterator[tuple[slice, np.ndarray]]:
        size = max(min(_CHUNK_CELLS // self.row_cells, self.most_rows), 1)
        block_rows = min(max(_CACHED_CELLS // self.row_cells, 32), _MAX_BLOCK_ROWS)
        for start in range(0, table.n_rows, size):
            chunk = table.take(rows := slice(start, start + size))
            yield rows, self._scaled(self._sums(chunk, None, 1, chunk.n_rows, block_rows))

    def mean(self, table: Table, weights: np.ndarray) -> np.ndarray:
        """As one row. The weights add up to 1."""
        size = min(self.most_rows, _MAX_BLOCK_ROWS)
        n_parts = max(min(_TASKS, len(self.ensemble.trees), _CHUNK_CELLS // self.row_cells), 1)
        chunks = (slice(start, start + size) for start in range(0, table.n_rows, size))
        return self._scaled(
            sum(self._sums(table.take(rows), weights[rows], n_parts, 1, size) for rows in chunks)
        )

    def _sums(
        self, table: Table, weights: np.ndarray | None, n_parts: int, n_rows: int, block_rows: int
    ) -> np.ndarray:
        predictor, n_columns = self.ensemble.predictor, len(self.ensemble.offset)
        sums = np.zeros((n_parts, n_columns, n_rows, self.points.shape[1] + 1))
        kernel = GridSums(predictor, self.index, self.points, n_columns, block_rows, self.pool)
        kernel.add(np.ascontiguousarray(table.dense(self.others).T), weights, sums)
        return np.moveaxis((sums[..., :-1] + sums[..., -1:]).sum(axis=0), 0, -1)

    def _scaled(self, sums: Any) -> np.ndarray:
        return (self.ensemble.offset + sums) / self.ensemble.divisor
