from cpython.pythread cimport PyThread_type_lock

from .types cimport intp

ctypedef struct Header:
    void* next_made
    void* next_free


cdef class BlockPool:
    cdef intp size, n_taken
    cdef Header* made
    cdef Header* free
    cdef PyThread_type_lock lock

    cdef void* take(self) noexcept nogil
    cdef void give(self, void* block) noexcept nogil
    cdef intp count_taken(self) noexcept nogil
    cdef void take_back_all(self) noexcept nogil
