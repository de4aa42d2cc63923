"""Send rows down trees.

Many rows go through one tree while it is in cache; a few rows go through many trees at once. The
traversal is `interleaved`, but `vectorised` for small trees, and sparse for very wide tables.
"""

from libc.string cimport memset

import numpy as np

from ..common.memory cimport Arena, address_of
from ..common.paths cimport INTERLEAVED_TRAVERSAL, SPARSE_TRAVERSAL, VECTORISED_TRAVERSAL, note_path
from ..common.threads cimport ThreadPool
from ..common.types cimport INTERRUPTED, OK, Status, i64, intp, u32, u64, vectorised
from ..tree.nodes cimport Node, Share, TreeView
from .batch cimport Batch, record_leaves, is_stopped, row_number
from .interleaved cimport MAX_DESCENTS, Descents, descend
from .sparse_rows cimport SET_ROWS, descend_together, mark_stored, read_csr, scatter_row
from .vectorised cimport MIN_ROWS, Sweep, plan_sweep


cdef class Predictor:
    """Borrows the arrays of some trees. Immutable, so any number of threads may share one."""

    def __init__(self, trees, weights, columns):
        cdef Arena arena = Arena()
        cdef intp t
        self.owners = arena, trees
        self.n_trees = len(trees)
        self.trees = <TreeView*>arena.take(self.n_trees, sizeof(TreeView))
        for t, tree in enumerate(trees):
            self.trees[t] = TreeView(
                <const Node*>address_of(tree.nodes), len(tree.nodes),
                <const u32*>address_of(tree.levels),
                <const double*>address_of(tree.values), tree.values.shape[1],
                <const Share*>address_of(tree.shares), weights[t], columns[t],
            )
            self.n_nodes += len(tree.nodes)
            self.has_levels |= len(tree.levels) > 0

    def predict(self, X, offset, double divisor, ThreadPool threads):
        """(offset + the weighted sum of the trees) / divisor, for each row."""
        cdef Batch batch = start_batch(self, 0, None)
        cdef intp i, k, n_rows = X.shape[0]
        offset = np.ascontiguousarray(offset, np.float64)
        cdef const double* start = <const double*>address_of(offset)
        batch.width = len(offset)
        sums = np.empty((n_rows, batch.width))
        batch.sums = <double*>address_of(sums)
        for i in range(n_rows):
            for k in range(batch.width):
                batch.sums[i * batch.width + k] = start[k]
        run(self, &batch, X, n_rows, threads)
        for i in range(n_rows * batch.width if divisor != 1 else 0):
            batch.sums[i] /= divisor
        return sums

    def add(self, X, double[:, ::1] sums, ThreadPool threads, intp first=0, last=None, picks=None):
        """Add the weighted values of trees `first:last` to `sums`, for all rows or those picked."""
        cdef Batch batch = start_batch(self, first, last)
        cdef const i64[::1] picked = picks
        batch.sums, batch.width = &sums[0, 0], sums.shape[1]
        if picks is not None:
            batch.picks = &picked[0]
        run(self, &batch, X, sums.shape[0] if picks is None else len(picks), threads)

    def apply(self, X, i64[:, ::1] leaves, ThreadPool threads):
        """Fill `leaves` with the leaf that each row reaches in each tree."""
        cdef Batch batch = start_batch(self, 0, None)
        batch.leaves = &leaves[0, 0]
        run(self, &batch, X, leaves.shape[0], threads)


cdef Batch start_batch(Predictor predictor, intp first, last) except *:
    cdef Batch batch
    memset(&batch, 0, sizeof(Batch))
    batch.trees = predictor.trees + first
    batch.n_trees = (predictor.n_trees if last is None else last) - first
    batch.has_levels = predictor.has_levels
    return batch


