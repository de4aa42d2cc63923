from cpython.pythread cimport PyThread_type_lock

from ..common.memory cimport Arena
from ..common.types cimport Status, intp, u32
from ..data.columns cimport Table
from .binning cimport Bins
from .bounds cimport Highs
from .cells cimport Cell, Grid, minus
from .feature_groups cimport BinnedTable, Layout

cdef enum:
    LEAST_ROWS = 100  # in a node that repays a histogram

ctypedef struct Histogram:
    int resolution
    Cell total
    Cell* sums  # for each column, of all rows before each bin, and then the total
    u32* bounds  # of each bin
    Highs* highs  # of each column
    Histogram* next_spare

ctypedef struct HistogramBuilder:
    # Makes the histograms of one tree at a time.
    const Table* table
    Bins bins
    Layout layout
    double l2
    # By row.
    const double* weights
    const double* targets
    Cell* terms
    Grid grid
    Cell* scratch  # for each thread, the cells of one group; zeroed between uses
    void* threads
    void* arena
    # The pool. Each thread may take a histogram or two beyond its capacity.
    Histogram* spares
    intp n_in_use
    intp capacity
    PyThread_type_lock lock

ctypedef struct Filling:
    # The rows to sum, their total, and the resolution to sum them at.
    const u32* rows
    intp n
    Cell total
    int resolution
    Histogram* parent  # if there is one, it becomes the histogram of its other rows


cdef class Histograms:
    cdef HistogramBuilder builder
    cdef Arena arena
    cdef BinnedTable binned


cdef Status fill_histogram(
    HistogramBuilder* builder, Filling filling, int thread, bint parallel, Histogram** made
) noexcept nogil
cdef void release_histogram(HistogramBuilder* builder, Histogram* histogram) noexcept nogil
cdef bint is_pool_full(HistogramBuilder* builder) noexcept nogil


cdef inline Cell bin_at(const Cell* sums, intp b) noexcept nogil:
    return minus(sums[b + 1], sums[b])
