"""Divide a node's histogram among threads: by rows if they are many, or else by features."""

from ..common.threads cimport ThreadPool
from ..common.types cimport intp
from .fill cimport accumulate, add_cells, cumulate
from .cut_search cimport Cut, beats, search_segment
from .table cimport Segment

cdef enum:
    BATCH_CELLS = 1 << 14
    # In additions to a cell.
    SEARCH_COST = 3  # of a cell
    PARALLEL_WORK = 1 << 13  # less does not repay waking the threads
    MERGE_COST = 16  # of a cell of another thread's histogram


cdef void fill_and_search(Filling* filling, ThreadPool threads, bint parallel) noexcept nogil:
    """Leaves the best cuts in the first workspace."""
    cdef double additions = filling.n * filling.cells_per_row
    cdef Workspace* workspaces = filling.workspaces
    cdef const Cut* cut
    cdef intp thread, side
    parallel = parallel and additions + SEARCH_COST * filling.n_cells > PARALLEL_WORK
    cdef intp n_threads = threads.size if parallel else 1
    filling.n_parts = 1
    if workspaces.partial != NULL and additions > MERGE_COST * filling.n_cells * n_threads:
        filling.n_parts = n_threads
    for thread in range(n_threads):
        workspaces[thread].best[0].feature = workspaces[thread].best[1].feature = NULL
    if filling.n_parts > 1:
        threads.run_ranges(fill_by_rows, filling, filling.n_parts, True)
    threads.run_ranges(finish_segments, filling, filling.n_segments, parallel)
    for thread in range(1, n_threads):
        for side in range(2):
            cut = &workspaces[thread].best[side]
            if cut.feature != NULL and beats(cut.net_gain, cut.feature, &workspaces.best[side]):
                workspaces.best[side] = cut[0]


cdef void fill_by_rows(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef const Filling* filling = <Filling*>context
    cdef intp part
    for part in range(first, end):
        accumulate(
            filling.segments, filling.n_segments, filling.terms, filling.rows,
            filling.n * part // filling.n_parts, filling.n * (part + 1) // filling.n_parts,
            filling.workspaces[part].partial if part else filling.cells,
        )


cdef void finish_segments(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef const Filling* filling = <Filling*>context
    cdef Workspace* workspace = &filling.workspaces[thread]
    cdef const Segment* segment
    cdef intp i, part, side, stop
    while first < end:
        stop = end_of_batch(filling.segments, first, end)
        if filling.n_parts == 1:
            accumulate(
                filling.segments + first, stop - first, filling.terms, filling.rows, 0, filling.n,
                filling.cells,
            )
        for i in range(first, stop):
            segment = &filling.segments[i]
            for part in range(1, filling.n_parts):
                add_cells(segment, filling.workspaces[part].partial, filling.cells)
            cumulate(segment, filling.cells, filling.sibling)
            for side in range(2):
                if filling.searches[side] != NULL:
                    search_segment(
                        filling.searches[side], segment, workspace.scratch, &workspace.best[side]
                    )
        first = stop


cdef inline intp end_of_batch(const Segment* segments, intp first, intp end) noexcept nogil:
    """Segments that are filled together are still in cache when they are searched."""
    cdef intp stop = first + 1
    cdef intp limit = segments[first].first_cell + BATCH_CELLS
    while stop < end and segments[stop].first_cell + segments[stop].n_cells <= limit:
        stop += 1
    return stop
