from ..common.types cimport Status
from ..splitter.worker cimport Task, Worker
from ..tree.builder cimport TreeBuilder


cdef Status grow_tree(Worker* worker, Task root, TreeBuilder* tree, bint parallel) noexcept nogil
