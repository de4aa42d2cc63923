# The rows that share leaves with another row. `_model/leaf_rows.py` makes the arrays.

from ..common.types cimport i64, intp, prefetch, u32, u64

cdef enum:
    ROWS_PER_TASK = 16
    CROWD = 4096  # so many rows in one leaf take long enough to look for Ctrl-C

ctypedef struct LeafRows:
    # Node i, counted through all trees, holds rows[starts[i]:starts[i + 1]].
    const i64* starts
    const u32* rows


cdef inline void fetch_leaves(LeafRows leaf_rows, const i64* leaves, intp n) noexcept nogil:
    """Each leaf costs two cache misses, which overlap if they are asked for together."""
    cdef intp t
    for t in range(n):
        prefetch(leaf_rows.rows + leaf_rows.starts[max(leaves[t], 0)])


cdef inline intp meet(
    const u32* rows, intp n_rows, double amount, double* tallies, u64* met, intp n_met
) noexcept nogil:
    """Add a positive amount to each row's count, list the rows that had none, and count them."""
    cdef intp i
    for i in range(n_rows):
        met[n_met] = rows[i]
        n_met += tallies[rows[i]] == 0
        tallies[rows[i]] += amount
    return n_met
