from ..common.memory cimport Arena
from ..common.types cimport intp, u8, u32, u64

ctypedef struct Subsample:
    u32* rows
    u8* taken  # a bit for each row, which is clear between draws
    double* odds  # the running total of the weights that are left


cdef class Subsampler:
    cdef const double[::1] weights, odds
    cdef bint replace, weighted
    cdef intp n_rows, size

    cdef Subsample reserve(self, Arena arena) except *
    cdef void draw(self, u64 seed, Subsample drawn) noexcept nogil
    cdef void draw_weighted(self, u64 seed, Subsample drawn) noexcept nogil
