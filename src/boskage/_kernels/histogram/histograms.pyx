"""The sums of a node's rows in every bin of every column, and their bounds."""

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock,
)
from libc.string cimport memcpy, memset

from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport (
    INTERRUPTED, OK, OUT_OF_MEMORY, Status, intp, padded, prefetch, u16, u32, vectorised,
)
from ..data.columns cimport Columns
from .accumulate cimport accumulate_group
from .binning cimport Binned, resolution_for
from .bounds cimport Frame, Highs, bound_column, frame_for
from .cells cimport Cell, minus, plus
from .feature_groups cimport BinnedTable, Group, Layout

cdef enum:
    LONG = 4096  # so many rows take long enough to look for Ctrl-C

# A pool keeps histograms for subtraction in this much memory or, if that is more, in 8 bytes for each
# value of the table. Beyond that, nodes are summed from their rows when their turn comes.
POOL_BYTES = 1 << 29

ctypedef struct Job:
    HistogramBuilder* builder
    Filling filling
    int leader
    Histogram* made


cdef class Histograms:
    def __init__(self, Columns columns, BinnedTable binned, ThreadPool threads, double l2):
        cdef HistogramBuilder* builder = &self.builder
        cdef intp n_rows = columns.table.n_rows, n_cells = padded(binned.layout.most_cells + 1)
        cdef Arena arena = Arena(min(8 * n_rows * columns.table.n_columns, 1 << 24))
        self.arena, self.binned = arena, binned
        builder.table, builder.l2 = &columns.table, l2
        builder.bins, builder.layout = binned.bins, binned.layout
        builder.terms = <Cell*>arena.take(n_rows, sizeof(Cell))
        builder.scratch = <Cell*>arena.take(threads.size * n_cells, sizeof(Cell))
        builder.threads, builder.arena = <void*>threads, <void*>arena
        pool_bytes = max(POOL_BYTES, 8 * n_rows * columns.table.n_columns)
        builder.capacity = pool_bytes // (binned.layout.n_cells * (sizeof(Cell) + sizeof(u32)))
        builder.lock = PyThread_allocate_lock()
        if builder.lock == NULL:
            raise MemoryError

    def __dealloc__(self):
        if self.builder.lock != NULL:
            PyThread_free_lock(self.builder.lock)


cdef Histogram* new_histogram(HistogramBuilder* builder) noexcept with gil:
    cdef Histogram* histogram
    cdef Arena arena = <Arena>builder.arena
    try:
        histogram = <Histogram*>arena.take(1, sizeof(Histogram))
        histogram.sums = <Cell*>arena.take(builder.layout.n_cells, sizeof(Cell))
        histogram.bounds = <u32*>arena.take(builder.layout.n_cells, sizeof(u32))
        histogram.highs = <Highs*>arena.take(builder.bins.n_columns, sizeof(Highs))
    except MemoryError:
        return NULL
    return histogram


cdef Histogram* take_histogram(HistogramBuilder* builder) noexcept nogil:
    PyThread_acquire_lock(builder.lock, WAIT_LOCK)
    cdef Histogram* spare = builder.spares
    builder.n_in_use += 1
    if spare != NULL:
        builder.spares = spare.next_spare
    PyThread_release_lock(builder.lock)
    return spare if spare != NULL else new_histogram(builder)


cdef void release_histogram(HistogramBuilder* builder, Histogram* histogram) noexcept nogil:
    if histogram != NULL:
        PyThread_acquire_lock(builder.lock, WAIT_LOCK)
        histogram.next_spare, builder.spares = builder.spares, histogram
        builder.n_in_use -= 1
        PyThread_release_lock(builder.lock)


cdef bint is_pool_full(HistogramBuilder* builder) noexcept nogil:
    PyThread_acquire_lock(builder.lock, WAIT_LOCK)
    cdef bint is_full = builder.n_in_use > builder.capacity
    PyThread_release_lock(builder.lock)
    return is_full


cdef Status fill_histogram(
    HistogramBuilder* builder, Filling filling, int thread, bint parallel, Histogram** made
) noexcept nogil:
    made[0] = take_histogram(builder)
    if made[0] == NULL:
        return OUT_OF_MEMORY
    made[0].resolution, made[0].total = resolution_for(&builder.bins, filling.n), filling.total
    if filling.parent != NULL:
        filling.parent.total = minus(filling.parent.total, filling.total)
    cdef Job job = Job(builder, filling, thread, made[0])
    (<ThreadPool>builder.threads).run_ranges(fill_share, &job, builder.layout.n_owners, parallel)
    if filling.parent != NULL:
        filling.parent.resolution = filling.resolution
    return INTERRUPTED if (<ThreadPool>builder.threads).stopped(thread) else OK


