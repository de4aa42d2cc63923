"""A summed node as few rows: those in one feature's promising bins, and runs of others merged."""

from libc.string cimport memcpy

from ..common.filter cimport pick
from ..common.threads cimport ThreadPool
from ..common.types cimport SLACK, intp, prefetch, u8, u16, u32
from ..criteria.criterion cimport Item
from ..data.columns cimport Column, gather_ranks
from ..splitter.worker cimport Worker, count_thread_parts
from .binning cimport Binned, Binning, is_wide, mark_codes
from .cells cimport Cell, minus, rows_in
from .histograms cimport Histogram, HistogramBuilder, bin_at

cdef enum:
    BLOCK = 512

ctypedef struct Refinement:
    # A threads's workers follow their leader in memory. Each lists rows in its own scratch.
    Worker* leader
    intp feature
    intp n
    intp n_pieces


cdef intp refine_bins(
    Worker* worker, const Histogram* histogram, intp feature, u32 least, bint open_bins,
    bint parallel,
) noexcept nogil:
    """Fill in the searcher's keys and the screen's items, uncentred, and count them.

    A bin is promising if its bound is `least` or more. Without `open_bins` it is one row.
    """
    cdef intp n_pieces = count_thread_parts(worker, parallel)
    cdef Refinement refinement = Refinement(worker, feature, 0, n_pieces)
    cdef intp i, n
    if not list_bins(&refinement, histogram, least, open_bins):
        return refinement.n
    (<ThreadPool>worker.problem.threads).run_ranges(list_rows, &refinement, n_pieces, parallel)
    for i in range(n_pieces):
        n = worker[i].screen.n_found
        if i:
            memcpy(worker.searcher.keys + refinement.n, worker[i].searcher.keys, n * sizeof(u32))
            memcpy(worker.screen.items + refinement.n, worker[i].screen.items, n * sizeof(Item))
        refinement.n += n
    return refinement.n


cdef inline bint list_bins(
    Refinement* refinement, const Histogram* histogram, u32 least, bint open_bins
) noexcept nogil:
    """List the merged rows, and mark the codes whose own rows are needed. True if there are any."""
    cdef const Binned* binned = &refinement.leader.problem.builder.bins.columns[refinement.feature]
    cdef const Cell* sums = histogram.sums + binned.first
    cdef const Binning* resolution = &binned.binnings[histogram.resolution]
    cdef u32* promising = refinement.leader.screen.rows
    cdef u8* opened = refinement.leader.screen.marks
    cdef intp n = pick(histogram.bounds + binned.first, resolution.count, least, 0xFFFFFFFFU, promising)
    cdef bint any_opened = False
    cdef intp i, b, done = 0
    mark_codes(resolution, 0, resolution.count if open_bins else 0, False, opened)
    for i in range(n):
        b = promising[i]
        if bin_at(sums, b).count:
            # A run's key lies next to the promising bins, which keeps the keys close together. No
            # winning cut has that key, as the bins on both sides of one are promising.
            add_merged(refinement, minus(sums[b], sums[done]), resolution.starts[b] - 1)
            done = b + 1
            if open_bins and is_wide(resolution, b):
                mark_codes(resolution, b, b + 1, True, opened)
                any_opened = True
            else:
                add_merged(refinement, bin_at(sums, b), resolution.starts[b])
    add_merged(refinement, minus(sums[resolution.count], sums[done]), resolution.starts[done])
    return any_opened


cdef inline void add_merged(Refinement* refinement, Cell cell, u32 key) noexcept nogil:
    """Rows of no weight follow it, as many as a limit on the size of leaves can tell."""
    cdef Worker* worker = refinement.leader
    cdef intp i
    for i in range(min(<intp>rows_in(cell), worker.view.min_rows)):
        worker.searcher.keys[refinement.n] = key
        worker.screen.items[refinement.n] = Item(0, 0) if i else Item(cell.weight, cell.sum)
        refinement.n += 1


cdef void list_rows(void* context, intp piece, intp end, int helper) noexcept nogil:
    cdef Refinement refinement = (<Refinement*>context)[0]
    cdef Worker* worker = refinement.leader + piece
    cdef const HistogramBuilder* builder = worker.problem.builder
    cdef intp i, n = refinement.leader.view.n, first = 0 if piece else refinement.n
    cdef intp count = find_rows(
        refinement, n * piece // refinement.n_pieces, n * end // refinement.n_pieces,
        worker.screen.rows,
    )
    gather_ranks(
        &builder.table.columns[refinement.feature], worker.screen.rows, count,
        worker.searcher.keys + first,
    )
    for i in range(count):
        worker.screen.items[first + i] = (<Item*>&builder.terms[worker.screen.rows[i]])[0]
    worker.screen.n_found = count


cdef inline intp find_rows(Refinement refinement, intp start, intp end, u32* found) noexcept nogil:
    """The ranks and terms of those found are on their way to the cache while the search goes on."""
    cdef const HistogramBuilder* builder = refinement.leader.problem.builder
    cdef Column column = builder.table.columns[refinement.feature]
    cdef const u16* codes = builder.bins.columns[refinement.feature].codes
    cdef const u8* opened = refinement.leader.screen.marks
    cdef const u32* rows = refinement.leader.view.rows
    cdef intp i, row, before, count = 0
    while start < end:
        before = count
        for i in range(start, min(start + BLOCK, end)):
            prefetch(codes + rows[i + SLACK])
            found[count] = row = rows[i]
            count += opened[codes[row]]
        for i in range(before, count):
            prefetch(column.ranks + found[i] * column.rank_stride)
            prefetch(builder.terms + found[i])
        start += BLOCK
    return count
