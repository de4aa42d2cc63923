"""Which rows are in each leaf. Nodes are numbered through all trees, one tree after another."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from .._kernels.analysis.proximity import sort_into_leaves
from .._kernels.common.threads import ThreadPool
from .._table import Table
from .ensemble import Ensemble
from .tree import Tree

_CHUNK_CELLS = 1 << 22


def _roots(trees: Sequence[Tree]) -> np.ndarray:
    return np.cumsum([0, *(tree.node_count for tree in trees)], dtype=np.int64)


def leaves_in_chunks(ensemble: Ensemble, table: Table, n_jobs: int | None) -> Iterator[np.ndarray]:
    """The leaves that rows reach, as [row, tree], for one run of rows after another."""
    roots = _roots(ensemble.trees)[:-1]
    for rows in table.chunks(_CHUNK_CELLS, len(roots)):
        leaves = ensemble.apply(Table([rows]), n_jobs)
        leaves += roots
        yield leaves


def list_leaf_rows(
    trees: Sequence[Tree], table: Table, counts: Iterable[np.ndarray], pool: ThreadPool
) -> tuple[np.ndarray, np.ndarray]:
    """`starts` and `rows`, such that node i holds `rows[starts[i]:starts[i + 1]]`.

    `counts` says for each tree how often each row is listed.
    """
    table, counts = Table([table.rows()]), iter(counts)
    size = max(_CHUNK_CELLS // table.n_rows, pool.size)
    all_starts, all_rows, n_listed = [], [], 0
    for first in range(0, len(trees), size):
        batch = trees[first : first + size]
        leaves, roots = Ensemble.mean_of(batch).apply(table, pool.size), _roots(batch)
        leaves += roots[:-1]
        starts, rows = sort_into_leaves(leaves, np.stack(list(islice(counts, size))), roots, pool)
        all_starts.append(starts + n_listed)
        all_rows.append(rows)
        n_listed += len(rows)
    return np.concatenate([*all_starts, [n_listed]]), np.concatenate(all_rows)
