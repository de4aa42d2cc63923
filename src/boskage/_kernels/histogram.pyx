"""The sums of a node's rows in every bin of every column, and then their total."""

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock,
)
from libc.string cimport memcpy

from .base cimport OK, OUT_OF_MEMORY, Status, i64, intp, u8, u32, vectorised
from .bins cimport MAX_LEVEL_BINS, Binned, Bins, make_bins
from .cells cimport Cell, Grid, cell_of, minus, plus
from .columns cimport Table
from .memory cimport Arena
from .response cimport Sample
from .threads cimport Team

cdef enum:
    CHUNK = 4096  # rows, whose terms and codes stay in the second-level cache
    SLAB = 32  # codes copied at a time from each row
    GROUP = 4  # columns filled at a time, whose cells stay in the first-level cache

ctypedef struct Filling:
    Summer* summer
    const u32* rows
    intp n
    intp n_parts
    Filler* fillers
    intp n_fillers
    Cell* cells
    Cell* parent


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
    cdef Arena arena = Arena()
    self.arena = arena
    make_bins(&summer.bins, arena, table, team)
    summer.n_columns = table.n_columns
    summer.least_rows = 32 + summer.bins.n_cells // table.n_columns
    summer.samples = <Sample*>arena.take(table.n_rows, sizeof(Sample))
    summer.team, summer.arena = <void*>team, <void*>arena
    summer.fillers = <Filler*>arena.take(team.size, sizeof(Filler))
    for thread in range(team.size):
        summer.fillers[thread] = Filler(
            <Cell*>arena.take(summer.bins.n_cells + 1, sizeof(Cell)), False,
            <Cell*>arena.take(CHUNK, sizeof(Cell)), <u8*>arena.take(CHUNK, SLAB),
        )
    summer.lock = PyThread_allocate_lock()
    if summer.lock == NULL:
        raise MemoryError
    return self


cdef Cell* new_histogram(Summer* summer) noexcept with gil:
    try:
        return <Cell*>(<Arena>summer.arena).take(summer.bins.n_cells + 1, sizeof(Cell))
    except MemoryError:
        return NULL


cdef Cell* take_histogram(Summer* summer) noexcept nogil:
    PyThread_acquire_lock(summer.lock, WAIT_LOCK)
    cdef Spare* spare = summer.spares
    if spare != NULL:
        summer.spares = spare.next
    PyThread_release_lock(summer.lock)
    return <Cell*>spare if spare != NULL else new_histogram(summer)


cdef void release_histogram(Summer* summer, Cell* cells) noexcept nogil:
    if cells != NULL:
        PyThread_acquire_lock(summer.lock, WAIT_LOCK)
        (<Spare*>cells).next = summer.spares
        summer.spares = <Spare*>cells
        PyThread_release_lock(summer.lock)


