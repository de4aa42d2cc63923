from ..common.types cimport intp

cdef enum:
    MAX_BINS = 256  # with the one for missing values

ctypedef struct Distinct:
    double value
    double weight  # of the rows that have it


cdef intp choose_bins(
    const Distinct* values, intp n, intp max_bins, intp* starts, double* step
) noexcept nogil
