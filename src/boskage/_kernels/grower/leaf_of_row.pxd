from ..common.types cimport Status, u32
from ..finder.split_finder cimport SplitFinder
from ..tree.builder cimport TreeBuilder


cdef Status find_leaves(SplitFinder finder, const TreeBuilder* tree, u32* leaves) noexcept nogil
