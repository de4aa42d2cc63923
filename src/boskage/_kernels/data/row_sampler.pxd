from ..common.types cimport i64, intp, random_fraction, u32, u64


cdef class Sampler:
    cdef const u32[::1] members, unit_of_row
    cdef const i64[::1] starts, draws
    cdef const double[::1] odds
    cdef bint replace, listed, grouped, uneven
    cdef readonly intp n_rows

    cdef void draw(self, u64 seed, u32* counts) noexcept nogil


cdef inline intp draw_by_odds(u64* seed, const double* odds, intp n) noexcept nogil:
    cdef double point = random_fraction(seed) * odds[n - 1]
    cdef intp first = 0
    while n > 1:
        first += (n // 2) * (odds[first + n // 2 - 1] <= point)
        n -= n // 2
    return first
