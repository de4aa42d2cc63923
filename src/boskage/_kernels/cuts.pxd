# Choosing among scored cuts.

from .base cimport bits_of, from_bits, i64, intp, padded
from .response cimport Cuts, Response, View, at_least_tiny

cdef enum Missing:
    NONE_MISSING
    MISSING_GO_LEFT
    MISSING_GO_RIGHT

cdef enum:
    TICKET_BITS = 16
    TICKET_MASK = (1 << TICKET_BITS) - 1


cdef inline i64 ticket(double gain, i64 position) noexcept nogil:
    """Orders cuts by gain, rounded so that equal gains tie, and then by lowest position."""
    return ((<i64>bits_of(gain) + (1 << (TICKET_BITS - 1))) | TICKET_MASK) - position


cdef inline double gain_of(i64 ticket) noexcept nogil:
    return from_bits(ticket & ~<i64>TICKET_MASK) if ticket >= 0 else -1


cdef inline intp position_of(i64 ticket) noexcept nogil:
    return ~ticket & TICKET_MASK


cdef inline void apply_limits(const View* view, Cuts* cuts, intp n, int direction) noexcept nogil:
    """Bar the cuts that leave a child too light, or break a monotonic constraint."""
    cdef const Response* response = view.responses
    cdef double* gains = cuts.gains
    cdef const double* weights = cuts.left_weight
    cdef double least, most, left, right
    cdef intp i
    if view.min_weight > 0:
        least = response.phantom.weight + view.min_weight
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


cdef inline i64 best_ticket(const double* gains, intp n) noexcept nogil:
    cdef i64 best = -1
    cdef intp i
    for i in range(padded(n)):
        best = max(best, ticket(gains[i], i) | ((n - 1 - i) >> 63))
    return best


cdef inline void merge_output(
    double* total, const double* more, const View* view, intp response, intp n
) noexcept nogil:
    """Fold one output's gains or bounds into the node's."""
    cdef double share = view.responses[response].share
    cdef intp i
    if view.n_responses > 1:
        for i in range(padded(n)):
            total[i] = (total[i] if response else 0) + share * more[i]
