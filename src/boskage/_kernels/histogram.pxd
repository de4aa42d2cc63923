from cpython.pythread cimport PyThread_type_lock

from .base cimport Status, intp, u8, u32
from .bins cimport Bins
from .cells cimport Cell, Grid
from .columns cimport Table
from .memory cimport Arena
from .response cimport Sample
from .threads cimport Team

ctypedef struct Filler:
    # One thread's means of adding rows.
    Cell* partial  # zeroed between uses
    bint used
    Cell* terms
    u8* codes

ctypedef struct Spare:
    Spare* next

ctypedef struct Summer:
    # Makes the histograms of one tree at a time.
    Bins bins
    intp n_columns
    intp least_rows  # of a node that repays a histogram
    Sample* samples  # by row
    Grid grid
    Filler* fillers
    void* team
    void* arena
    Spare* spares
    PyThread_type_lock lock


cdef class Histograms:
    cdef Summer summer
    cdef Arena arena


cdef Histograms histograms_for(const Table* table, Team team)
cdef Status fill_histogram(
    Summer* summer, const u32* rows, intp n, int thread, bint with_team, Cell* parent, Cell** made
) noexcept nogil
cdef void release_histogram(Summer* summer, Cell* cells) noexcept nogil


cdef inline Cell* total_of(const Summer* summer, Cell* cells) noexcept nogil:
    return cells + summer.bins.n_cells
