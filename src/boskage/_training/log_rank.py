"""What goes into the log-rank criterion, and what is made of the statistics that it records."""

import numpy as np

from .._kernels.tree.passes import sum_from_leaves
from .._model import Tree
from .._table.outcomes import Outcomes
from .data import Data


def rank_outcomes(data: Data) -> np.ndarray:
    """The targets that `_kernels/criteria/log_rank.pyx` describes."""
    outcomes = Outcomes.of(data.target)
    times, has_event = outcomes.distinct_times(data.weights)
    n_later = has_event.sum() - np.searchsorted(times[has_event], outcomes.times, "right")
    return (2.0 * n_later + outcomes.events)[:, None]


def with_impurity(tree: Tree) -> Tree:
    """Make each split's statistic its decrease in weighted impurity, which is 0 in a leaf.

    Importances and pruning then work as in any tree (LeBlanc and Crowley, 1993).
    """
    statistics = np.where(tree.is_leaf, 0, tree.impurity)[:, None]
    sum_from_leaves(tree.parents, statistics)
    return tree.with_arrays(impurity=statistics[:, 0] / tree.weighted_n_node_samples)
