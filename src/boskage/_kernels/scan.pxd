from .base cimport intp, u32, u64
from .columns cimport KeyRange
from .cuts cimport Cut
from .memory cimport Arena
from .response cimport Buckets, Cuts, View

cdef enum:
    PANEL_CELLS = 1 << 15  # [side, place, lane]

ctypedef struct Keys:
    u32* keys
    KeyRange range
    int direction  # 1 if the left child's value may not exceed the right's, -1 the reverse, or 0

ctypedef struct Scanner:
    Cuts cuts
    Cuts more_cuts  # for outputs after the first
    double* cells
    double* sums
    double* panel_cells
    u64* order
    u64* spare
    Keys keys  # for callers to fill


cdef int init_scanner(Scanner* scanner, Arena arena, intp n_rows, intp n_classes) except -1
cdef Cut scan(Scanner* scanner, const View* view, const Keys* keys, double floor) noexcept nogil
cdef Cut best_edge(
    Scanner* scanner, const View* view, Buckets* buckets, int direction
) noexcept nogil
