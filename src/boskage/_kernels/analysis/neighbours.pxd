# The rows that share leaves with another row. `proximity.sort_into_leaves` makes the arrays.

from ..common.types cimport i64, intp, prefetch, u32, u64

cdef enum:
    ROWS_PER_TASK = 16
    LARGE_LEAF = 4096  # so many rows in one leaf take long enough to look for Ctrl-C

ctypedef struct LeafRows:
    # Node i, counted through all trees, holds rows[starts[i]:starts[i + 1]].
    const i64* starts
    const u32* rows


cdef inline void fetch_leaves(LeafRows leaf_rows, const i64* leaves, intp n) noexcept nogil:
    """Each leaf costs two cache misses, which overlap if they are asked for together."""
    cdef intp t
    for t in range(n):
        prefetch(leaf_rows.rows + leaf_rows.starts[max(leaves[t], 0)])


cdef inline intp add_neighbours(
    const u32* rows, intp n_rows, double amount, double* counts, u64* neighbours, intp n_neighbours
) noexcept nogil:
    """Add a positive amount to each row's count, list the rows that had none, and count them."""
    cdef intp i
    for i in range(n_rows):
        neighbours[n_neighbours] = rows[i]
        n_neighbours += counts[rows[i]] == 0
        counts[rows[i]] += amount
    return n_neighbours
