from .base cimport Status
from .worker cimport Branch, Task, Worker


cdef Status sum_root(Worker* worker, const double* weights, Task* root) noexcept nogil
cdef Status sum_children(
    Worker* worker, const Branch* branch, bint with_team, Task* children
) noexcept nogil
cdef void review_sums(Worker* worker, Task* task) noexcept nogil
