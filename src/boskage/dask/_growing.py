"""Grow ranges of trees as Dask tasks, each on a ranked training set."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed, delayed
from dask.sizeof import sizeof
from distributed import Client, as_completed

from .._model import Tree
from .._table.table import RankedTable
from .._training.data import Data
from .._training.forest import ForestParameters, Grow, Progress
from .._training.row_sampler import RowSampler

# Enough tasks that workers finish together, that one which joins late finds work, and that little
# is lost with one that dies.
_TASKS_PER_THREAD = 4
_FEWEST_TASKS = 32


@dataclass(frozen=True)
class RankedData:
    """A ranked training set, and how trees are grown on it."""

    forest: ForestParameters
    data: Data
    sampler: RowSampler

    @classmethod
    def prepare(
        cls, forest: ForestParameters, data: Data, groups: Any = None, n_threads: int = 1
    ) -> RankedData:
        data = replace(data, table=RankedTable(data.table.blocks, data.schema.n_levels))
        weights = forest.learner(data, n_threads).weights  # which ranks the table
        return cls(forest, data, forest.rows.sampler(data, weights, groups))

    def grow(self, seeds: np.ndarray, features: np.ndarray | None) -> list[Tree]:
        """With one thread, as Dask runs a task on each of a worker's cores."""
        return self.forest.learner(self.data, 1).grow_forest(seeds, self.sampler, features)


# Dask places tasks, and spills their results to disk, by these sizes.
@sizeof.register(Data)
def _size_of_data(data: Data) -> int:
    return sum(map(sizeof, [*data.table.blocks, data.target.values, data.weights]))


@sizeof.register(RankedData)
def _size_of_ranked(ranked: RankedData) -> int:
    return sizeof(ranked.data) + sizeof(ranked.data.table.ranks()[0])


@sizeof.register(Tree)
def _size_of_tree(tree: Tree) -> int:
    return sum(map(sizeof, vars(tree).values()))


def sent_once(value: Any) -> Delayed:
    """A node of the graph, which Dask neither hashes nor looks into.

    Unlike scattered data, the scheduler can hand it out again if every worker that has it dies.
    """
    return delayed(value, name=f"{type(value).__name__}-{uuid.uuid4().hex}", traverse=False)


def grow_on_copies(
    client: Client,
    forest: ForestParameters,
    data: Data,
    groups: Any,
    n_threads: int,
    progress: Progress,
) -> tuple[RowSampler, Grow]:
    """The backend for a table in memory, all of which each worker gets."""
    ranked = RankedData.prepare(forest, data, groups, n_threads)
    return ranked.sampler, partial(grow_as_tasks, client, [sent_once(ranked)], progress)


def grow_as_tasks(
    client: Client,
    ranked_sets: Sequence[Delayed],
    progress: Progress,
    seeds: np.ndarray,
    features: np.ndarray | None,
) -> list[Tree]:
    """Divide the seeds evenly among the training sets, and return the trees in seed order."""
    n_tasks = max(_TASKS_PER_THREAD * sum(client.nthreads().values()), _FEWEST_TASKS)
    tasks = [
        delayed(RankedData.grow)(ranked, seeds[some], None if features is None else features[some])
        for ranked, members in zip(
            ranked_sets, np.array_split(np.arange(len(seeds)), len(ranked_sets)), strict=True
        )
        for some in np.array_split(members, -(-n_tasks // len(ranked_sets)))
        if len(some)
    ]
    # Dask's advice against large graphs is to scatter, which would not outlive the workers.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        futures = client.compute(tasks)
    grown, n_done = {}, 0
    try:
        for future in as_completed(futures, loop=client.loop):
            grown[future.key] = trees = future.result()
            future.release()
            n_done += len(trees)
            if progress:
                progress(n_done)
    finally:
        client.cancel(futures)  # what is left after an error or Ctrl-C
    return [tree for future in futures for tree in grown[future.key]]
