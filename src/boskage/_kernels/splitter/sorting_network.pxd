from ..common.types cimport intp, u32

cdef enum:
    MOST_PLACES = 128
    WIDTH = 16  # lists that are sorted side by side


cdef void sort_lanes(u32* keys, intp n, intp n_lanes) noexcept nogil
