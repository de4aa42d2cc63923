"""Deal the rows of a Dask collection into shares, and grow some of the trees on each."""

import itertools
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import delayed
from distributed import Client

from .._model import Tree
from .._table import Schema, Table, Target
from .._table.table import MAX_ROWS
from .._training.data import Data
from .._training.forest import ForestParameters, Grow, Progress
from .._training.row_sampler import RowSampler
from ._growing import RankedData, grow_as_tasks, sent_once
from ._memory import choose_n_shares
from ._partitions import Partition, naming_partition, partition_weights
from ._survey import Survey, stack

Piece = tuple[Any, np.ndarray, np.ndarray]  # the table, targets and weights of some rows


@dataclass
class GrowOnShares:
    """The backend for a Dask collection."""

    client: Client
    partitions: list[Partition]
    survey: Survey
    wanted: int | None
    n_shares: int = 0  # once trees have been grown

    def __call__(
        self,
        forest: ForestParameters,
        shown: Data,
        groups: None,
        n_threads: int,
        progress: Progress,
    ) -> tuple[RowSampler, Grow]:
        """`shown` gives only the schema and the classes."""
        # No table of the user's holds a share's rows in their order, so no draws are recorded.
        n_rows = min(sum(self.survey.sizes), MAX_ROWS)
        sampler = RowSampler(n_rows, None, np.array([0, n_rows]), np.array([0]), True, None)
        return sampler, partial(self._grow, forest, shown, progress)

    def _grow(
        self,
        forest: ForestParameters,
        shown: Data,
        progress: Progress,
        seeds: np.ndarray,
        features: np.ndarray | None,
    ) -> list[Tree]:
        if not len(seeds):
            return []
        sizes = self.survey.sizes
        most = min(len(seeds), sum(sizes))
        n_shares = int(
            min(self.wanted or choose_n_shares(self.client, self.survey, shown, most), most)
        )
        distributor = sent_once(RowDistributor(forest, shown, sizes, n_shares, int(seeds[0])))
        deals = [
            delayed(RowDistributor.deal)(distributor, number, *partition[:3])
            for number, partition in enumerate(self.partitions)
            if sizes[number]
        ]
        ranked_sets = [
            delayed(RowDistributor.collect)(distributor, *(deal[share] for deal in deals))
            for share in range(n_shares)
        ]
        self.n_shares = n_shares
        return grow_as_tasks(self.client, ranked_sets, progress, seeds, features)


class RowDistributor:
    """Where a row goes depends on the seed and its place alone, so any task can be run again."""

    def __init__(
        self, forest: ForestParameters, shown: Data, sizes: list[int], n_shares: int, seed: int
    ) -> None:
        self.forest, self.n_shares, self.seed = forest, n_shares, seed
        self.schema: Schema = shown.schema
        self.classes = shown.target.classes
        self.starts = [0, *itertools.accumulate(sizes)]

    def deal(self, number: int, X: Any, y: Any, sample_weight: Any) -> list[Piece]:
        """Encode a partition, and cut it into a piece for each share."""
        with naming_partition(number):
            table = self.schema.read(X, "the model")
            weights = partition_weights(sample_weight, table.n_rows)
            if self.classes is None:
                targets = Target.of_numbers(y, table.n_rows, True).values
            else:
                targets = Target.of_labels(y, table.n_rows, True, self.classes).values
        block = table.blocks[0] if len(table.blocks) == 1 else table.rows()
        weighted = np.flatnonzero(weights)
        hands = (weighted[hand] for hand in self._hands(number, targets[weighted, 0]))
        return [(block[rows], targets[rows], weights[rows]) for rows in hands]

    def _hands(self, number: int, targets: np.ndarray) -> list[np.ndarray]:
        """Deal in order of the target, so that even a rare class is spread evenly.

        Each whole round of the shares is in an order of its own. The rest go in turn, from where
        the last partition stopped, so that the shares' sizes differ by one row at most.
        """
        n, rng = len(targets), np.random.default_rng([self.seed, number])
        turns = (self.starts[number] + np.arange(n)) % self.n_shares
        rounds = turns[: n - n % self.n_shares].reshape(-1, self.n_shares)
        rng.permuted(rounds, axis=1, out=rounds)
        share_of = np.empty(n, np.intp)
        share_of[np.lexsort((rng.random(n), targets))] = turns
        ends = np.bincount(share_of, minlength=self.n_shares).cumsum()
        return np.split(np.argsort(share_of, kind="stable"), ends[:-1])

    def collect(self, *pieces: Piece) -> RankedData:
        block, targets, weights = (stack(list(parts)) for parts in zip(*pieces, strict=True))
        data = Data(self.schema, Table([block]), Target(targets, self.classes), weights)
        return RankedData.prepare(self.forest, data)
