"""The sums of a node's rows in every bin of every column, and their bounds."""

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock,
)
from libc.string cimport memcpy, memset

from .base cimport (
    INTERRUPTED, OK, OUT_OF_MEMORY, Status, intp, padded, prefetch, u16, u32, vectorised,
)
from .bins cimport Binned, grain_for
from .bounds cimport Frame, Highs, bound_column, frame_for
from .cells cimport Cell, minus, plus
from .columns cimport Columns
from .groups cimport BinnedTable, Group, Layout
from .memory cimport Arena
from .pour cimport pour
from .threads cimport Team

cdef enum:
    LONG = 4096  # so many rows take long enough to look for Ctrl-C

ctypedef struct Job:
    Summer* summer
    Filling filling
    int leader
    Histogram* made


cdef class Histograms:
    def __init__(self, Columns columns, BinnedTable binned, Team team, double l2):
        cdef Summer* summer = &self.summer
        cdef intp n_rows = columns.table.n_rows, n_cells = padded(binned.layout.most_cells + 1)
        cdef Arena arena = Arena(min(8 * n_rows * columns.table.n_columns, 1 << 24))
        self.arena, self.binned = arena, binned
        summer.table, summer.l2 = &columns.table, l2
        summer.bins, summer.layout = binned.bins, binned.layout
        summer.terms = <Cell*>arena.take(n_rows, sizeof(Cell))
        summer.scratch = <Cell*>arena.take(team.size * n_cells, sizeof(Cell))
        summer.team, summer.arena = <void*>team, <void*>arena
        summer.lock = PyThread_allocate_lock()
        if summer.lock == NULL:
            raise MemoryError

    def __dealloc__(self):
        if self.summer.lock != NULL:
            PyThread_free_lock(self.summer.lock)


cdef Histogram* new_histogram(Summer* summer) noexcept with gil:
    cdef Histogram* histogram
    cdef Arena arena = <Arena>summer.arena
    try:
        histogram = <Histogram*>arena.take(1, sizeof(Histogram))
        histogram.sums = <Cell*>arena.take(summer.layout.n_cells, sizeof(Cell))
        histogram.bounds = <u32*>arena.take(summer.layout.n_cells, sizeof(u32))
        histogram.highs = <Highs*>arena.take(summer.bins.n_columns, sizeof(Highs))
    except MemoryError:
        return NULL
    return histogram


cdef Histogram* take_histogram(Summer* summer) noexcept nogil:
    PyThread_acquire_lock(summer.lock, WAIT_LOCK)
    cdef Histogram* spare = summer.spares
    if spare != NULL:
        summer.spares = spare.next_spare
    PyThread_release_lock(summer.lock)
    return spare if spare != NULL else new_histogram(summer)


cdef void release_histogram(Summer* summer, Histogram* histogram) noexcept nogil:
    if histogram != NULL:
        PyThread_acquire_lock(summer.lock, WAIT_LOCK)
        histogram.next_spare, summer.spares = summer.spares, histogram
        PyThread_release_lock(summer.lock)


cdef Status fill_histogram(
    Summer* summer, Filling filling, int thread, bint with_team, Histogram** made
) noexcept nogil:
    made[0] = take_histogram(summer)
    if made[0] == NULL:
        return OUT_OF_MEMORY
    made[0].grain, made[0].total = grain_for(&summer.bins, filling.n), filling.total
    if filling.parent != NULL:
        filling.parent.total = minus(filling.parent.total, filling.total)
    cdef Job job = Job(summer, filling, thread, made[0])
    (<Team>summer.team).share(fill_share, &job, summer.layout.n_owners, with_team)
    if filling.parent != NULL:
        filling.parent.grain = filling.grain
    return INTERRUPTED if (<Team>summer.team).stopped(thread) else OK


