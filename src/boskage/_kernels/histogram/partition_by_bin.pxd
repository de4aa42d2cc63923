from ..common.types cimport Status
from ..splitter.cuts cimport Split
from ..splitter.worker cimport Branch, Worker
from ..tree.builder cimport TreeBuilder


cdef Status partition_by_bin(
    Worker* worker, const Split* split, TreeBuilder* tree, bint parallel, Branch* branch
) noexcept nogil
