# Choosing among scored cuts.

from ..common.types cimport bits_of, from_bits, i64, intp, padded, u32
from ..criteria.criterion cimport NO_TIE, Cuts, NodeView, Response, at_least_tiny, balance

cdef enum Missing:
    NONE_MISSING
    MISSING_GO_LEFT
    MISSING_GO_RIGHT

ctypedef struct Cut:
    double gain  # negative if there is no valid cut
    u32 key  # keys up to this one go left

ctypedef struct Split:
    double net_gain  # what splits compete on: the gain, less any bias. Negative if none is found.
    double gain
    intp priority  # the lowest wins a tie
    intp feature
    Missing missing
    u32 rank  # best splits of numbers: ranks up to this one go left
    double threshold  # random splits of numbers
    u32* keys  # the node's keys, if they are still as gathered; or NULL
    u32* right_ranks  # splits of categories
    intp n_right

cdef enum:
    POSITION_BITS = 16
    POSITION_MASK = (1 << POSITION_BITS) - 1


cdef inline i64 cut_key(double gain, i64 position) noexcept nogil:
    """Orders cuts by gain, rounded so that equal gains tie, and then by lowest position."""
    return ((<i64>bits_of(gain) + (1 << (POSITION_BITS - 1))) | POSITION_MASK) - position


cdef inline double gain_of(i64 cut_key) noexcept nogil:
    return from_bits(cut_key & ~<i64>POSITION_MASK) if cut_key >= 0 else -1


cdef inline intp position_of(i64 cut_key) noexcept nogil:
    return ~cut_key & POSITION_MASK


cdef inline bint beats(double net_gain, intp priority, const Split* rival) noexcept nogil:
    return net_gain > rival.net_gain or (
        net_gain == rival.net_gain >= 0 and priority < rival.priority
    )


cdef inline void take_cut(Split* split, Cut cut, Missing missing) noexcept nogil:
    split.net_gain = split.gain = cut.gain
    split.rank = cut.key
    split.missing = missing
    if missing == MISSING_GO_LEFT and cut.key == 0:  # missing values alone always go right
        split.rank, split.missing = 0x7FFFFFFF, MISSING_GO_RIGHT


cdef inline void apply_limits(
    const NodeView* view, Cuts* cuts, intp n, int direction
) noexcept nogil:
    """Bar the cuts that leave a child too light, or break a monotonic constraint.

    When ties are being broken, score those that tie by their balance.
    """
    cdef const Response* response = view.responses
    cdef double* gains = cuts.gains
    cdef const double* weights = cuts.left_weight
    cdef double least, most, left, right
    cdef intp i
    if view.tied_gain != NO_TIE:
        for i in range(n):
            if gains[i] >= view.tied_gain:
                gains[i] = balance(weights[i], response.total.weight)
            else:
                gains[i] = -1
    if view.min_weight > 0:
        least = response.l2_term.weight + view.min_weight
        most = response.total.weight - least
        for i in range(padded(n)):
            gains[i] = gains[i] if (weights[i] >= least) & (weights[i] <= most) else -1
    if direction:
        for i in range(n):
            left, right = cuts.left_sum[i], cuts.spare[i]
            if not response.scorer.medians:
                right = (response.total.value - left) / at_least_tiny(
                    response.total.weight - weights[i]
                )
                right = response.centre + response.unit * right
                left = response.centre + response.unit * left / at_least_tiny(weights[i])
            if (
                (min(left, right) < view.lower) | (max(left, right) > view.upper)
                | (direction * (right - left) < 0)
            ):
                gains[i] = -1


cdef inline i64 best_cut_key(const double* gains, intp n) noexcept nogil:
    cdef i64 best = -1
    cdef intp i
    for i in range(padded(n)):
        best = max(best, cut_key(gains[i], i) | ((n - 1 - i) >> 63))
    return best


cdef inline void merge_output(
    double* total, const double* more, const NodeView* view, intp response, intp n
) noexcept nogil:
    """Fold one output's gains or bounds into the node's."""
    cdef double scale = view.responses[response].relative_scale
    cdef intp i
    if view.n_responses > 1:
        for i in range(padded(n)):
            total[i] = (total[i] if response else 0) + scale * more[i]
