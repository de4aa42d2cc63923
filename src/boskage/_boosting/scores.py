"""The raw scores of a set of rows, kept up to date as trees are added."""

from functools import cached_property
from typing import Any

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._kernels.objective.gradients import advance
from .._kernels.predict.predictor import Predictor
from .._model import Ensemble, Tree
from .._table import Table
from .objective import Objective

_GREATEST_LOSS = 1e250  # beyond it, the next tree's sums of squares could overflow
_ROWS_FOR_THREADS = 8192  # fewer rows pass through one tree before threads would wake


def _predictor(tree: Tree, weight: float) -> Predictor:
    return Predictor([tree], np.array([weight]), np.zeros(1, np.intp))


class Scores:
    """`raw` is [column, row]. It starts from the ensemble's predictions, plus any offset."""

    def __init__(
        self,
        table: Table,
        objective: Objective,
        ensemble: Ensemble,
        offset: np.ndarray | None = None,
    ) -> None:
        self.table, self.objective = table, objective
        if ensemble.trees:
            self.raw = ensemble.predict(table, objective.threads.size, np.asarray).T.copy()
        else:
            self.raw = ensemble.offset[:, None].repeat(table.n_rows, axis=1)
        if offset is not None:
            self.raw += offset

    @cached_property
    def _rows(self) -> Any:
        return self.table.rows()

    def _useful(self, threads: ThreadPool) -> ThreadPool | None:
        return threads if self.table.n_rows >= _ROWS_FOR_THREADS else None

    def evaluate(self, gradients: bool = True) -> float:
        """The mean loss. With `gradients`, the objective is made ready for the next round."""
        with np.errstate(all="ignore"):
            loss = (self.objective.evaluate if gradients else self.objective.metric)(self.raw)
        if self.objective.has_loss and not abs(loss) < _GREATEST_LOSS:
            raise ValueError("Boosting diverged. Lower learning_rate.")
        return loss

    def find_leaves(self, tree: Tree, threads: ThreadPool) -> np.ndarray:
        """The leaf of each row."""
        leaves = np.empty((self.table.n_rows, 1), np.int64)
        _predictor(tree, 1.0).apply(self._rows, leaves, self._useful(threads))
        return leaves[:, 0].astype(np.uint32)

    def all_leaves(
        self, tree: Tree, noted: np.ndarray, is_pruned: bool, threads: ThreadPool
    ) -> np.ndarray:
        """The leaves that were `noted` as the tree grew, if they hold for every row."""
        is_whole = tree.counts[0] == self.table.n_rows and not is_pruned
        return noted if is_whole else self.find_leaves(tree, threads)

    def add(
        self,
        column: int,
        tree: Tree,
        rate: float,
        threads: ThreadPool,
        leaf_of_row: np.ndarray | None = None,
    ) -> None:
        """Step along a tree, by each row's leaf if that is known. Its values start at `column`."""
        if leaf_of_row is None and tree.n_outputs == 1:
            _predictor(tree, rate).add(self._rows, self.raw[column, :, None], self._useful(threads))
            return
        leaves = self.find_leaves(tree, threads) if leaf_of_row is None else leaf_of_row
        steps = np.multiply(rate, tree.values.T, order="C")
        advance(self.raw[column : column + len(steps)], leaves, steps, threads)
