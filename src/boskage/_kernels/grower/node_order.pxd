from ..common.types cimport Status
from ..finder.split_finder cimport SplitFinder
from ..splitter.worker cimport Task
from ..tree.builder cimport TreeBuilder


cdef Status grow_nodes(
    SplitFinder finder, int thread, Task root, TreeBuilder* tree, bint parallel
) noexcept nogil
