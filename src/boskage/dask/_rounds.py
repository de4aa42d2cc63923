"""Rounds of boosting on shards: the client chooses the splits, and the workers add up rows."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from .._boosting.finish import reweighted
from .._boosting.objective import GrownTree, Objective
from .._boosting.rows import Rows
from .._kernels.binned.remote_finder import RemoteFinder, RemoteNode
from .._kernels.binned.table import BinnedFeatures
from .._kernels.tree.passes import sum_from_leaves
from .._model import Tree
from .._training.parameters import TreeParameters
from .._training.tree_learner import TreeLearner
from ._shard import Request, Sizes, Summary
from ._workers import Answers, Workers

_CELL_MODULUS = 1 << 64
_SEED_MODULUS = 1 << 32  # as in a local fit


class RemoteLearner(TreeLearner):
    """Grows the tree that a local learner would, if it had the bins of `table`."""

    def __init__(
        self, parameters: TreeParameters, sample: Rows, table: BinnedFeatures, workers: Workers
    ) -> None:
        # One row, as the finder is replaced.
        one_row = sample.take(np.array([sample.weights.argmax()]))
        super().__init__(replace(parameters, class_weight=None), one_row, 1, n_newton=1)
        self.workers, self.starts, n_rows = workers, workers.setup.bins[0], workers.setup.n_rows
        settings = parameters.kernel_settings(n_rows, self.n_features)
        constraints = self.directions, parameters.interactions(sample)
        self.finder = finder = RemoteFinder(table, self.pools[0], settings, *constraints, n_rows)
        self.finder_for = lambda _: finder

    def grow_remotely(self, seed: np.uint64, column: int, sizes: dict[int, Sizes]) -> Tree:
        """`sizes` are those of each shard's gradients."""
        finder = self.finder
        self.counts: dict[int, dict[int, int]] = {}  # by shard, for the nodes that were measured
        counts = {number: int(part["count"]) for number, part in sizes.items()}
        finder.begin(sum(counts.values()), finder.grid_for(sizes.values()))
        self.grow_tree(seed)
        (root,) = finder.to_round
        self.counts[root.key] = counts
        self._fetch((root.key, column))
        while True:
            self.grow_tree(seed)
            if self._fetch():
                return self.grow_tree(seed)

    def _promising_splits(self) -> list[Any]:
        """The splits that need histograms, but for those that better ones will likely displace.

        Each split that comes earlier is expected to uncover one more.
        """
        needed = [split for split in self.finder.to_split if split[3] is not None]
        most = self.parameters.max_leaf_nodes or np.inf
        return [split for i, split in enumerate(needed) if split[4] + i < most]

    def _fetch(self, root: tuple[int, int] | None = None) -> bool:
        """Get what the last pass lacked, in one round trip. Returns whether the tree is final."""
        finder, splits = self.finder, self._promising_splits()
        filled = [*finder.to_round, *(split[3] for split in splits)]
        is_final = not (filled or finder.to_measure)
        if is_final:
            splits = finder.to_split
        request = Request(
            root,
            [node.key for node in finder.to_measure],
            [(node.key, node.grid, self._seeds(node)) for node in finder.to_round],
            [
                (node.key, column, goes_left, node.children[0].key, node.children[1].key)
                for node, column, goes_left, *_ in splits
            ],
            [node.key for node in filled],
            {leaf: node.key for leaf, node in finder.leaves.items()} if is_final else {},
        )
        answers = self.workers.ask("grow", request)
        self._note(answers, splits, filled)
        if is_final:
            moments: Any = sum(reply.moments for reply in answers.train.values())
            for leaf, node in finder.leaves.items():
                node.moments = moments[leaf]
        return is_final

    def _seeds(self, node: RemoteNode) -> dict[int, int]:
        """Each shard goes on with the dither where the one before it stopped."""
        counts = self.counts[node.key]
        seeds = itertools.accumulate(counts.values(), initial=node.key % _SEED_MODULUS)
        return dict(zip(counts, seeds, strict=False))

    def _note(self, answers: Answers, splits: list[Any], filled: list[RemoteNode]) -> None:
        finder, replies = self.finder, answers.train
        for i, node in enumerate(finder.to_measure):
            node.own_grid = finder.grid_for(reply.sizes[i] for reply in replies.values())
            self.counts[node.key] = {k: int(part.sizes[i]["count"]) for k, part in replies.items()}
        for i, node in enumerate(finder.to_round):
            node.total = sum(reply.totals[i] for reply in replies.values()) % _CELL_MODULUS
        for node, histogram in zip(filled, answers.histograms, strict=True):
            node.histogram = finder.running_sums(histogram, self.starts, node.total)
        for i, (node, _, _, lighter, _) in enumerate(splits):
            left, right = node.children
            left.n = sum(reply.n_left[i] for reply in replies.values())
            right.n = node.n - left.n
            if lighter is not None:
                (right if lighter is left else left).histogram = node.histogram - lighter.histogram
                node.release_histogram()


class RemoteRounds:
    """See `Rounds`. `objective` is that of a sample, and only gives the leaves their values."""

    def __init__(
        self, learner: RemoteLearner, objective: Objective, summaries: Answers, is_weighted: bool
    ) -> None:
        self.learner, self.workers, self.objective = learner, learner.workers, objective
        self.summaries, self.n_trees = summaries, len(objective.targets)
        setup = self.workers.setup
        self.must_weigh = is_weighted or setup.subsample < 1 or setup.prunes
        self.sizes: dict[int, list[Sizes]] = {}  # by shard and column

    def losses(self) -> tuple[float, float | None]:
        train, held_out, _ = self.workers.retrying(self.workers.ask, "evaluate")
        self.sizes = {number: sizes for number, (_, sizes) in train.items()}
        loss = mean_over(self.summaries.train, [loss for loss, _ in train.values()])
        if not held_out:
            return loss, None
        return loss, mean_over(self.summaries.held_out, [loss for loss, _ in held_out.values()])

    def add(self, seeds: np.ndarray) -> list[Tree]:
        workers, trees = self.workers, []
        if workers.setup.subsample < 1:
            self.sizes = workers.retrying(workers.ask, "draw", int(seeds[0])).train
        for column, seed in enumerate(seeds):
            trees.append(workers.retrying(self._grow, seed, column))
            workers.tell("step", column, trees[-1])
        return trees

    def _grow(self, seed: np.uint64, column: int) -> Tree:
        learner, rate = self.learner, self.workers.setup.learning_rate
        sizes = {number: columns[column] for number, columns in self.sizes.items()}
        tree = learner.grow_remotely(seed, column, sizes)
        if self.must_weigh:
            weights: Any = sum(self.workers.ask("weigh", tree).train.values())
            sum_from_leaves(tree.parents, weights[:, None])
        else:
            weights = tree.counts.astype(np.float64)
        no_rows = np.empty((self.n_trees, 0))
        grown = GrownTree(
            tree, column, no_rows, no_rows, no_rows, rate, learner.directions, learner.pools[0]
        )
        return reweighted(tree, weights, self.objective.leaf_values(grown))


def mean_over(summaries: dict[int, Summary], values: list[Any]) -> Any:
    """The mean over all rows, from that of each shard."""
    return np.average(values, axis=0, weights=[part.weight for part in summaries.values()])[()]
