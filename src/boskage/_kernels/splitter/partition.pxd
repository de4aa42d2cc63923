from libc.math cimport INFINITY

from ..common.types cimport Status, intp, u32, u64
from ..criteria.criterion cimport NodeView, Sample
from ..data.columns cimport Table
from ..tree.builder cimport TreeBuilder
from ..tree.nodes cimport Node
from .cuts cimport Split
from .searcher cimport Searcher

ctypedef struct Rows:
    # A list of rows, ascending within each node, with their weights and first targets.
    u32* rows
    Sample* samples

ctypedef struct Outcome:
    Node node
    intp n_left


cdef Status partition_rows(
    Searcher* searcher, const Split* split, const NodeView* view, const u32* positions,
    Rows source, Rows target, TreeBuilder* tree, Outcome* outcome,
) noexcept nogil
cdef Status encode_split(
    Searcher* searcher, const Split* split, TreeBuilder* tree, Outcome* outcome
) noexcept nogil
cdef void encode_gap(u64 below, u64 above, Outcome* outcome) noexcept nogil
cdef void read_thresholds(TreeBuilder* tree, const Table* table) noexcept nogil


cdef inline Rows rows_from(Rows rows, intp start) noexcept nogil:
    return Rows(rows.rows + start, rows.samples + start)


cdef inline double midpoint(double below, double above) noexcept nogil:
    """At least `below` and less than `above`, which is NaN if only missing values go right."""
    cdef double middle = below / 2 + above / 2
    if above != above:
        return INFINITY
    return middle if below <= middle < above else below
