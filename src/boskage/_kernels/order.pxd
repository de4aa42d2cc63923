from .base cimport Status, intp
from .builder cimport Builder
from .split cimport Task, Worker


cdef Status grow_tree(Worker* worker, Task root, Builder* tree, bint with_team) noexcept nogil
