from .base cimport Status
from .builder cimport Builder
from .worker cimport Task, Worker


cdef Status grow_tree(Worker* worker, Task root, Builder* tree, bint with_team) noexcept nogil
