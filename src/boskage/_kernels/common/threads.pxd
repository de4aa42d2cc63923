from .types cimport Status, intp

ctypedef Status (*Job)(void* context, intp task, int thread) noexcept nogil
ctypedef void (*RangeTask)(void* context, intp start, intp end, int thread) noexcept nogil


cdef class ThreadPool:
    cdef readonly int size
    cdef intp stopping, n_started, n_finished
    cdef Status status
    cdef double next_poll
    cdef object progress, error

    cdef Status run(self, Job job, void* context, intp n_tasks) noexcept nogil
    cdef void run_ranges(
        self, RangeTask task_range, void* context, intp n_tasks, bint parallel
    ) noexcept nogil
    cdef int finish(self, Job job, void* context, intp n_tasks) except -1
    cdef void work(self, Job job, void* context, intp n_tasks, int thread) noexcept nogil
    cdef bint stopped(self, int thread) noexcept nogil
    cdef void poll(self) noexcept
    cdef int check(self, Status status) except -1
