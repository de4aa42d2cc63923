from ..common.types cimport u64
from ..criteria.criterion cimport NodeView
from .cuts cimport Split
from .scan cimport Keys
from .searcher cimport Searcher


cdef void split_feature(
    Searcher* searcher, const NodeView* view, Keys* keys, u64 seed, Split* split
) noexcept nogil
