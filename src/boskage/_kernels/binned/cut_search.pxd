from ..common.types cimport intp, u8, u64
from .features cimport Feature
from .gain cimport NodeSums
from .table cimport Segment

cdef enum:
    # Cuts in a column's far tails often gain most, but use up a level of the tree on very few rows.
    TAIL_DISCOUNT = 2

ctypedef struct Cut:
    const Feature* feature  # NULL if no cut gains anything
    double gain
    double net_gain  # less what a set of levels would gain by chance, or a tail's discount
    intp last_left  # a bin or, of a category, a place in the order of its levels
    bint missing_right
    bint saw_missing
    u64 left

ctypedef struct Search:
    # Of one node.
    NodeSums sums
    const u64* running  # its histogram
    const u8* candidates  # by column; NULL for all
    const signed char* directions  # by column, or NULL
    bint random_thresholds
    u64 seed
    double smoothing
    double rare_rows  # a level with fewer is rare
    double max_hessian
    double chance_gain

ctypedef struct Scratch:
    # Each as long as the most bins of a feature.
    float* gains
    u64* order
    u64* spare
    u64* running


cdef void search_segment(
    const Search* search, const Segment* segment, Scratch scratch, Cut* best
) noexcept nogil
cdef intp list_right_levels(
    const Search* search, const Segment* segment, Scratch scratch, Cut* cut
) noexcept nogil


cdef inline bint is_candidate(const Search* search, const Feature* feature) noexcept nogil:
    return search.candidates == NULL or search.candidates[feature.column] != 0


cdef inline bint is_in_tail(const Feature* feature, intp b) noexcept nogil:
    """Whether the cut after this bin is."""
    cdef intp last = feature.n_bins - 1
    return b - feature.has_missing < feature.n_low_cuts or last - feature.n_high_cuts <= b < last


cdef inline bint beats(double net_gain, const Feature* feature, const Cut* best) noexcept nogil:
    """Of equal gains the first column's wins, however the features are shared among threads."""
    if best.feature == NULL:
        return net_gain > 0
    if net_gain == best.net_gain:
        return feature.column < best.feature.column
    return net_gain > best.net_gain
