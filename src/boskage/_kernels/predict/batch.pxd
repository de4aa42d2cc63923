# One call's rows, trees and results, and how leaves become results.

from ..common.threads cimport ThreadPool
from ..common.types cimport i64, intp, own_doubles, u32
from ..tree.nodes cimport Share, TreeView
from .sparse_rows cimport SparseRows

ctypedef struct Batch:
    const TreeView* trees
    intp n_trees
    bint has_levels
    intp n_rows
    intp n_columns
    intp block  # rows to a task
    bint is_float32  # float32 rather than float64
    # Dense rows, of which `picks` may select some.
    const char* rows
    const i64* picks
    # Or sparse rows, which each thread makes dense, `n_buffered` at a time. If fewer than 4 would
    # fit it is 1, and the buffer holds the bit sets of sparse traversal.
    SparseRows sparse
    double* buffer
    intp n_buffered
    # If the trees are swept: how, and each thread's codes of some rows. Sparse rows are then
    # held transposed.
    void* sweep
    char* tiles
    # The results: sums[row, width] or leaves[row, tree].
    double* sums
    intp width
    i64* leaves
    void* threads  # or NULL


cdef inline intp row_number(const Batch* batch, intp i) noexcept nogil:
    return batch.picks[i] if batch.picks != NULL else i


cdef inline bint is_stopped(const Batch* batch, int thread) noexcept nogil:
    return batch.threads != NULL and (<ThreadPool>batch.threads).stopped(thread)


cdef inline void record_leaves(
    Batch batch, intp t, intp first_row, intp n_rows, const u32* leaves
) noexcept nogil:
    cdef TreeView tree = batch.trees[t]
    cdef const Share* share
    cdef double* sums = batch.sums + tree.column
    cdef intp i, k, at
    if batch.leaves != NULL:
        for i in range(n_rows):
            batch.leaves[(first_row + i) * batch.n_trees + t] = leaves[i]
    elif tree.n_values == batch.width == 1 and batch.picks == NULL:
        add_values(tree.values, leaves, tree.weight, n_rows, sums + first_row)
    elif tree.n_values == 1:
        for i in range(n_rows):
            at = row_number(&batch, first_row + i) * batch.width
            sums[at] += tree.weight * tree.values[leaves[i]]
    elif tree.n_values:
        for i in range(n_rows):
            at = row_number(&batch, first_row + i) * batch.width
            for k in range(tree.n_values):
                sums[at + k] += tree.weight * tree.values[leaves[i] * tree.n_values + k]
    else:
        for i in range(n_rows):
            at = row_number(&batch, first_row + i) * batch.width
            share = tree.shares + tree.nodes[leaves[i]].first_share
            sums[at + share.column] += tree.weight * share.value
            while not share.last:
                share += 1
                sums[at + share.column] += tree.weight * share.value


cdef inline void add_values(
    const double* values, const u32* leaves, double weight, intp n, own_doubles sums
) noexcept nogil:
    cdef intp i
    for i in range(n):
        sums[i] += weight * values[leaves[i]]
