from ..common.memory cimport Arena
from ..common.types cimport intp, u32, u64
from ..criteria.criterion cimport Buckets, Cuts, NodeView
from ..data.columns cimport KeyRange
from .cuts cimport Cut

cdef enum:
    LANE_CELLS = 1 << 15  # [label, place, lane]

ctypedef struct Keys:
    u32* keys
    KeyRange range
    int direction  # 1 if the left child's value may not exceed the right's, -1 the reverse, or 0

ctypedef struct Scanner:
    Cuts cuts
    Cuts more_cuts  # for outputs after the first
    double* cells
    double* sums
    double* lane_cells
    u64* order
    u64* spare
    Keys keys  # for callers to fill


cdef int init_scanner(Scanner* scanner, Arena arena, intp n_rows, intp n_classes) except -1
cdef Cut scan(Scanner* scanner, const NodeView* view, const Keys* keys, double floor) noexcept nogil
cdef Cut best_edge(
    Scanner* scanner, const NodeView* view, Buckets* buckets, int direction
) noexcept nogil
