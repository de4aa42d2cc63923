"""How often two rows meet in a leaf."""

import numpy as np
from scipy import sparse

from .._kernels.analysis.proximity import Matcher
from .._kernels.common.threads import ThreadPool
from .._model import Ensemble
from .._model.leaf_rows import leaves_in_chunks, list_leaf_rows
from .._table import Table
from .._utils.threads import count_threads
from .._utils.validation import NONE, at_least, check

_FEW = 128  # up to so many matches a row, reserving room for all costs less than counting them


def proximity(
    ensemble: Ensemble, table: Table, others: Table | None, top_k: int | None, n_jobs: int | None
) -> sparse.csr_array:
    """The `top_k` largest shares of trees in which each row meets one of the others."""
    check(at_least(1), NONE, top_k=top_k)
    others = table if others is None else others
    n_trees, n_others = len(ensemble.trees), others.n_rows
    top_k = min(int(top_k or n_others), n_others)
    pool = ThreadPool(count_threads(n_jobs))
    once = [np.ones(n_others, np.uint32)] * n_trees
    leaf_rows = list_leaf_rows(ensemble.trees, others, once, pool)
    matcher = Matcher(*leaf_rows, n_others, n_trees, top_k, pool)

    parts = []
    for leaves in leaves_in_chunks(ensemble, table, n_jobs):
        sizes = np.full(len(leaves), top_k) if top_k <= _FEW else matcher.count(leaves)
        starts = np.append(0, sizes.cumsum())
        meetings, columns = matcher.match(leaves, starts)
        meetings /= n_trees
        parts.append(sparse.csr_array((meetings, columns, starts), (len(leaves), n_others)))
        parts[-1].eliminate_zeros()
    return sparse.vstack(parts, "csr")
