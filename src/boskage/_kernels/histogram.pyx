"""The sums of a node's rows in every bin of every column."""

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock,
)
from libc.string cimport memset

from .base cimport INTERRUPTED, OK, OUT_OF_MEMORY, Status, i64, intp, u16, u32, vectorised
from .bins cimport MAX_LEVEL_BINS, Binned, Bins, make_bins
from .cells cimport Cell, Grid, cell_of, minus, plus
from .columns cimport Table
from .memory cimport Arena
from .response cimport Sample
from .threads cimport Team

cdef enum:
    CHUNK = 8192  # rows, whose terms stay in the second-level cache
    GROUP = 4  # columns filled in one pass over them

ctypedef struct Filling:
    Summer* summer
    const u32* rows
    intp n
    int leader
    Histogram* made
    Histogram* parent


cdef class Histograms:
    def __dealloc__(self):
        if self.summer.lock != NULL:
            PyThread_free_lock(self.summer.lock)


cdef Histograms histograms_for(const Table* table, Team team):
    """None for a table that histograms do not suit."""
    if table.row_starts != NULL or table.most_levels >= MAX_LEVEL_BINS:
        return None
    cdef Histograms self = Histograms()
    cdef Summer* summer = &self.summer
    cdef Arena arena = Arena(min(8 * table.n_rows * table.n_columns, 1 << 25))
    self.arena = arena
    make_bins(&summer.bins, arena, table, team)
    summer.samples = <Sample*>arena.take(table.n_rows, sizeof(Sample))
    summer.terms = <Cell*>arena.take(team.size * CHUNK, sizeof(Cell))
    summer.team, summer.arena = <void*>team, <void*>arena
    summer.lock = PyThread_allocate_lock()
    if summer.lock == NULL:
        raise MemoryError
    return self


cdef Histogram* new_histogram(Summer* summer) noexcept with gil:
    cdef Histogram* histogram
    try:
        histogram = <Histogram*>(<Arena>summer.arena).take(1, sizeof(Histogram))
        histogram.cells = <Cell*>(<Arena>summer.arena).take(summer.bins.n_cells, sizeof(Cell))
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
    Summer* summer, const u32* rows, intp n, int grain, int thread, bint with_team,
    Histogram* parent, Histogram** made,
) noexcept nogil:
    """Make the histogram of some rows. That of their `parent`, if given, becomes the others'."""
    made[0] = take_histogram(summer)
    if made[0] == NULL:
        return OUT_OF_MEMORY
    made[0].grain = grain
    cdef Filling filling = Filling(summer, rows, n, thread, made[0], parent)
    (<Team>summer.team).share(fill_share, &filling, (<Team>summer.team).size, with_team)
    if parent != NULL:
        parent.grain = grain
    return INTERRUPTED if (<Team>summer.team).stopped(thread) else OK


cdef void fill_share(void* context, intp first, intp end, int helper) noexcept nogil:
    fill_columns((<Filling*>context)[0], first, end, helper)


cdef vectorised fill_columns(Filling filling, intp first, intp end, int helper) noexcept nogil:
    """Fill the columns whose owners are `first:end`."""
    cdef Summer* summer = filling.summer
    cdef Cell* terms = summer.terms + (filling.leader + helper) * CHUNK
    cdef Cell total = Cell(0, 0, 0, 0)
    cdef const u32* rows
    cdef intp size, start = 0
    while start < filling.n:
        rows, size = filling.rows + start, min(<intp>CHUNK, filling.n - start)
        total = plus(total, find_terms(summer, rows, size, terms))
        add_chunk(&filling, first, end, start, size, terms)
        if summer.bins.lists != NULL and first <= summer.bins.list_owner < end:
            add_lists(summer.bins, rows, size, terms, filling.made.cells)
        start += size
        if start < filling.n and (<Team>summer.team).stopped(filling.leader + helper):
            return
    if first <= summer.bins.list_owner < end:
        finish_lists(&filling, total)
        filling.made.total = total


