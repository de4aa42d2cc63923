"""Reduce a node to the rows of a feature's promising bins, and one row for each run of others."""

from libc.string cimport memcpy

from ..common.filter cimport pick
from ..common.threads cimport ThreadPool
from ..common.types cimport SLACK, intp, prefetch, u8, u16, u32
from ..criteria.criterion cimport Item
from ..data.columns cimport Column, gather_ranks
from ..splitter.worker cimport Worker, count_thread_parts
from .binning cimport BinnedColumn, Binning, mark_codes, spans_ranks
from .cells cimport Cell, minus, rows_in
from .histograms cimport Histogram, HistogramBuilder, bin_at

cdef enum:
    BLOCK = 512  # rows between prefetches

ctypedef struct Refinement:
    # The other threads' workers follow the first in memory. Each lists rows in its own scratch.
    Worker* first_worker
    intp feature
    intp n
    intp n_pieces


cdef intp refine_bins(
    Worker* worker, const Histogram* histogram, intp feature, u32 min_key, bint list_each_row,
    bint parallel,
) noexcept nogil:
    """Fill in the keys and the uncentred items of those rows, and count them.

    A bin is promising if its bound is `min_key` or more. Without `list_each_row` its rows are
    merged too.
    """
    cdef intp n_pieces = count_thread_parts(worker, parallel)
    cdef Refinement refinement = Refinement(worker, feature, 0, n_pieces)
    cdef intp i, n
    if not list_bins(&refinement, histogram, min_key, list_each_row):
        return refinement.n
    (<ThreadPool>worker.problem.threads).run_ranges(list_rows, &refinement, n_pieces, parallel)
    for i in range(n_pieces):
        n = worker[i].scratch.n_found
        if i:
            memcpy(worker.searcher.keys + refinement.n, worker[i].searcher.keys, n * sizeof(u32))
            memcpy(worker.scratch.items + refinement.n, worker[i].scratch.items, n * sizeof(Item))
        refinement.n += n
    return refinement.n


cdef inline bint list_bins(
    Refinement* refinement, const Histogram* histogram, u32 min_key, bint list_each_row
) noexcept nogil:
    """List the merged rows, and mark the codes whose own rows are needed. True if there are any."""
    cdef const HistogramBuilder* builder = refinement.first_worker.problem.builder
    cdef const BinnedColumn* binned = &builder.bins.columns[refinement.feature]
    cdef const Cell* sums = histogram.sums + binned.first
    cdef const Binning* binning = &binned.binnings[histogram.resolution]
    cdef u32* promising = refinement.first_worker.scratch.rows
    cdef u8* marks = refinement.first_worker.scratch.marks
    cdef intp n = pick(
        histogram.bounds + binned.first, binning.count, min_key, 0xFFFFFFFFU, promising
    )
    cdef bint any_marked = False
    cdef intp i, b, done = 0
    mark_codes(binning, 0, binning.count if list_each_row else 0, False, marks)
    for i in range(n):
        b = promising[i]
        if bin_at(sums, b).count:
            # A run's key lies next to the promising bins, which keeps the keys close together. No
            # winning cut has that key, as the bins on both sides of one are promising.
            add_merged(refinement, minus(sums[b], sums[done]), binning.starts[b] - 1)
            done = b + 1
            if list_each_row and spans_ranks(binning, b):
                mark_codes(binning, b, b + 1, True, marks)
                any_marked = True
            else:
                add_merged(refinement, bin_at(sums, b), binning.starts[b])
    add_merged(refinement, minus(sums[binning.count], sums[done]), binning.starts[done])
    return any_marked


cdef inline void add_merged(Refinement* refinement, Cell cell, u32 key) noexcept nogil:
    """Add a cell as one row, and then rows of no weight, so that `min_rows` still counts right."""
    cdef Worker* worker = refinement.first_worker
    cdef intp i
    for i in range(min(<intp>rows_in(cell), worker.view.min_rows)):
        worker.searcher.keys[refinement.n] = key
        worker.scratch.items[refinement.n] = Item(0, 0) if i else Item(cell.weight, cell.sum)
        refinement.n += 1


cdef void list_rows(void* context, intp piece, intp end, int thread) noexcept nogil:
    cdef Refinement refinement = (<Refinement*>context)[0]
    cdef Worker* worker = refinement.first_worker + piece
    cdef const HistogramBuilder* builder = worker.problem.builder
    cdef intp i, n = refinement.first_worker.view.n, first = 0 if piece else refinement.n
    cdef intp count = find_rows(
        refinement, n * piece // refinement.n_pieces, n * end // refinement.n_pieces,
        worker.scratch.rows,
    )
    gather_ranks(
        &builder.table.columns[refinement.feature], worker.scratch.rows, count,
        worker.searcher.keys + first,
    )
    for i in range(count):
        worker.scratch.items[first + i] = (<Item*>&builder.terms[worker.scratch.rows[i]])[0]
    worker.scratch.n_found = count


cdef inline intp find_rows(Refinement refinement, intp start, intp end, u32* found) noexcept nogil:
    """List the rows whose codes are marked, and prefetch their ranks and terms meanwhile."""
    cdef const HistogramBuilder* builder = refinement.first_worker.problem.builder
    cdef Column column = builder.table.columns[refinement.feature]
    cdef const u16* codes = builder.bins.columns[refinement.feature].codes
    cdef const u8* marks = refinement.first_worker.scratch.marks
    cdef const u32* rows = refinement.first_worker.view.rows
    cdef intp i, row, before, count = 0
    while start < end:
        before = count
        for i in range(start, min(start + BLOCK, end)):
            prefetch(codes + rows[i + SLACK])
            found[count] = row = rows[i]
            count += marks[codes[row]]
        for i in range(before, count):
            prefetch(column.ranks + found[i] * column.rank_stride)
            prefetch(builder.terms + found[i])
        start += BLOCK
    return count
