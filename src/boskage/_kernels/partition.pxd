from .base cimport Status, intp, u32, u64
from .builder cimport Builder
from .columns cimport Table
from .cuts cimport Split
from .nodes cimport Node
from .response cimport Sample, View
from .searcher cimport Searcher

ctypedef struct Rows:
    # A list of rows, ascending within each node, with their weights and first targets.
    u32* rows
    Sample* samples

ctypedef struct Outcome:
    Node node
    intp n_left
    bint missing_only  # whether it parts the missing values from all others


cdef Status partition(
    Searcher* searcher, const Split* split, const View* view, const u32* positions,
    Rows source, Rows target, Builder* tree, Outcome* outcome,
) noexcept nogil
cdef Status word_split(
    Searcher* searcher, const Split* split, Builder* tree, Outcome* outcome
) noexcept nogil
cdef void word_gap(u64 below, u64 above, Outcome* outcome) noexcept nogil
cdef void read_thresholds(Builder* tree, const Table* table) noexcept nogil


cdef inline Rows rows_from(Rows rows, intp start) noexcept nogil:
    return Rows(rows.rows + start, rows.samples + start)
