from .base cimport Status, intp

ctypedef Status (*Job)(void* context, intp task, int thread) noexcept nogil
ctypedef void (*Chore)(void* context, intp start, intp end, int thread) noexcept nogil


cdef class Team:
    cdef readonly int size
    cdef intp stopping, n_started, n_finished
    cdef Status status
    cdef double next_poll
    cdef object progress, error

    cdef Status run(self, Job job, void* context, intp n_tasks) noexcept nogil
    cdef void share(self, Chore chore, void* context, intp n_tasks, bint with_team) noexcept nogil
    cdef int finish(self, Job job, void* context, intp n_tasks) except -1
    cdef void work(self, Job job, void* context, intp n_tasks, int thread) noexcept nogil
    cdef bint stopped(self, int thread) noexcept nogil
    cdef void poll(self) noexcept
    cdef int check(self, Status status) except -1
