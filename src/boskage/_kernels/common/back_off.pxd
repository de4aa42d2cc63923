cimport cython


@cython.final
cdef class BackOff:
    cdef int limit
    cdef double until, pause, allowance

    cpdef int count_threads(self, int wanted, double now) noexcept nogil
    cpdef void record(
        self, int n_threads, double seconds, double working, double now
    ) noexcept nogil
