from cpython.pythread cimport PyThread_type_lock

from ..common.memory cimport Arena
from ..common.types cimport Status, intp, u32
from ..data.columns cimport Table
from .binning cimport Bins
from .bounds cimport MaxGains
from .cells cimport Cell, Grid, minus
from .feature_groups cimport BinnedTable, Layout

cdef enum:
    MIN_HISTOGRAM_ROWS = 100  # of a node; a smaller one is split faster from its rows

ctypedef struct Histogram:
    int resolution
    Cell total
    Cell* sums  # for each column, of all rows before each bin, and then the total
    u32* bounds  # of each bin
    MaxGains* max_gains  # of each column
    Histogram* next_free

ctypedef struct HistogramBuilder:
    # Makes the histograms of one tree at a time.
    const Table* table
    Bins bins
    Layout layout
    double l2
    # These three are by row.
    const double* weights
    const double* targets
    Cell* terms  # rounded to the grid
    Grid grid
    Cell* scratch  # for each thread, the cells of one group; zeroed between uses
    void* threads
    void* arena
    # The pool. Each thread may take a histogram or two beyond its capacity.
    Histogram* free_list
    intp n_in_use
    intp capacity
    PyThread_type_lock lock

ctypedef struct HistogramRequest:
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


cdef Status build_histogram(
    HistogramBuilder* builder, HistogramRequest request, int thread, bint parallel,
    Histogram** histogram,
) noexcept nogil
cdef void release_histogram(HistogramBuilder* builder, Histogram* histogram) noexcept nogil
cdef bint is_pool_full(HistogramBuilder* builder) noexcept nogil


cdef inline Cell bin_at(const Cell* sums, intp b) noexcept nogil:
    return minus(sums[b + 1], sums[b])