cdef int run(Predictor predictor, Batch* batch, X, intp n_rows, ThreadPool threads) except -1:
    """X is a C-ordered float array or a CSR matrix. Without `threads`, this thread does it all."""
    cdef Status status = OK
    if batch.n_trees == 0:
        return 0
    cdef intp n_tasks, n_threads = 1 if threads is None else threads.size
    batch.n_rows, batch.n_columns = n_rows, X.shape[1]
    batch.threads = NULL if threads is None else <void*>threads
    cdef bint is_dense = isinstance(X, np.ndarray)
    cdef Sweep sweep = None
    if is_dense or batch.n_columns < n_rows * batch.n_trees:  # or transposing would cost too much
        sweep = find_sweep(predictor, batch)
    if is_dense:
        batch.rows, batch.is_float32 = <const char*>address_of(X), X.itemsize == 4
    elif sweep is not None:
        _arrays = read_csr(X.tocsc(), &batch.sparse)
    else:
        batch.n_buffered = min(<intp>MAX_DESCENTS, n_rows, (1 << 15) // batch.n_columns)
        batch.n_buffered = batch.n_buffered if batch.n_buffered >= 4 else 1
        buffer = np.zeros((n_threads, batch.n_buffered, batch.n_columns))
        batch.buffer = <double*>address_of(buffer)
        _arrays = read_csr(X, &batch.sparse)

    if sweep is not None:
        tiles = np.empty((n_threads, sweep.tile_bytes), np.uint8)
        batch.sweep, batch.tiles = <void*>sweep, <char*>address_of(tiles)

    # A block of rows and one tree should share the cache, unless reloading the tree costs more.
    batch.block = max(
        <intp>MAX_DESCENTS, (1 << 18) // (batch.n_columns * (4 if batch.is_float32 else 8)),
        min(predictor.n_nodes // predictor.n_trees // 2, 1 << 15),
    )
    n_tasks = ((n_rows - 1) // (batch.block * n_threads) + 1) * n_threads
    batch.block = (n_rows - 1) // n_tasks + 1
    with nogil:
        if threads is None:
            batch.block = n_rows
            predict_block(batch, 0, 0)
        else:
            status = threads.run(predict_block, batch, n_tasks)
    return 0 if threads is None else threads.check(status)


cdef Sweep find_sweep(Predictor predictor, const Batch* batch):
    """None if descending the trees is faster. The plan for all trees is made once."""
    if batch.picks != NULL or batch.n_rows < MIN_ROWS:
        return None
    if batch.n_trees < predictor.n_trees:
        return plan_sweep(batch.trees, batch.n_trees)
    if not predictor.is_planned:
        predictor.sweep = plan_sweep(batch.trees, batch.n_trees)
        predictor.is_planned = True
    return predictor.sweep


cdef Status predict_block(void* context, intp task, int thread) noexcept nogil:
    cdef Batch* batch = <Batch*>context
    cdef intp start = task * batch.block, end = min(start + batch.block, batch.n_rows), stop
    cdef double* buffer = batch.buffer + thread * batch.n_buffered * batch.n_columns
    if batch.tiles != NULL:
        note_path(VECTORISED_TRAVERSAL)
        (<Sweep>batch.sweep).run(batch, start, end, thread)
        return OK
    if batch.buffer == NULL:
        return predict_rows(batch, start, end, NULL, thread)
    if batch.n_buffered == 1:
        note_path(SPARSE_TRAVERSAL)
        return predict_row_sets(batch, start, end, <u64*>buffer, thread)
    while start < end:
        stop = min(start + batch.n_buffered, end)
        scatter_rows(batch, start, stop, buffer, False)
        if predict_rows(batch, start, stop, buffer, thread) != OK:
            return INTERRUPTED
        scatter_rows(batch, start, stop, buffer, True)
        start = stop
    return OK


cdef void scatter_rows(
    const Batch* batch, intp start, intp end, double* dense, bint clear
) noexcept nogil:
    cdef intp i
    for i in range(start, end):
        scatter_row(batch.sparse, row_number(batch, i), dense, clear)
        dense += batch.n_columns


cdef Status predict_row_sets(
    const Batch* batch, intp start, intp end, u64* stored, int thread
) noexcept nogil:
    cdef intp rows[SET_ROWS]
    cdef u32 leaves[SET_ROWS]
    cdef intp i, t, n
    while start < end:
        n = min(<intp>SET_ROWS, end - start)
        for i in range(n):
            rows[i] = row_number(batch, start + i)
        mark_stored(batch.sparse, rows, n, stored, False)
        for t in range(batch.n_trees):
            descend_together(&batch.trees[t], batch.sparse, rows, n, stored, leaves)
            record_leaves(batch[0], t, start, n, leaves)
        mark_stored(batch.sparse, rows, n, stored, True)
        if is_stopped(batch, thread):
            return INTERRUPTED
        start += n
    return OK


cdef Status predict_rows(
    const Batch* batch, intp start, intp end, double* buffer, int thread
) noexcept nogil:
    """Work through tiles of rows and trees. Each row meets the trees in order, on any thread."""
    cdef intp n_trees, first_row, first_tree = 0
    cdef const TreeView* tree
    note_path(INTERLEAVED_TRAVERSAL)
    while first_tree < batch.n_trees and start < end:
        tree = batch.trees + first_tree
        n_trees = min(max(MAX_DESCENTS // (end - start), 1), batch.n_trees - first_tree)
        if n_trees == 1 and 16 * (end - start) > tree.n_nodes:
            stream(tree.nodes, tree.n_nodes * sizeof(Node))
        first_row = start
        while first_row < end:
            predict_tile(
                batch, first_tree, n_trees, first_row, min(<intp>MAX_DESCENTS, end - first_row),
                buffer
            )
            first_row += MAX_DESCENTS
        first_tree += n_trees
        if is_stopped(batch, thread):
            return INTERRUPTED
    return OK


cdef vectorised predict_tile(
    const Batch* batch, intp first_tree, intp n_trees, intp first_row, intp n_rows, double* buffer
) noexcept nogil:
    """`buffer`, unless it is NULL, holds just these rows."""
    cdef Descents descents
    cdef u32 leaves[MAX_DESCENTS]
    cdef const TreeView* trees = batch.trees + first_tree
    cdef intp i, t, pitch = batch.n_columns * (4 if batch.is_float32 else 8)
    for i in range(n_rows):
        if buffer != NULL:
            descents.rows[i] = <const char*>buffer + i * pitch
        else:
            descents.rows[i] = batch.rows + row_number(batch, first_row + i) * pitch
    for t in range(n_trees):
        for i in range(n_rows):
            descents.nodes[t * n_rows + i] = <intp>trees[t].nodes
            descents.rows[t * n_rows + i] = descents.rows[i]
            descents.levels[t * n_rows + i] = trees[t].levels
    descents.n, descents.uncached = n_trees * n_rows, trees.n_nodes > 1 << 19
    if batch.is_float32:
        descend(<float>0, &descents, batch.has_levels)
    else:
        descend(<double>0, &descents, batch.has_levels)
    for t in range(n_trees):
        for i in range(n_rows):
            leaves[i] = descents.reached[t * n_rows + i] - trees[t].nodes
        record_leaves(batch[0], first_tree + t, first_row, n_rows, leaves)


cdef inline void stream(const void* address, intp size) noexcept nogil:
    """Reading an array in order is uncached cheaper than missing on each of its lines."""
    cdef const volatile char* lines = <const volatile char*>address
    cdef intp line
    cdef char _
    for line in range(size // 64):
        _ = lines[64 * line]
