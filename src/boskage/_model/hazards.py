"""The survival curves of leaves. Nodes are numbered through all trees, one tree after another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .._kernels.analysis.survival import Curves, list_hazards
from .._kernels.common.threads import ThreadPool
from .._table import Table
from .._table.outcomes import Outcomes
from .._utils.threads import count_threads
from .ensemble import Ensemble
from .leaf_rows import leaves_in_chunks
from .tree import Tree


@dataclass(frozen=True, eq=False)
class LeafHazards:
    """A leaf has a step only at the times of its own events. Node i's are from `starts[i]` on."""

    starts: np.ndarray
    times: np.ndarray  # positions among the model's distinct times, ascending in each leaf
    hazards: np.ndarray  # the weight of the events, over that of the leaf's rows at risk

    @classmethod
    def of_trees(
        cls,
        trees: Sequence[Tree],
        weights: Iterable[np.ndarray],
        table: Table,
        outcomes: Outcomes,
        distinct_times: np.ndarray,
        n_jobs: int | None,
    ) -> LeafHazards:
        """`weights` are those of the rows in each tree."""
        order = outcomes.latest_first()
        table, outcomes = Table([table.take(order).rows()]), outcomes.take(order)
        times = np.searchsorted(distinct_times, outcomes.times).astype(np.uint32)
        events, parts = outcomes.events.view(np.uint8), []
        for tree, own in zip(trees, weights, strict=True):
            leaves = Ensemble.mean_of([tree]).apply(table, n_jobs)[:, 0]
            leaves, *steps = list_hazards(leaves, own[order], times, events, tree.node_count)
            by_leaf = np.argsort(-leaves, kind="stable")[::-1]
            starts = np.append(0, np.bincount(leaves, minlength=tree.node_count).cumsum())
            parts.append(cls(starts, *(column[by_leaf] for column in steps)))
        return cls.join(parts)

    @classmethod
    def join(cls, parts: Sequence[LeafHazards]) -> LeafHazards:
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        return cls(
            np.append(0, sizes.cumsum(dtype=np.int64)),
            np.concatenate([part.times for part in parts]),
            np.concatenate([part.hazards for part in parts]),
        )

    def by_tree(self, trees: Sequence[Tree]) -> Iterable[LeafHazards]:
        root = 0
        for tree in trees:
            starts = self.starts[root : root + tree.node_count + 1]
            steps = slice(starts[0], starts[-1])
            yield LeafHazards(starts - starts[0], self.times[steps], self.hazards[steps])
            root += tree.node_count

    def curves(
        self,
        ensemble: Ensemble,
        table: Table,
        distinct_times: np.ndarray,
        times: np.ndarray,
        survival: bool,
        n_jobs: int | None,
    ) -> np.ndarray:
        """The trees' mean survival or cumulative hazard, as [row, time], at ascending `times`."""
        columns = np.searchsorted(times, distinct_times).astype(np.int64)
        pool = ThreadPool(min(count_threads(n_jobs), table.n_rows))
        kernel = Curves(self.starts, self.times, self.hazards, columns, survival, pool)
        results, start = np.zeros((table.n_rows, len(times))), 0
        for leaves in leaves_in_chunks(ensemble, table, n_jobs):
            kernel.average(leaves, results[start : start + len(leaves)])
            start += len(leaves)
        return results
