"""The tree learner: it ranks or bins a training set once, and grows trees on it."""

import functools
import math
from collections.abc import Callable

import numpy as np

from .._kernels.common.threads import ThreadPool
from .._kernels.finder.split_finder import SplitFinder
from .._kernels.grower.grower import grow_trees
from .._kernels.tree.passes import clip_to_bounds
from .._model import Tree
from .._model.pruning import Pruning
from .data import Data, check_counts
from .finders import prepare_finder
from .log_rank import rank_outcomes, with_impurity
from .parameters import TreeParameters
from .row_sampler import RowSampler
from .thread_groups import SHARED_ROWS, group_sizes


class TreeLearner:
    """A prepared table, on which any number of trees can be grown."""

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
        self.parameters = parameters
        self.n_newton = n_newton
        self.n_columns = len(data.schema.fields)
        if parameters.criterion == "poisson":
            check_counts(data)
        self.is_log_rank = parameters.criterion == "log_rank"
        self.targets = rank_outcomes(data) if self.is_log_rank else data.target.values
        class_weight = None if rebalance else parameters.class_weight
        self.rebalance = rebalance
        self.weights = data.target.class_weights(class_weight, data.weights)
        self.n_weighted = int(np.count_nonzero(self.weights))
        self.progress = progress
        self.n_features = n_features or parameters.count_tree_features(self.n_columns)
        settings = parameters.kernel_settings(self.n_weighted, self.n_features)
        self.directions = parameters.directions(data)

        self.n_classes = np.maximum([0] if n_newton else data.target.n_classes, 1)
        # Threads that each grow a tree of their own share no work, if the trees go round evenly
        # enough to keep them busy for 80% of a round.
        apart = n_newton >= 0.8 * n_threads * math.ceil(n_newton / n_threads) > 0
        sizes = [1] * n_threads if apart else [n_threads]
        threads, boosting_threads = ThreadPool(n_threads), sizes[0] if n_newton else None
        finder = prepare_finder(
            parameters, settings, data, self.weights, self.directions, threads, boosting_threads
        )
        self.pools = [ThreadPool(size) for size in sizes]
        self.finder_for: Callable[[ThreadPool], SplitFinder] = functools.cache(finder)
        self.all_features = np.arange(self.n_columns, dtype=np.uint32)[None]

    def grow_forest(
        self, seeds: np.ndarray, sampler: RowSampler | None, features: np.ndarray | None = None
    ) -> list[Tree]:
        """A tree for each seed, on the rows and the `features` drawn for it."""
        if features is None:
            features = np.broadcast_to(self.all_features, (len(seeds), self.n_columns))
        draws = sampler.kernel() if sampler else None
        n_drawn = sampler.count_rows(self.n_weighted) if sampler else self.n_weighted
        n_rows, n_trees = len(self.weights), len(seeds)
        sizes = group_sizes(self.parameters, n_rows, n_drawn, n_trees, self.pools[0].size)
        leaders = ThreadPool(len(sizes), self.progress)

        def grow(pool: ThreadPool, trees: slice, parallel: bool) -> list[dict[str, np.ndarray]]:
            given = self.targets, self.weights, seeds[trees], features[trees], draws
            return grow_trees(self.finder_for(pool), *given, self.rebalance, parallel)

        if n_drawn < SHARED_ROWS:
            grown = grow(leaders, slice(None), parallel=False)
        else:
            groups = [leaders.group(thread, size) for thread, size in enumerate(sizes)]
            grown = leaders.map_groups(
                lambda i, thread: grow(groups[thread], slice(i, i + 1), parallel=True)[0], n_trees
            )
        return list(map(self._finish, Tree.many(self.n_columns, self.n_classes, grown)))

    def grow_tree(
        self,
        seed: np.uint64,
        weights: np.ndarray | None = None,
        targets: np.ndarray | None = None,
        leaf_of_row: np.ndarray | None = None,
        pool: int = 0,
    ) -> Tree:
        """One tree, by one of `pools`. `leaf_of_row` gets each row's leaf, before any pruning."""
        grown = grow_trees(
            self.finder_for(self.pools[pool]),
            self.targets if targets is None else targets,
            self.weights if weights is None else weights,
            np.array([seed], np.uint64),
            self._draw_features(seed),
            parallel=True,
            leaves=leaf_of_row,
            margins=True,
        )
        (tree,) = Tree.many(self.n_columns, self.n_classes, grown)
        if self.parameters.l1_regularization or (
            self.parameters.max_bins and self.directions is not None
        ):
            tree = tree.with_arrays(values=self._constrain_values(tree))
        return self._finish(tree)

    def _constrain_values(self, tree: Tree) -> np.ndarray:
        """Apply the L1 penalty, and keep values that were fitted after growing monotonic."""
        hessians, values = tree.weighted_n_node_samples, tree.values[:, 0].copy()
        if self.parameters.l1_regularization:
            gradients = values * (hessians + self.parameters.l2_regularization)
            values = self.parameters.newton_steps(gradients, hessians)
        if self.directions is not None:
            clip_to_bounds(tree.nodes, self.directions, values)
        return values[:, None]

    def _draw_features(self, seed: np.uint64) -> np.ndarray:
        if self.n_features == self.n_columns:
            return self.all_features
        drawn = np.random.default_rng(seed).choice(self.n_columns, self.n_features, replace=False)
        return self.all_features[:, np.sort(drawn)].copy(order="C")

    def _finish(self, tree: Tree) -> Tree:
        tree = with_impurity(tree) if self.is_log_rank else tree
        alpha = self.parameters.ccp_alpha
        return Pruning.of(tree).at_alpha(alpha) if alpha else tree
