"""A summed node as few rows: those in one feature's promising bins, and runs of others merged."""

from libc.string cimport memcpy

from .base cimport SLACK, intp, prefetch, u8, u16, u32
from .bins cimport Binned, Grain, is_wide, mark_codes
from .cells cimport Cell, minus, rows_in
from .columns cimport Column, gather_ranks
from .histogram cimport Histogram, Summer, bin_at
from .pick cimport pick
from .response cimport Item
from .threads cimport Team
from .worker cimport Worker, count_shares

cdef enum:
    BLOCK = 512

ctypedef struct Shortlist:
    # A team's workers follow their leader in memory. Each lists rows in its own scratch.
    Worker* leader
    intp feature
    intp n
    intp n_pieces


cdef intp make_shortlist(
    Worker* worker, const Histogram* histogram, intp feature, u32 least, bint open_bins,
    bint with_team,
) noexcept nogil:
    """Fill in the searcher's keys and the screen's items, uncentred, and count them.

    A bin is promising if its bound is `least` or more. Without `open_bins` it is one row.
    """
    cdef intp n_pieces = count_shares(worker, with_team)
    cdef Shortlist shortlist = Shortlist(worker, feature, 0, n_pieces)
    cdef intp i, n
    if not list_bins(&shortlist, histogram, least, open_bins):
        return shortlist.n
    (<Team>worker.problem.team).share(list_rows, &shortlist, n_pieces, with_team)
    for i in range(n_pieces):
        n = worker[i].screen.n_found
        if i:
            memcpy(worker.searcher.keys + shortlist.n, worker[i].searcher.keys, n * sizeof(u32))
            memcpy(worker.screen.items + shortlist.n, worker[i].screen.items, n * sizeof(Item))
        shortlist.n += n
    return shortlist.n


cdef inline bint list_bins(
    Shortlist* shortlist, const Histogram* histogram, u32 least, bint open_bins
) noexcept nogil:
    """List the merged rows, and mark the codes whose own rows are needed. True if there are any."""
    cdef const Binned* binned = &shortlist.leader.problem.summer.bins.columns[shortlist.feature]
    cdef const Cell* sums = histogram.sums + binned.first
    cdef const Grain* grain = &binned.grains[histogram.grain]
    cdef u32* promising = shortlist.leader.screen.rows
    cdef u8* opened = shortlist.leader.screen.marks
    cdef intp n = pick(histogram.bounds + binned.first, grain.count, least, 0xFFFFFFFFU, promising)
    cdef bint any_opened = False
    cdef intp i, b, done = 0
    mark_codes(grain, 0, grain.count if open_bins else 0, False, opened)
    for i in range(n):
        b = promising[i]
        if bin_at(sums, b).tally:
            # A run's key lies next to the promising bins, which keeps the keys close together. No
            # winning cut has that key, as the bins on both sides of one are promising.
            add_merged(shortlist, minus(sums[b], sums[done]), grain.starts[b] - 1)
            done = b + 1
            if open_bins and is_wide(grain, b):
                mark_codes(grain, b, b + 1, True, opened)
                any_opened = True
            else:
                add_merged(shortlist, bin_at(sums, b), grain.starts[b])
    add_merged(shortlist, minus(sums[grain.count], sums[done]), grain.starts[done])
    return any_opened


cdef inline void add_merged(Shortlist* shortlist, Cell cell, u32 key) noexcept nogil:
    """Rows of no weight follow it, as many as a limit on the size of leaves can tell."""
    cdef Worker* worker = shortlist.leader
    cdef intp i
    for i in range(min(<intp>rows_in(cell), worker.view.min_rows)):
        worker.searcher.keys[shortlist.n] = key
        worker.screen.items[shortlist.n] = Item(0, 0) if i else Item(cell.weight, cell.sum)
        shortlist.n += 1


cdef void list_rows(void* context, intp piece, intp end, int helper) noexcept nogil:
    cdef Shortlist shortlist = (<Shortlist*>context)[0]
    cdef Worker* worker = shortlist.leader + piece
    cdef const Summer* summer = worker.problem.summer
    cdef intp i, n = shortlist.leader.view.n, first = 0 if piece else shortlist.n
    cdef intp count = find_rows(
        shortlist, n * piece // shortlist.n_pieces, n * end // shortlist.n_pieces,
        worker.screen.rows,
    )
    gather_ranks(
        &summer.table.columns[shortlist.feature], worker.screen.rows, count,
        worker.searcher.keys + first,
    )
    for i in range(count):
        worker.screen.items[first + i] = (<Item*>&summer.terms[worker.screen.rows[i]])[0]
    worker.screen.n_found = count


cdef inline intp find_rows(Shortlist shortlist, intp start, intp end, u32* found) noexcept nogil:
    """The ranks and terms of those found are on their way to the cache while the search goes on."""
    cdef const Summer* summer = shortlist.leader.problem.summer
    cdef Column column = summer.table.columns[shortlist.feature]
    cdef const u16* codes = summer.bins.columns[shortlist.feature].codes
    cdef const u8* opened = shortlist.leader.screen.marks
    cdef const u32* rows = shortlist.leader.view.rows
    cdef intp i, row, before, count = 0
    while start < end:
        before = count
        for i in range(start, min(start + BLOCK, end)):
            prefetch(codes + rows[i + SLACK])
            found[count] = row = rows[i]
            count += opened[codes[row]]
        for i in range(before, count):
            prefetch(column.ranks + found[i] * column.rank_stride)
            prefetch(summer.terms + found[i])
        start += BLOCK
    return count
