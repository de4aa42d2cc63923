"""Any tree model: (offset + the weighted sum of its trees) / divisor."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._kernels.common.threads import ThreadPool
from .._kernels.predict.predictor import Predictor
from .._table import Table
from .._utils.threads import count_threads
from .tree import Tree

_PAIRS_FOR_THREADS = 2000  # fewer pairs of row and tree do not repay waking a pool
_CHUNK_CELLS = 1 << 23


@dataclass(frozen=True, eq=False)
class Ensemble:
    trees: tuple[Tree, ...]
    weights: np.ndarray
    columns: np.ndarray  # of the sum, at which each tree's values are added
    offset: np.ndarray
    divisor: float = 1.0
    # From the raw sums to predictions or probabilities: "identity", "exp", "sigmoid", "sorted"
    # (for quantiles), "logistic" (one score for two classes) or "softmax".
    # With "median" each tree has a column, and the result is their weighted median.
    link: str = "identity"

    @classmethod
    def mean_of(cls, trees: Iterable[Tree]) -> Ensemble:
        trees = tuple(trees)
        n = len(trees)
        return cls(trees, np.ones(n), np.zeros(n, np.intp), np.zeros(trees[0].n_classes.sum()), n)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ensemble, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def predictor(self) -> Predictor:
        weights = np.ones(len(self.trees)) if self.link == "median" else self.weights
        return Predictor(self.trees, weights, self.columns)

    def _pool(self, n_rows: int, n_jobs: int | None) -> ThreadPool | None:
        small = n_rows * len(self.trees) < _PAIRS_FOR_THREADS
        return None if small else ThreadPool(count_threads(n_jobs))

    def predict(
        self, table: Table, n_jobs: int | None, finish: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """`finish` of the raw predictions, a chunk at a time, as they may be far the larger."""
        pool = self._pool(table.n_rows, n_jobs)
        results = []
        for rows in table.chunks(_CHUNK_CELLS, len(self.offset)):
            results.append(finish(self.predictor.predict(rows, self.offset, self.divisor, pool)))
        return results[0] if len(results) == 1 else np.concatenate(results)

    def apply(self, table: Table, n_jobs: int | None) -> np.ndarray:
        """The leaf that each row reaches in each tree."""
        pool = self._pool(table.n_rows, n_jobs)
        leaves = np.empty((table.n_rows, len(self.trees)), np.int64)
        start = 0
        for rows in table.chunks(_CHUNK_CELLS):
            self.predictor.apply(rows, leaves[start : start + rows.shape[0]], pool)
            start += rows.shape[0]
        return leaves

    def paths_to(self, leaves: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """The trees' paths to these leaves side by side, and the column at which each starts."""
        trees = self.trees
        paths = [tree.paths_to(column) for tree, column in zip(trees, leaves.T, strict=True)]
        return sparse.hstack(paths, "csr"), np.cumsum([0, *(tree.node_count for tree in trees)])

    def running_sums(
        self, table: Table, n_jobs: int | None, stages: Iterable[tuple[int, np.ndarray | None]]
    ) -> Iterator[np.ndarray]:
        """Update one array of sums in stages: so many more trees, for these rows or else all."""
        pool, rows, first = self._pool(table.n_rows, n_jobs), table.rows(), 0
        sums = np.tile(self.offset, (table.n_rows, 1))
        for n_trees, picks in stages:
            if picks is None or len(picks):
                self.predictor.add(rows, sums, pool, first, first + n_trees, picks)
            first += n_trees
            yield sums

    def importances(self, equal_say: bool = True) -> np.ndarray:
        """Shares of the impurity decrease. With `equal_say`, a tree counts by its weight alone."""
        total = np.zeros(self.trees[0].n_features)
        for tree, weight in zip(self.trees, self.weights, strict=True):
            decreases = tree.impurity_decreases()
            total += weight * (_as_shares(decreases) if equal_say else decreases)
        return _as_shares(total)


def _as_shares(amounts: np.ndarray) -> np.ndarray:
    return amounts / (amounts.sum() or 1)
