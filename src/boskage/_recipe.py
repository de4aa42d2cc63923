"""How an ensemble's trees are grown, apart from where: in this process, or on a cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._base import Data
from ._growth import Nursery, TreeRules
from ._model import Tree
from ._sampling import Plan
from ._table.target import read_groups


@dataclass(frozen=True)
class Draws:
    """The parameters that choose each member's rows."""

    max_samples: float | None
    bootstrap: bool
    sampling: str

    def plan(self, data: Data, weights: np.ndarray, groups: Any) -> Plan:
        codes = None if groups is None else read_groups(groups, len(weights))
        return Plan.make(
            weights, self.max_samples, self.bootstrap, self.sampling, data.target.values, codes
        )


Progress = Callable[[int], None] | None


@dataclass(frozen=True)
class Recipe:
    """With a training set, a seed and the columns that it may use, this determines a tree."""

    rules: TreeRules
    draws: Draws
    n_features: int | None
    rebalance: bool

    def nursery(self, data: Data, n_threads: int, progress: Progress = None) -> Nursery:
        return Nursery(
            self.rules,
            data,
            n_threads,
            n_features=self.n_features,
            progress=progress,
            rebalance=self.rebalance,
            shuffle=True,  # ties between features are broken differently in each tree
        )


# From seeds, and each one's columns if it may not use all, to trees.
Grow = Callable[[np.ndarray, np.ndarray | None], list[Tree]]
# A place to grow trees. It takes the arguments of `grow_here`.
Site = Callable[[Recipe, Data, Any, int, Progress], tuple[Plan, Grow]]


def grow_here(
    recipe: Recipe, data: Data, groups: Any, n_threads: int, progress: Progress
) -> tuple[Plan, Grow]:
    """Rank the table. Return how rows will be drawn, and a function that grows the trees."""
    nursery = recipe.nursery(data, n_threads, progress)
    plan = recipe.draws.plan(data, nursery.weights, groups)
    return plan, lambda seeds, features: nursery.grow_forest(seeds, plan.sampler(), features)
