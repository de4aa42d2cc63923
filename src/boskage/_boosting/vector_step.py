"""A round of one tree, whose leaves hold a step for every column of scores.

Its splits are chosen on a random projection of the gradients, which is drawn anew for each round,
so it costs little more than a tree for one column (Iosipoi and Vakhrushev, 2022).
"""

import numpy as np

from .._kernels.objective.vector_leaves import draw_direction, project, sum_columns_by_leaf
from .._kernels.tree.passes import sum_from_leaves
from .._model import Tree
from .._training.tree_learner import TreeLearner
from .finish import finish_tree
from .objective import GrownTree
from .scores import Scores


def descend_together(
    learner: TreeLearner,
    scores: Scores,
    seeds: np.ndarray,
    rate: float,
    drawn: np.ndarray | None,
    leaf_buffers: np.ndarray,
) -> list[Tree]:
    """As `descend`, for a learner of one tree a round."""
    objective, (seed,), (threads,), (leaves,) = scores.objective, seeds, learner.pools, leaf_buffers
    gradients = objective.hessians, objective.targets
    direction = draw_direction(seed, len(scores.raw))
    if learner.directions is not None:  # or else a constraint could be turned round
        direction = np.abs(direction)
    weights, targets = project(*gradients, direction, threads)
    if objective.unit_hessians:  # which rounding would make differ from the rows' weights
        weights = objective.hessians[0]
    if drawn is not None:
        weights = weights * drawn
    tree = learner.grow_tree(seed, weights, targets[:, None], leaves)
    counted = leaves = scores.all_leaves(tree, leaves, learner.parameters.ccp_alpha > 0, threads)
    if drawn is not None:
        counted = np.where(drawn, leaves, np.uint32(tree.node_count))
    sums = sum_columns_by_leaf(*gradients, counted, tree.node_count, threads)
    sum_from_leaves(tree.parents, sums.reshape(len(sums), -1))
    values = learner.parameters.newton_steps(sums[..., 1], sums[..., 0])
    tree = tree.with_arrays(values=values, n_classes=np.ones(len(direction), tree.n_classes.dtype))
    grown = GrownTree(tree, 0, scores.raw, weights, leaves, rate, learner.directions, threads)
    tree = finish_tree(grown, objective)
    scores.add(0, tree, rate, threads, leaves)
    return [tree]
