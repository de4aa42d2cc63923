from ..common.memory cimport Arena
from ..common.types cimport intp, u32, u64
from ..criteria.criterion cimport Item, NodeView, Response
from .buckets cimport MAX_CELLS
from .scan cimport Scanner

cdef enum:
    COPIES = 4  # of each level's cell, so that additions need not wait for each other
    MANY_LEVELS = 16  # in columns with more, the gain that chance would give is subtracted

ctypedef struct Levels:
    # The ranks present in the node, numbered by first appearance.
    intp count
    u32* ranks
    u32* number_of_rank  # plus one; zeroed between uses
    u32* numbers  # of each row's level
    u32* places  # of each level in the current order
    Item* totals
    Item* merged_items
    u32* merged_labels
    double* axis
    u64* order
    u64* spare
    double smoothing  # the weight at the mean that each level is ordered as if it had
    # The result: the ranks that go right. Missing values never do.
    u32* right
    intp n_right


cdef int init_levels(
    Levels* levels, Arena arena, intp n_rows, intp n_levels, intp n_labels
) except -1
cdef double count_effective(const NodeView* view) noexcept nogil
cdef intp merge_levels(
    const NodeView* view, u32* ranks, intp n_ranks, Item* cells, Response* merged
) noexcept nogil
cdef void list_levels(Levels* levels, const u32* ranks, intp n) noexcept nogil
cdef double best_subset(
    Levels* levels, Scanner* scanner, const NodeView* view, u32* keys, double floor
) noexcept nogil
cdef double random_subset(
    Levels* levels, Scanner* scanner, const NodeView* view, u32* keys, u64 seed
) noexcept nogil


cdef inline bint can_merge(const NodeView* view, intp n_ranks) noexcept nogil:
    """Whether a row for each level serves as well as the node's own rows, and saves time."""
    return (
        view.n > 24 + n_ranks and 2 * COPIES * n_ranks <= MAX_CELLS and view.min_rows == 1
        and view.n_responses == 1 and not view.responses.scorer.by_pairs
        and not (view.responses.scorer.by_class or view.responses.scorer.medians)
    )


cdef inline double effective(double by_weight, intp n_rows) noexcept nogil:
    """Weights as mild as a bootstrap's are overlooked: counting them cost accuracy."""
    return min(2 * by_weight, n_rows)