cdef inline Cell find_terms(
    const Summer* summer, const u32* rows, intp n, Cell* terms
) noexcept nogil:
    """Each row's cell, and their total."""
    cdef Sample samples[256]
    cdef Grid grid = summer.grid
    cdef Cell total = Cell(0, 0, 0, 0)
    cdef intp i, size, start
    for start in range(0, n, 256):
        size = min(n - start, 256)
        for i in range(size):
            samples[i] = summer.samples[rows[start + i]]
        for i in range(size):
            terms[start + i] = cell_of(samples[i], grid)
        for i in range(size):
            total = plus(total, terms[start + i])
    return total


cdef inline void add_chunk(
    const Filling* filling, intp first, intp end, intp start, intp n, const Cell* terms
) noexcept nogil:
    """Clearing and subtracting go with the first and last chunk, while the cells are in cache."""
    cdef const Binned* group[GROUP]
    cdef const Binned* column
    cdef Histogram made = filling.made[0]
    cdef intp j, k, size = 0, n_columns = filling.summer.bins.n_columns
    for j in range(n_columns):
        column = &filling.summer.bins.columns[j]
        if first <= column.owner < end:
            if start == 0:
                memset(made.cells + column.first, 0, column.grains[made.grain].count * sizeof(Cell))
            group[size] = column
            size += column.common < 0
        if size == GROUP or j == n_columns - 1:
            add_group(group, size, made, filling.rows + start, n, terms)
            for k in range(size if start + n == filling.n else 0):
                subtract(filling, group[k])
            size = 0


cdef vectorised add_group(
    const Binned** group, intp size, Histogram made, const u32* rows, intp n, const Cell* terms
) noexcept nogil:
    # Each constant size and grain compiles to its own unrolled loop.
    if made.grain:
        add_sized(group, size, made, rows, n, terms)
    else:
        made.grain = 0
        add_sized(group, size, made, rows, n, terms)


cdef inline void add_sized(
    const Binned** group, intp size, Histogram made, const u32* rows, intp n, const Cell* terms
) noexcept nogil:
    if size == GROUP:
        add_columns(group, GROUP, made, rows, n, terms)
    elif size == 3:
        add_columns(group, 3, made, rows, n, terms)
    elif size == 2:
        add_columns(group, 2, made, rows, n, terms)
    elif size == 1:
        add_columns(group, 1, made, rows, n, terms)


cdef inline void add_columns(
    const Binned** group, intp size, Histogram made, const u32* rows, intp n, const Cell* terms
) noexcept nogil:
    cdef Cell* tables[GROUP]
    cdef const u16* codes[GROUP]
    cdef const u16* bins[GROUP]
    cdef Cell* cell
    cdef Cell term
    cdef intp i, k, row
    for k in range(size):
        tables[k], codes[k] = made.cells + group[k].first, group[k].codes
        bins[k] = group[k].grains[made.grain].of_code
    for i in range(n):
        row, term = rows[i], terms[i]
        for k in range(size):
            cell = tables[k] + (bins[k][codes[k][row]] if made.grain else codes[k][row])
            cell[0] = plus(cell[0], term)


cdef inline void add_lists(
    Bins bins, const u32* rows, intp n, const Cell* terms, Cell* cells
) noexcept nogil:
    cdef Cell* cell
    cdef Cell term
    cdef intp i
    cdef i64 j
    for i in range(n):
        term = terms[i]
        for j in range(bins.list_starts[rows[i]], bins.list_starts[rows[i] + 1]):
            cell = cells + bins.lists[j]
            cell[0] = plus(cell[0], term)


cdef inline void finish_lists(const Filling* filling, Cell total) noexcept nogil:
    cdef const Binned* column
    cdef Cell* cells
    cdef Cell rest
    cdef intp j, b
    for j in range(filling.summer.bins.n_columns):
        column = &filling.summer.bins.columns[j]
        if column.common >= 0:
            cells, rest = filling.made.cells + column.first, total
            for b in range(column.grains[0].count):
                rest = minus(rest, cells[b])
            cells[column.common] = rest
            subtract(filling, column)


cdef inline void subtract(const Filling* filling, const Binned* column) noexcept nogil:
    if filling.parent == NULL:
        return
    cdef double* cells = <double*>(filling.parent.cells + column.first)
    cdef const double* terms = <double*>(filling.made.cells + column.first)
    cdef intp i
    merge_cells(column, <Cell*>cells, filling.parent.grain, filling.made.grain)
    for i in range(4 * column.grains[filling.made.grain].count):
        cells[i] -= terms[i]
