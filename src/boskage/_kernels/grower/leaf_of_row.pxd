from ..common.types cimport Status, u32
from ..splitter.worker cimport Worker
from ..tree.builder cimport TreeBuilder


cdef Status find_leaves(const Worker* worker, const TreeBuilder* tree, u32* leaves) noexcept nogil
