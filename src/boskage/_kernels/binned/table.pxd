from ..common.memory cimport Arena
from ..common.threads cimport ThreadPool
from ..common.types cimport i64, intp, u8, u32
from ..data.columns cimport Columns
from .features cimport Feature

cdef enum:
    MAX_WIDTH = 8  # features in a dense segment, whose cells then fit in the nearest cache
    DENSE_PITCH = 264  # cells to such a feature; not a power of 2, which would crowd cache sets

ctypedef struct Segment:
    # Features whose cells lie together in a histogram, and are filled in one pass over the rows.
    Feature* features
    intp n_features
    intp first_cell
    intp n_cells
    # Either dense, with each row's bins side by side,
    u8* codes
    intp pitch  # from one row to the next
    # or listed, with each row's cells in ascending order, but for those of common bins.
    i64* row_starts
    u32* cells


cdef class BinnedFeatures:
    cdef Feature* features  # those that can be split
    cdef Segment* segments
    cdef intp n_features, n_segments, n_cells, n_rows, n_columns, most_bins
    cdef double cells_per_row
    cdef Columns columns
    cdef Arena arena
    cdef list column_codes

    cdef int bin(self, Feature* features, weights, intp max_bins, ThreadPool threads) except -1
    cdef int add_dense(self, intp n, intp n_threads) except -1
    cdef int add_listed(self, intp first, intp n_threads) except -1
    cdef Segment* add_segment(self, intp first, intp end) noexcept


cdef inline bint is_listed(const Segment* segment) noexcept nogil:
    return segment.codes == NULL
