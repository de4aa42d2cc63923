"""One round of gradient boosting: grow a tree for each column of scores, and step along it."""

import numpy as np

from .._model import Tree
from .._training.tree_learner import TreeLearner
from .finish import finish_tree
from .objective import GrownTree
from .scores import Scores


def descend(
    learner: TreeLearner,
    scores: Scores,
    seeds: np.ndarray,
    rate: float,
    drawn: np.ndarray | None,
    leaf_buffers: np.ndarray,
) -> list[Tree]:
    """A round's trees, grown on the rows that are `drawn`, or else on all.

    Each of the learner's thread pools notes the rows' leaves in its row of `leaf_buffers`.
    """
    objective = scores.objective

    def grow(column: int, pool: int) -> Tree:
        threads, leaves = learner.pools[pool], leaf_buffers[pool]
        hessians = objective.hessians[column]
        weights = hessians if drawn is None else hessians * drawn
        targets = objective.targets[column, :, None]
        tree = learner.grow_tree(seeds[column], weights, targets, leaves, pool)
        leaves = scores.all_leaves(tree, leaves, learner.parameters.ccp_alpha > 0, threads)
        raw, directions = scores.raw[column], learner.directions
        grown = GrownTree(tree, column, raw, weights, leaves, rate, directions, threads)
        tree = finish_tree(grown, objective)
        scores.add(column, tree, rate, threads, leaves)
        return tree

    if len(learner.pools) > 1:
        return objective.threads.map(grow, len(seeds))
    return [grow(column, 0) for column in range(len(seeds))]