cdef void fill_share(void* context, intp first, intp end, int helper) noexcept nogil:
    """Fill the groups whose owners are `first:end`."""
    cdef Job job = (<Job*>context)[0]
    cdef const Layout* layout = &job.summer.layout
    cdef Cell* cells = job.summer.scratch + (job.leader + helper) * padded(layout.most_cells + 1)
    cdef const Group* group
    cdef const u16* places
    cdef intp g
    for g in range(layout.n_groups):
        group = &layout.groups[g]
        if not first <= group.owner < end:
            continue
        places = layout.cells_of[job.filling.grain] + group.first if job.filling.grain else NULL
        # One cell further on, so that each column's running totals start from a zero.
        pour(group, job.filling.rows, job.filling.n, job.summer.terms, places, cells + 1)
        settle_group(&job, group, cells)
        if job.filling.n > LONG and (<Team>job.summer.team).stopped(job.leader + helper):
            return


cdef vectorised settle_group(const Job* job, const Group* group, Cell* cells) noexcept nogil:
    """Empty the cells into the histograms, and bound those while they are in cache."""
    cdef const Summer* summer = job.summer
    cdef Histogram* parent = job.filling.parent
    cdef const Binned* column
    cdef Frame own = frame_for(job.made.total, summer.grid, summer.l2), others = own
    cdef Cell* sums
    cdef intp k, grain = job.filling.grain
    if parent != NULL:
        others = frame_for(parent.total, summer.grid, summer.l2)
    for k in range(group.n_features):
        column = &summer.bins.columns[group.features[k]]
        sums = cells + column.offset
        accumulate(
            sums, column, grain, job.made.total, (parent or job.made).sums + column.first,
            job.made.sums + column.first,
        )
        if parent != NULL:
            subtract(summer, column, parent, sums, grain)
            bound(summer, group.features[k], parent, grain, others)
        if job.filling.n >= LEAST_ROWS:
            keep_sums(summer, column, sums, grain, job.made)
            bound(summer, group.features[k], job.made, job.made.grain, own)
        memset(sums, 0, (column.grains[grain].count + 1) * sizeof(Cell))


cdef inline void accumulate(
    Cell* cells, const Binned* column, intp grain, Cell whole, const Cell* soon, const Cell* later
) noexcept nogil:
    """Turn the cells into running totals, while two histograms are fetched."""
    cdef Cell total = Cell(0, 0, 0, 0)
    cdef intp b, start, n = column.grains[grain].count
    for start in range(1, n + 1, 32):
        for b in range(16):
            prefetch(soon + start + 2 * b)
            prefetch(later + start + 2 * b)
        for b in range(start, min(start + 32, n + 1)):
            cells[b] = total = plus(total, cells[b])
    total = minus(whole, cells[n])  # of the rows that lists leave out
    for b in range(column.common + 1, n + 1 if column.skips_common else 0):
        cells[b] = plus(cells[b], total)


cdef inline void subtract(
    const Summer* summer, const Binned* column, Histogram* parent, const Cell* sums, intp grain
) noexcept nogil:
    """Take the parent's sums to a grain, less the child's."""
    cdef const u16* places = summer.layout.cells_of[parent.grain] + column.first
    cdef const u32* codes = column.grains[grain].first_codes
    cdef Cell* rest = parent.sums + column.first
    cdef intp b, offset = column.offset, n = column.grains[grain].count
    if n == column.grains[parent.grain].count:
        for b in range(n + 1):
            rest[b] = minus(rest[b], sums[b])
    else:
        for b in range(n + 1):
            rest[b] = minus(rest[places[codes[b]] - offset], sums[b])


cdef inline void keep_sums(
    const Summer* summer, const Binned* column, const Cell* sums, intp grain, Histogram* made
) noexcept nogil:
    """Copy sums of a grain to a histogram, which may be coarser."""
    cdef const u16* places = summer.layout.cells_of[grain] + column.first
    cdef const u32* codes = column.grains[made.grain].first_codes
    cdef Cell* kept = made.sums + column.first
    cdef intp b, offset = column.offset, n = column.grains[made.grain].count
    if n == column.grains[grain].count:
        memcpy(kept, sums, (n + 1) * sizeof(Cell))
    else:
        for b in range(n + 1):
            kept[b] = sums[places[codes[b]] - offset]


cdef inline void bound(
    const Summer* summer, intp feature, Histogram* histogram, intp grain, Frame frame
) noexcept nogil:
    cdef const Binned* binned = &summer.bins.columns[feature]
    histogram.highs[feature] = bound_column(
        &summer.table.columns[feature], &binned.grains[grain], histogram.sums + binned.first, frame,
        histogram.bounds + binned.first,
    )
