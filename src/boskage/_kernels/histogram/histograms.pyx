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
from .binning cimport BinnedColumn, resolution_for
from .bounds cimport MaxGains, NodeStats, bound_column, node_stats
from .cells cimport Cell, minus, plus
from .feature_groups cimport BinnedTable, Group, Layout

cdef enum:
    POLL_ROWS = 4096  # a group of more rows takes long enough to look for Ctrl-C after it

# A pool keeps histograms for subtraction in this much memory or, if that is more, in 8 bytes for
# each value of the table. Beyond that, a node's is built from its rows when its turn comes.
POOL_BYTES = 1 << 29

ctypedef struct Job:
    HistogramBuilder* builder
    HistogramRequest request
    int first_thread
    Histogram* histogram


cdef class Histograms:
    def __init__(self, Columns columns, BinnedTable binned, ThreadPool threads, double l2):
        cdef HistogramBuilder* builder = &self.builder
        cdef intp n_rows = columns.table.n_rows, n_cells = padded(binned.layout.max_cells + 1)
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
        histogram.max_gains = <MaxGains*>arena.take(builder.bins.n_columns, sizeof(MaxGains))
    except MemoryError:
        return NULL
    return histogram


cdef Histogram* take_histogram(HistogramBuilder* builder) noexcept nogil:
    PyThread_acquire_lock(builder.lock, WAIT_LOCK)
    cdef Histogram* histogram = builder.free_list
    builder.n_in_use += 1
    if histogram != NULL:
        builder.free_list = histogram.next_free
    PyThread_release_lock(builder.lock)
    return histogram if histogram != NULL else new_histogram(builder)


cdef void release_histogram(HistogramBuilder* builder, Histogram* histogram) noexcept nogil:
    if histogram != NULL:
        PyThread_acquire_lock(builder.lock, WAIT_LOCK)
        histogram.next_free, builder.free_list = builder.free_list, histogram
        builder.n_in_use -= 1
        PyThread_release_lock(builder.lock)


cdef bint is_pool_full(HistogramBuilder* builder) noexcept nogil:
    PyThread_acquire_lock(builder.lock, WAIT_LOCK)
    cdef bint is_full = builder.n_in_use > builder.capacity
    PyThread_release_lock(builder.lock)
    return is_full


cdef Status build_histogram(
    HistogramBuilder* builder, HistogramRequest request, int thread, bint parallel,
    Histogram** histogram,
) noexcept nogil:
    histogram[0] = take_histogram(builder)
    if histogram[0] == NULL:
        return OUT_OF_MEMORY
    histogram[0].resolution = resolution_for(&builder.bins, request.n)
    histogram[0].total = request.total
    if request.parent != NULL:
        request.parent.total = minus(request.parent.total, request.total)
    cdef Job job = Job(builder, request, thread, histogram[0])
    (<ThreadPool>builder.threads).run_ranges(build_groups, &job, builder.layout.n_threads, parallel)
    if request.parent != NULL:
        request.parent.resolution = request.resolution
    return INTERRUPTED if (<ThreadPool>builder.threads).stopped(thread) else OK


cdef void build_groups(void* context, intp first, intp end, int part) noexcept nogil:
    """Fill the groups that are assigned to the threads `first:end`."""
    cdef Job job = (<Job*>context)[0]
    cdef const Layout* layout = &job.builder.layout
    cdef int thread = job.first_thread + part, resolution = job.request.resolution
    cdef Cell* cells = job.builder.scratch + thread * padded(layout.max_cells + 1)
    cdef const Group* group
    cdef const u16* places
    cdef intp g
    for g in range(layout.n_groups):
        group = &layout.groups[g]
        if not first <= group.thread < end:
            continue
        places = layout.cells_of[resolution] + group.first if resolution else NULL
        # One cell further on, so that each column's running totals start from a zero.
        accumulate_group(
            group, job.request.rows, job.request.n, job.builder.terms, places, cells + 1
        )
        store_group(&job, group, cells)
        if job.request.n > POLL_ROWS and (<ThreadPool>job.builder.threads).stopped(thread):
            return


cdef vectorised store_group(const Job* job, const Group* group, Cell* cells) noexcept nogil:
    """Move the cells into the histograms, and bound those while they are in cache."""
    cdef const HistogramBuilder* builder = job.builder
    cdef Histogram* parent = job.request.parent
    cdef const BinnedColumn* column
    cdef NodeStats own = node_stats(job.histogram.total, builder.grid, builder.l2), others = own
    cdef Cell* sums
    cdef intp k, resolution = job.request.resolution
    if parent != NULL:
        others = node_stats(parent.total, builder.grid, builder.l2)
    for k in range(group.n_features):
        column = &builder.bins.columns[group.features[k]]
        sums = cells + column.offset
        cumulate(
            sums, column, resolution, job.histogram.total,
            (parent or job.histogram).sums + column.first, job.histogram.sums + column.first,
        )
        if parent != NULL:
            subtract(builder, column, parent, sums, resolution)
            bound(builder, group.features[k], parent, resolution, others)
        if job.request.n >= MIN_HISTOGRAM_ROWS:
            copy_sums(builder, column, sums, resolution, job.histogram)
            bound(builder, group.features[k], job.histogram, job.histogram.resolution, own)
        memset(sums, 0, (column.binnings[resolution].count + 1) * sizeof(Cell))


cdef inline void cumulate(
    Cell* cells, const BinnedColumn* column, intp resolution, Cell node_total,
    const Cell* first_target, const Cell* second_target,
) noexcept nogil:
    """Turn the cells into running totals, while prefetching the two histograms that they go to."""
    cdef Cell total = Cell(0, 0, 0, 0)
    cdef intp b, start, n = column.binnings[resolution].count
    for start in range(1, n + 1, 32):
        for b in range(16):
            prefetch(first_target + start + 2 * b)
            prefetch(second_target + start + 2 * b)
        for b in range(start, min(start + 32, n + 1)):
            cells[b] = total = plus(total, cells[b])
    total = minus(node_total, cells[n])  # of the most common bin, where it was skipped
    for b in range(column.common + 1, n + 1 if column.skips_common else 0):
        cells[b] = plus(cells[b], total)


cdef inline void subtract(
    const HistogramBuilder* builder, const BinnedColumn* column, Histogram* parent,
    const Cell* sums, intp resolution,
) noexcept nogil:
    """Subtract the child's sums from the parent's, merging its bins to the child's resolution."""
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


cdef inline void copy_sums(
    const HistogramBuilder* builder, const BinnedColumn* column, const Cell* sums, intp resolution,
    Histogram* histogram,
) noexcept nogil:
    """Copy sums of a resolution to a histogram, which may be coarser."""
    cdef const u16* places = builder.layout.cells_of[resolution] + column.first
    cdef const u32* codes = column.binnings[histogram.resolution].first_codes
    cdef Cell* kept = histogram.sums + column.first
    cdef intp b, offset = column.offset, n = column.binnings[histogram.resolution].count
    if n == column.binnings[resolution].count:
        memcpy(kept, sums, (n + 1) * sizeof(Cell))
    else:
        for b in range(n + 1):
            kept[b] = sums[places[codes[b]] - offset]


cdef inline void bound(
    const HistogramBuilder* builder, intp feature, Histogram* histogram, intp resolution,
    NodeStats node,
) noexcept nogil:
    cdef const BinnedColumn* binned = &builder.bins.columns[feature]
    histogram.max_gains[feature] = bound_column(
        &builder.table.columns[feature], &binned.binnings[resolution],
        histogram.sums + binned.first, node, NULL, histogram.bounds + binned.first,
    )
