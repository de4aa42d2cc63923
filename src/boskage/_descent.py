"""One round of gradient boosting: grow a tree for each column of scores, and step along it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ._kernels.common.threads import ThreadPool
from ._kernels.objective.gradients import advance
from ._kernels.tree.passes import sum_from_leaves
from ._losses import Loss, Poisson, Quantile
from ._model import Ensemble, Tree
from ._table import Table
from ._training.tree_learner import TreeLearner


class Scores:
    """The raw predictions for a set of rows, as [column, row], and their loss."""

    def __init__(self, table: Table, loss: Loss, raw: np.ndarray) -> None:
        self.table, self.loss, self.raw = table, loss, np.array(raw.T, order="C")
        self.evaluate()

    @cached_property
    def _by_row(self) -> Table:
        return Table([self.table.rows()])

    def evaluate(self) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            self.mean_loss = self.loss.evaluate(self.raw)
        if not abs(self.mean_loss) < 1e250:
            raise ValueError("Boosting diverged. Lower learning_rate.")
        return self.mean_loss

    def find_homes(self, tree: Tree, team: ThreadPool) -> np.ndarray:
        """The leaf of each row."""
        return Ensemble.mean_of([tree]).apply(self._by_row, team.size)[:, 0].astype(np.uint32)

    def step(
        self,
        column: int,
        tree: Tree,
        rate: float,
        team: ThreadPool,
        homes: np.ndarray | None = None,
    ) -> None:
        homes = self.find_homes(tree, team) if homes is None else homes
        advance(self.raw[column], homes, rate * tree.values[:, 0], team)


def descend(
    nursery: TreeLearner,
    scores: Scores,
    seeds: np.ndarray,
    rate: float,
    drawn: np.ndarray | None,
    room: np.ndarray,
) -> list[Tree]:
    """A round's trees, grown on the rows that are `drawn`, or else on all.

    `room` is for each of the nursery's teams to note the rows' leaves.
    """
    loss = scores.loss

    def grow(column: int, index: int) -> Tree:
        team, homes = nursery.pools[index], room[index]
        weights = loss.hessians[column] if drawn is None else loss.hessians[column] * drawn
        targets = loss.targets[column, :, None]
        tree = nursery.grow_tree(seeds[column], weights, targets, homes, index)
        if tree.counts[0] < len(weights) or nursery.ccp_alpha:
            homes = scores.find_homes(tree, team)
        if isinstance(loss, Quantile):
            steps = loss.fit_leaves(loss.y - scores.raw[0], weights, homes, tree.node_count)
            tree = _with_leaves(tree, steps, nursery.directions)
        elif isinstance(loss, Poisson):
            tree = replace(tree, values=loss.tame(tree.values))
        scores.step(column, tree, rate, team, homes)
        return tree

    if len(nursery.pools) > 1:
        return loss.team.map(grow, len(seeds))
    return [grow(column, 0) for column in range(len(seeds))]


def _with_leaves(tree: Tree, steps: np.ndarray, directions: np.ndarray | None) -> Tree:
    """Give the leaves these values, as far as monotonic constraints allow."""
    weights = tree.weighted_n_node_samples[:, None]
    values = steps[:, None] * weights
    sum_from_leaves(tree.parents, values)
    values = np.where(tree.is_leaf, steps, (values / weights)[:, 0])
    if directions is not None:
        limits = np.tile([-np.inf, np.inf], (len(values), 1))
        for node, left in zip(*tree.splits, strict=True):
            limits[left : left + 2] = limits[node]
            if (sign := directions[tree.feature[node]]) and tree.threshold[node] < np.inf:
                wall = values[left : left + 2].clip(*limits[node]).mean()
                limits[left + (sign < 0), 1] = limits[left + (sign > 0), 0] = wall
        values = values.clip(*limits.T)
    return replace(tree, values=values[:, None])
