"""How an ensemble's trees are grown, apart from where: in this process, or on a cluster."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._model import Tree
from .._table.target import read_groups
from .data import Data
from .parameters import TreeParameters
from .row_sampler import RowSampler
from .tree_learner import TreeLearner


@dataclass(frozen=True)
class SamplingParameters:
    """The parameters that choose each member's rows."""

    max_samples: float | None
    bootstrap: bool
    sampling: str

    def sampler(self, data: Data, weights: np.ndarray, groups: Any) -> RowSampler:
        codes = None if groups is None else read_groups(groups, len(weights))
        return RowSampler.make(
            weights, self.max_samples, self.bootstrap, self.sampling, data.target.values, codes
        )


Progress = Callable[[int], None] | None


@dataclass(frozen=True)
class ForestParameters:
    """With a training set, a seed and the columns that it may use, this determines a tree."""

    tree: TreeParameters
    rows: SamplingParameters
    n_features: int | None
    rebalance: bool

    def learner(self, data: Data, n_threads: int, progress: Progress = None) -> TreeLearner:
        return TreeLearner(
            replace(self.tree, shuffle_features=True),  # each tree breaks ties in its own way
            data,
            n_threads,
            n_features=self.n_features,
            progress=progress,
            rebalance=self.rebalance,
        )


# From seeds, and each one's columns if it may not use all, to trees.
Grow = Callable[[np.ndarray, np.ndarray | None], list[Tree]]
# Where trees are grown. It takes the arguments of `grow_locally`.
Backend = Callable[[ForestParameters, Data, Any, int, Progress], tuple[RowSampler, Grow]]


def grow_locally(
    forest: ForestParameters, data: Data, groups: Any, n_threads: int, progress: Progress
) -> tuple[RowSampler, Grow]:
    """Rank the table. Return how rows will be drawn, and a function that grows the trees."""
    learner = forest.learner(data, n_threads, progress)
    sampler = forest.rows.sampler(data, learner.weights, groups)
    return sampler, lambda seeds, features: learner.grow_forest(seeds, sampler, features)
