"""The tree learner: it ranks a training set once, and grows trees on it."""

import math
from collections.abc import Callable

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._kernels.data.rank import rank_columns
from .._kernels.data.row_sampler import Sampler
from .._kernels.grower.grower import Grower
from .._kernels.histogram.feature_groups import bin_table
from .._model import Tree
from .._model.pruning import Pruning
from .data import Data, check_counts
from .parameters import TreeParameters


class TreeLearner:
    """A ranked table, on which any number of trees can be grown."""

    def __init__(
        self,
        parameters: TreeParameters,
        data: Data,
        n_threads: int,
        *,
        n_features: int | None = None,
        progress: Callable[[int], None] | None = None,
        rebalance: bool = False,
        n_newton: int = 0,
    ) -> None:
        """`n_features` is how many each tree may use. `rebalance` replaces the class weights by
        ones that balance each tree's draw. `n_newton` is for boosting, whose rounds each have so
        many trees of numbers, whatever the data's target is.
        """
        self.data = data
        self.ccp_alpha = parameters.ccp_alpha
        self.n_columns = len(data.schema.fields)
        criterion = parameters.criterion
        if criterion == "poisson":
            check_counts(data)
        class_weight = None if rebalance else parameters.class_weight
        self.rebalance = rebalance
        self.weights = data.target.class_weights(class_weight, data.weights)
        n_rows = int(np.count_nonzero(self.weights))
        settings = parameters.kernel_settings(n_rows, n_features or self.n_columns)
        self.directions = parameters.directions(data)

        columns = data.table.columns(data.schema.n_levels)
        rank_columns(columns, ThreadPool(n_threads), numbers=not settings["random_thresholds"])
        n_classes = [0] if n_newton else data.target.n_classes
        self.n_classes = np.maximum(n_classes, 1)
        # Threads that each grow a tree of their own share no work, if the trees go round evenly
        # enough to keep them busy for 80% of a round.
        apart = n_newton >= 0.8 * n_threads * math.ceil(n_newton / n_threads) > 0
        sizes = [1] * n_threads if apart else [n_threads]
        binned = bin_table(columns, ThreadPool(n_threads), sizes[0]) if n_newton else None
        self.pools = [ThreadPool(size, progress) for size in sizes]
        self.growers = [
            Grower(columns, pool, criterion, settings, n_classes, self.directions, binned)
            for pool in self.pools
        ]
        self.all_features = np.arange(self.n_columns, dtype=np.uint32)[None]

    def grow_forest(
        self, seeds: np.ndarray, sampler: Sampler | None, features: np.ndarray | None = None
    ) -> list[Tree]:
        """A tree for each seed, one to a thread, on the rows and the `features` drawn for it."""
        if features is None:
            features = np.broadcast_to(self.all_features, (len(seeds), self.n_columns))
        targets = self.data.target.values
        (grower,) = self.growers
        grown = grower.grow(targets, self.weights, seeds, features, sampler, self.rebalance)
        return list(map(self._finish, grown))

    def grow_tree(
        self,
        seed: np.uint64,
        weights: np.ndarray | None = None,
        targets: np.ndarray | None = None,
        leaf_of_row: np.ndarray | None = None,
        pool: int = 0,
    ) -> Tree:
        """One tree, by one of `pools`. `leaf_of_row` gets each row's leaf, before any pruning."""
        (arrays,) = self.growers[pool].grow(
            self.data.target.values if targets is None else targets,
            self.weights if weights is None else weights,
            np.array([seed], np.uint64),
            self.all_features,
            parallel=True,
            leaves=leaf_of_row,
        )
        return self._finish(arrays)

    def _finish(self, arrays: dict[str, np.ndarray]) -> Tree:
        tree = Tree(self.n_columns, self.n_classes, **arrays)
        return Pruning.of(tree).at_alpha(self.ccp_alpha) if self.ccp_alpha else tree
