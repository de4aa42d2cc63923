from .base cimport Status, intp, u32
from .builder cimport Builder
from .nodes cimport Node
from .response cimport Sample, View
from .search cimport Searcher, Split

ctypedef struct Rows:
    # A list of rows, ascending within each node, with their weights and first targets.
    u32* rows
    Sample* samples


cdef Status partition(
    Searcher* searcher, const Split* split, const View* view, const u32* positions,
    Rows source, Rows target, Builder* tree, Node* node, intp* n_left,
) noexcept nogil