cdef Status fill_histogram(
    Summer* summer, const u32* rows, intp n, int thread, bint with_team, Cell* parent, Cell** made
) noexcept nogil:
    """Make the histogram of some rows. That of their `parent`, if given, becomes the others'."""
    cdef intp i, n_threads = (<Team>summer.team).size if with_team else 1
    cdef Filling filling = Filling(
        summer, rows, n, 1, summer.fillers + thread, n_threads, take_histogram(summer), parent
    )
    made[0] = filling.cells
    if filling.cells == NULL:
        return OUT_OF_MEMORY
    filling.n_parts = min((n // (CHUNK * n_threads) + 1) * n_threads, n // 256 + 1)
    cdef Status status = (<Team>summer.team).share(add_part, &filling, filling.n_parts, with_team)
    collect(&filling, summer.bins.n_cells, 1)
    filling.n_parts = min(n_threads, summer.n_columns)
    status = status or (<Team>summer.team).share(finish_part, &filling, filling.n_parts, with_team)
    if parent != NULL:
        subtract(total_of(summer, parent), total_of(summer, filling.cells), 1)
    for i in range(n_threads):
        filling.fillers[i].used = False
    return status


cdef Status add_part(void* context, intp part, int helper) noexcept nogil:
    cdef Filling* filling = <Filling*>context
    cdef intp start = filling.n * part // filling.n_parts
    cdef intp end = filling.n * (part + 1) // filling.n_parts
    filling.fillers[helper].used = True
    add_rows(filling.summer, filling.rows + start, end - start, filling.fillers[helper])
    return OK


cdef vectorised add_rows(Summer* summer, const u32* rows, intp n, Filler filler) noexcept nogil:
    cdef Bins bins = summer.bins
    cdef Cell* total = total_of(summer, filler.partial)
    cdef intp i, size, j = 0
    total[0] = plus(total[0], find_terms(summer, rows, n, filler.terms))
    while j < bins.n_dense:
        if j % SLAB == 0:
            for i in range(n):
                memcpy(filler.codes + i * SLAB, bins.dense + rows[i] * bins.n_dense + j, SLAB)
        size = bins.n_dense - j
        # Each constant size compiles to its own unrolled loop.
        if size >= GROUP:
            add_group(bins.by_kind + j, GROUP, filler, j % SLAB, n)
        elif size == 3:
            add_group(bins.by_kind + j, 3, filler, j % SLAB, n)
        elif size == 2:
            add_group(bins.by_kind + j, 2, filler, j % SLAB, n)
        else:
            add_group(bins.by_kind + j, 1, filler, j % SLAB, n)
        j += GROUP
    if bins.lists != NULL:
        add_lists(bins, rows, n, filler)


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


cdef inline void add_group(
    Binned** columns, intp size, Filler filler, intp offset, intp n
) noexcept nogil:
    cdef Cell* tables[GROUP]
    cdef const u8* codes = filler.codes + offset
    cdef Cell* cell
    cdef Cell term
    cdef intp i, k
    for k in range(size):
        tables[k] = filler.partial + columns[k].first
    for i in range(n):
        term = filler.terms[i]
        for k in range(size):
            cell = tables[k] + codes[i * SLAB + k]
            cell[0] = plus(cell[0], term)


cdef inline void add_lists(Bins bins, const u32* rows, intp n, Filler filler) noexcept nogil:
    cdef Cell* cell
    cdef Cell term
    cdef intp i
    cdef i64 j
    for i in range(n):
        term = filler.terms[i]
        for j in range(bins.list_starts[rows[i]], bins.list_starts[rows[i] + 1]):
            cell = filler.partial + bins.lists[j]
            cell[0] = plus(cell[0], term)


cdef Status finish_part(void* context, intp part, int helper) noexcept nogil:
    cdef Filling* filling = <Filling*>context
    cdef intp n = filling.summer.n_columns
    finish_columns(filling, n * part // filling.n_parts, n * (part + 1) // filling.n_parts)
    return OK


cdef vectorised finish_columns(const Filling* filling, intp start, intp end) noexcept nogil:
    cdef const Binned* column
    cdef Cell* cells
    cdef Cell rest
    cdef intp j, b
    for j in range(start, end):
        column = &filling.summer.bins.columns[j]
        cells = filling.cells + column.first
        collect(filling, column.first, column.count)
        if column.common >= 0:
            rest = total_of(filling.summer, filling.cells)[0]
            for b in range(column.count):
                rest = minus(rest, cells[b])
            cells[column.common] = rest
        if filling.parent != NULL:
            subtract(filling.parent + column.first, cells, column.count)


cdef inline void collect(const Filling* filling, intp first, intp n) noexcept nogil:
    """Add up the threads' partial sums, and zero them."""
    cdef double* cells = <double*>(filling.cells + first)
    cdef double* partial
    cdef bint begun = False
    cdef intp i, k
    for k in range(filling.n_fillers):
        if filling.fillers[k].used:
            partial = <double*>(filling.fillers[k].partial + first)
            for i in range(4 * n):
                cells[i] = cells[i] + partial[i] if begun else partial[i]
                partial[i] = 0
            begun = True


cdef inline void subtract(Cell* cells, const Cell* terms, intp n) noexcept nogil:
    cdef intp i
    for i in range(4 * n):
        (<double*>cells)[i] -= (<const double*>terms)[i]
