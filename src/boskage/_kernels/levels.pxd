from .base cimport intp, u32, u64
from .memory cimport Arena
from .response cimport Item, View
from .scan cimport Scanner

ctypedef struct Levels:
    # The ranks present in the node, numbered by first appearance.
    intp count
    u32* ranks
    u32* number_of_rank  # plus one; zeroed between uses
    u32* numbers  # of each row's level
    u32* places  # of each level in the current order
    Item* totals
    double* axis
    u64* order
    u64* spare
    # The result: the ranks that go right. Missing values never do.
    u32* right
    intp n_right


cdef int init_levels(
    Levels* levels, Arena arena, intp n_rows, intp n_levels, intp n_sides
) except -1
cdef void list_levels(Levels* levels, const u32* ranks, intp n) noexcept nogil
cdef double best_subset(
    Levels* levels, Scanner* scanner, const View* view, u32* keys, double floor
) noexcept nogil
cdef double random_subset(
    Levels* levels, Scanner* scanner, const View* view, u32* keys, u64 seed
) noexcept nogil
