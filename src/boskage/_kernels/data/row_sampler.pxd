from ..common.types cimport i64, intp, u32, u64


cdef class Sampler:
    cdef const u32[::1] members, unit_of_row
    cdef const i64[::1] starts, draws
    cdef const double[::1] odds
    cdef bint replace, listed, grouped, uneven
    cdef readonly intp n_rows

    cdef void draw(self, u64 seed, u32* counts) noexcept nogil
