from ..common.types cimport Status
from ..splitter.worker cimport Branch, Task, Worker


cdef Status sum_root(Worker* worker, const double* weights, Task* root) noexcept nogil
cdef Status sum_children(
    Worker* worker, const Branch* branch, bint parallel, Task* children
) noexcept nogil
cdef void review_sums(Worker* worker, Task* task) noexcept nogil
