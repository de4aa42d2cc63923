from .base cimport intp, u8, u16, u32, u64
from .columns cimport KeyRange
from .memory cimport Arena
from .response cimport Buckets, Cuts, View

cdef enum:
    MAX_BUCKETS = 1024
    MAX_CELLS = 1 << 16
    PANEL_CELLS = 64 * 64 * 8  # [side, place, lane]
    # The first bucket, often a column's many zeros, is filled in several copies, so that
    # consecutive additions need not wait for each other.
    COPIES = 4

ctypedef struct Cut:
    double gain  # negative if there is no valid cut
    u32 key  # keys up to this one go left

ctypedef struct Keys:
    u32* keys
    KeyRange range
    int direction  # 1 if the left child's value may not exceed the right's, -1 the reverse, or 0

ctypedef struct Scanner:
    Cuts cuts
    Cuts more_cuts  # for outputs after the first
    double* cells
    double* sums
    double* panel_cells  # zeroed between uses
    u64* order
    u64* spare
    u16* columns  # of each row's cell
    u8* alive
    Keys keys  # for callers to fill


cdef int init_scanner(Scanner* scanner, Arena arena, intp n_rows, intp n_classes) except -1
cdef Cut scan(Scanner* scanner, const View* view, const Keys* keys, double floor) noexcept nogil
cdef Cut best_edge(
    Scanner* scanner, const View* view, Buckets* buckets, int direction
) noexcept nogil
cdef void fill_buckets(
    Scanner* scanner, const View* view, const Keys* keys, int shift, const Buckets* buckets
) noexcept nogil


cdef inline intp bucket_stride(intp count) noexcept nogil:
    return (count + COPIES + 15) & ~7


cdef inline intp bucket_rows(const View* view) noexcept nogil:
    """An upper limit on the rows of cells, or of sums, that the view's responses take."""
    return view.n_sides + 2 * view.n_responses


cdef inline intp rows_of(const View* view, intp response) noexcept nogil:
    return view.responses[response].n_sides + 2
