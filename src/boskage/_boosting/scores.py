"""The raw scores of a set of rows, kept up to date as trees are added."""

from functools import cached_property

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._kernels.objective.gradients import advance
from .._model import Ensemble, Tree
from .._table import Table
from .objective import Objective

_GREATEST_LOSS = 1e250  # beyond it, the next tree's sums of squares could overflow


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
    def _by_row(self) -> Table:
        return Table([self.table.rows()])

    def evaluate(self, gradients: bool = True) -> float:
        """The mean loss. With `gradients`, the objective is made ready for the next round."""
        with np.errstate(all="ignore"):
            loss = (self.objective.evaluate if gradients else self.objective.metric)(self.raw)
        if self.objective.has_loss and not abs(loss) < _GREATEST_LOSS:
            raise ValueError("Boosting diverged. Lower learning_rate.")
        return loss

    def find_leaves(self, tree: Tree, threads: ThreadPool) -> np.ndarray:
        """The leaf of each row."""
        return Ensemble.mean_of([tree]).apply(self._by_row, threads.size)[:, 0].astype(np.uint32)

    def add(
        self,
        column: int,
        tree: Tree,
        rate: float,
        threads: ThreadPool,
        leaf_of_row: np.ndarray | None = None,
    ) -> None:
        leaves = self.find_leaves(tree, threads) if leaf_of_row is None else leaf_of_row
        advance(self.raw[column], leaves, rate * tree.values[:, 0], threads)
