"""From a tree as it was grown to the tree that the model keeps."""

from dataclasses import replace

import numpy as np

from .._kernels.objective.gradients import sum_by_leaf
from .._kernels.tree.passes import sum_from_leaves
from .._model import Ensemble, Tree
from .objective import GrownTree, Objective


def finish_tree(grown: GrownTree, objective: Objective) -> Tree:
    """Give the tree its final values, and weigh its nodes by all the training rows that reach them.

    It was grown with the hessians of the drawn rows as weights. SHAP values and partial dependence
    follow the nodes' weights, and must average over the rows instead.
    """
    tree, values = grown.tree, objective.leaf_values(grown)
    has_all_rows = tree.counts[0] == len(objective.weights)
    if has_all_rows and objective.unit_hessians:
        return tree if values is tree.values else tree.with_arrays(values=values)
    if has_all_rows and objective.equal_weights:
        return reweighted(tree, tree.counts.astype(np.float64), values)
    weights = sum_by_leaf(objective.weights, grown.leaf_of_row, tree.node_count)
    sum_from_leaves(tree.parents, weights[:, None])
    return reweighted(tree, weights, values)


def weighted_by_counts(ensemble: Ensemble) -> Ensemble:
    """For a model from 0.1.0, whose nodes hold sums of hessians but not of the rows' weights."""
    if ensemble.link == "identity":  # whose hessians were the weights
        return ensemble
    trees = (reweighted(t, t.counts.astype(np.float64), t.values) for t in ensemble.trees)
    return replace(ensemble, trees=tuple(trees))


def reweighted(tree: Tree, weights: np.ndarray, values: np.ndarray) -> Tree:
    """A node's weight times its impurity stays the same, and so do the gains of the splits."""
    impurity = tree.impurity * (tree.weighted_n_node_samples / weights)
    return tree.with_arrays(weighted_n_node_samples=weights, impurity=impurity, values=values)
