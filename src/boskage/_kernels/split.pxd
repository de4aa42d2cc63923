from .base cimport Status
from .builder cimport Builder
from .memory cimport Arena
from .worker cimport Branch, Problem, Task, Worker


cdef int init_worker(Worker* worker, Arena arena, const Problem* problem, int thread) except -1
cdef Status find_branch(
    Worker* worker, Task* task, Builder* tree, bint with_team, Branch* branch
) noexcept nogil
cdef Status plan_children(
    Worker* worker, const Branch* branch, bint with_team, Task* children
) noexcept nogil
cdef Status make_leaf(Worker* worker, const Task* task, Builder* tree, bint is_pure) noexcept nogil
