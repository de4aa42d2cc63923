from .base cimport u64
from .cuts cimport Split
from .response cimport View
from .scan cimport Keys
from .searcher cimport Searcher


cdef void try_alone(
    Searcher* searcher, const View* view, Keys* keys, u64 seed, Split* split
) noexcept nogil
