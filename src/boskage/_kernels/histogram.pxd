from cpython.pythread cimport PyThread_type_lock

from .base cimport Status, intp, u32
from .bins cimport Binned, Bins, Grain
from .cells cimport Cell, Grid, minus, plus
from .columns cimport Table
from .memory cimport Arena
from .response cimport Sample
from .threads cimport Team

ctypedef struct Histogram:
    int grain
    Cell total
    Cell* cells
    Histogram* next_spare

ctypedef struct Summer:
    # Makes the histograms of one tree at a time.
    Bins bins
    Sample* samples  # by row
    Grid grid
    Cell* terms  # room for each thread
    void* team
    void* arena
    Histogram* spares
    PyThread_type_lock lock


cdef class Histograms:
    cdef Summer summer
    cdef Arena arena


cdef Histograms histograms_for(const Table* table, Team team)
cdef Status fill_histogram(
    Summer* summer, const u32* rows, intp n, int grain, int thread, bint with_team,
    Histogram* parent, Histogram** made,
) noexcept nogil
cdef void release_histogram(Summer* summer, Histogram* histogram) noexcept nogil


cdef inline void merge_cells(
    const Binned* column, Cell* cells, int fine, int coarse
) noexcept nogil:
    """Take a column's cells to a coarser grain, in place."""
    cdef const u32* starts = column.grains[fine].starts
    cdef Grain target = column.grains[coarse]
    cdef intp i, b = 0, n = column.grains[fine].count
    cdef Cell total = Cell(0, 0, 0, 0), before = total
    if target.count == n:
        return
    for i in range(n):
        total = plus(total, cells[i])
        cells[b] = total
        b += starts[i + 1] == target.starts[b + 1]
    for b in range(target.count):
        total = cells[b]
        cells[b], before = minus(total, before), total
