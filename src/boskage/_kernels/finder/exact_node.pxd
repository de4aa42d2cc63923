from ..common.memory cimport Arena
from ..common.types cimport Status
from ..tree.builder cimport TreeBuilder
from ..splitter.worker cimport Branch, Problem, Task, Worker


cdef int init_worker(Worker* worker, Arena arena, const Problem* problem, int thread) except -1
cdef Status find_branch(
    Worker* worker, Task* task, TreeBuilder* tree, bint parallel, Branch* branch
) noexcept nogil
cdef Status plan_children(
    Worker* worker, const Branch* branch, bint parallel, Task* children
) noexcept nogil
cdef Status record_leaf(
    Worker* worker, const Task* task, TreeBuilder* tree, bint is_pure
) noexcept nogil