cdef void fill_share(void* context, intp first, intp end, int helper) noexcept nogil:
    """Fill the groups whose owners are `first:end`."""
    cdef Job job = (<Job*>context)[0]
    cdef const Layout* layout = &job.builder.layout
    cdef Cell* cells = job.builder.scratch + (job.leader + helper) * padded(layout.most_cells + 1)
    cdef const Group* group
    cdef const u16* places
    cdef intp g
    for g in range(layout.n_groups):
        group = &layout.groups[g]
        if not first <= group.owner < end:
            continue
        places = layout.cells_of[job.filling.resolution] + group.first if job.filling.resolution else NULL
        # One cell further on, so that each column's running totals start from a zero.
        accumulate_group(group, job.filling.rows, job.filling.n, job.builder.terms, places, cells + 1)
        settle_group(&job, group, cells)
        if job.filling.n > LONG and (<ThreadPool>job.builder.threads).stopped(job.leader + helper):
            return


cdef vectorised settle_group(const Job* job, const Group* group, Cell* cells) noexcept nogil:
    """Empty the cells into the histograms, and bound those while they are in cache."""
    cdef const HistogramBuilder* builder = job.builder
    cdef Histogram* parent = job.filling.parent
    cdef const Binned* column
    cdef Frame own = frame_for(job.made.total, builder.grid, builder.l2), others = own
    cdef Cell* sums
    cdef intp k, resolution = job.filling.resolution
    if parent != NULL:
        others = frame_for(parent.total, builder.grid, builder.l2)
    for k in range(group.n_features):
        column = &builder.bins.columns[group.features[k]]
        sums = cells + column.offset
        accumulate(
            sums, column, resolution, job.made.total, (parent or job.made).sums + column.first,
            job.made.sums + column.first,
        )
        if parent != NULL:
            subtract(builder, column, parent, sums, resolution)
            bound(builder, group.features[k], parent, resolution, others)
        if job.filling.n >= LEAST_ROWS:
            keep_sums(builder, column, sums, resolution, job.made)
            bound(builder, group.features[k], job.made, job.made.resolution, own)
        memset(sums, 0, (column.binnings[resolution].count + 1) * sizeof(Cell))


cdef inline void accumulate(
    Cell* cells, const Binned* column, intp resolution, Cell whole, const Cell* soon, const Cell* later
) noexcept nogil:
    """Turn the cells into running totals, while two histograms are fetched."""
    cdef Cell total = Cell(0, 0, 0, 0)
    cdef intp b, start, n = column.binnings[resolution].count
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
    const HistogramBuilder* builder, const Binned* column, Histogram* parent, const Cell* sums, intp resolution
) noexcept nogil:
    """Take the parent's sums to a resolution, less the child's."""
    cdef const u16* places = builder.layout.cells_of[parent.resolution] + column.first
    cdef const u32* codes = column.binnings[resolution].first_codes
    cdef Cell* rest = parent.sums + column.first
    cdef intp b, offset = column.offset, n = column.binnings[resolution].count
    if n == column.binnings[parent.resolution].count:
        for b in range(n + 1):
            rest[b] = minus(rest[b], sums[b])
    else:
        for b in range(n + 1):
            rest[b] = minus(rest[places[codes[b]] - offset], sums[b])


cdef inline void keep_sums(
    const HistogramBuilder* builder, const Binned* column, const Cell* sums, intp resolution, Histogram* made
) noexcept nogil:
    """Copy sums of a resolution to a histogram, which may be coarser."""
    cdef const u16* places = builder.layout.cells_of[resolution] + column.first
    cdef const u32* codes = column.binnings[made.resolution].first_codes
    cdef Cell* kept = made.sums + column.first
    cdef intp b, offset = column.offset, n = column.binnings[made.resolution].count
    if n == column.binnings[resolution].count:
        memcpy(kept, sums, (n + 1) * sizeof(Cell))
    else:
        for b in range(n + 1):
            kept[b] = sums[places[codes[b]] - offset]


cdef inline void bound(
    const HistogramBuilder* builder, intp feature, Histogram* histogram, intp resolution, Frame frame
) noexcept nogil:
    cdef const Binned* binned = &builder.bins.columns[feature]
    histogram.highs[feature] = bound_column(
        &builder.table.columns[feature], &binned.binnings[resolution], histogram.sums + binned.first, frame,
        NULL, histogram.bounds + binned.first,
    )
