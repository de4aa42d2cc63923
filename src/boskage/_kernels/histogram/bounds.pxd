# The most that a cut inside a bin can gain, from the sums at the bin's edges alone.
#
# A cut gains D**2 / (L R), where D sums the left rows' weighted deviations, and L and R are the
# children's weights. Let the edges be 0 and 1, and let the rows between them have the sums A of
# |weight * deviation| and Q of weight * deviation**2. Then a cut between the edges gains at most
#   (|D0 + D1| + A)**2 / (4 min(L R)), as if the rows of one sign came first; and
#   (D0**2 / L0 + Q + D1**2 / R1) / (L + R), as if each of those rows had a leaf to itself.

from libc.math cimport fabs, sqrt
from libc.string cimport memset

from ..common.sort cimport key_of
from ..common.tolerances cimport WEIGHT_NOISE
from ..common.types cimport bits_of, intp, own_u32s, u32
from ..data.columns cimport Column
from .binning cimport Binning
from .cells cimport Cell, Grid, bound_absolute, bound_squares, centred_squares, minus

cdef extern from *:
    # Keeps the reciprocal of a constant node's spread finite.
    const double MIN_VARIANCE "1e-290"

ctypedef struct NodeStats:
    # `weight` includes the L2 term of each child.
    Grid grid
    double weight
    double centre
    double spread  # the standard deviation about the centre
    double l2

ctypedef struct MaxGains:
    # Of one column, each as a `gain_key`.
    u32 edge  # the highest gain of a cut between bins
    u32 bound  # the highest bound of a bin

ctypedef struct Limits:
    # What monotonic constraints allow. The children's values are centre + D / L and centre - D / R.
    double rise  # how far a child's value may lie above the centre
    double fall  # and below it
    double max_positive  # of D: 0 if the feature's direction forbids that sign, otherwise infinite
    double max_negative
    double tolerance  # of D

ctypedef struct Interval:
    double low
    double high

ctypedef struct Edge:
    # A cut between two bins.
    double left  # L
    double right  # R
    double deviation  # D
    double per_balance  # 1 / (L R)
    double gain


cdef inline u32 gain_key(double gain) noexcept nogil:
    """The upper 32 bits of a gain, which order as gains do."""
    return key_of(bits_of(gain))


cdef inline NodeStats node_stats(Cell total, Grid grid, double l2) noexcept nogil:
    cdef double centre = total.sum / (total.weight + 2 * l2)
    cdef double spread = sqrt(max(centred_squares(total, centre) / total.weight, MIN_VARIANCE))
    return NodeStats(grid, total.weight + 2 * l2, centre, spread, l2)


cdef inline MaxGains bound_column(
    const Column* column, const Binning* binning, const Cell* sums, NodeStats node,
    const Limits* limits, u32* bounds,
) noexcept nogil:
    """Bound the cuts of each bin, its edges included, or with `limits` only the allowed ones.

    The bins of levels and of missing values get the highest key, so that they are never pruned.
    """
    cdef MaxGains max_gains = MaxGains(0, 0)
    cdef intp first
    memset(bounds, 0xFF if column.categorical else 0, binning.count * sizeof(u32))
    if column.categorical:
        return MaxGains(0xFFFFFFFFU, 0)  # no cut lies inside a bin, so it is tried with the edges
    for first in range(2 if column.has_missing and sums[1].count else 1):
        update_bounds(
            binning.count - first, binning.starts + first, sums + first, node, limits,
            bounds + first, &max_gains,
        )
    if column.has_missing:
        bounds[0] = 0xFFFFFFFFU
    return max_gains


cdef inline void update_bounds(
    intp n, const u32* starts, const Cell* sums, NodeStats node, const Limits* limits,
    own_u32s bounds, MaxGains* max_gains,
) noexcept nogil:
    """Raise the bounds to cover the cuts that leave all rows before sums[0] on the right."""
    cdef Cell before, after, base = sums[0]
    cdef Edge low, high
    cdef u32 edge = max_gains.edge, highest = max_gains.bound, inside
    cdef intp b
    for b in range(n):
        before, after = sums[b], sums[b + 1]
        low, high = edge_at(minus(before, base), node), edge_at(minus(after, base), node)
        inside = gain_key(bound_inside(minus(after, before), low, high, node, limits))
        inside &= -<u32>(starts[b + 1] - starts[b] > 1)
        if limits != NULL:
            low.gain, high.gain = allowed_gain(low, limits), allowed_gain(high, limits)
        bounds[b] = max(bounds[b], inside, gain_key(max(low.gain, high.gain)))
        edge, highest = max(edge, gain_key(high.gain)), max(highest, bounds[b])
    max_gains[0] = MaxGains(edge, highest)


cdef inline Edge edge_at(Cell sums, NodeStats node) noexcept nogil:
    cdef double weight = sums.weight + node.l2
    cdef double tiny = WEIGHT_NOISE * (node.weight - 2 * node.l2)
    cdef double left = max(weight, tiny), right = max(node.weight - weight, tiny)
    cdef double deviation = sums.sum - node.centre * weight, per_balance = 1 / (left * right)
    return Edge(left, right, deviation, per_balance, deviation * deviation * per_balance)


cdef inline Interval allowed_deviations(
    double left, double right, const Limits* limits
) noexcept nogil:
    """Where D must lie if the children weigh at most `left` and `right`. It may be empty."""
    return Interval(
        -min(limits.fall * left, limits.rise * right, limits.max_negative) - limits.tolerance,
        min(limits.rise * left, limits.fall * right, limits.max_positive) + limits.tolerance,
    )


cdef inline double allowed_gain(Edge edge, const Limits* limits) noexcept nogil:
    cdef Interval allowed = allowed_deviations(edge.left, edge.right, limits)
    return edge.gain if (allowed.low <= edge.deviation) & (edge.deviation <= allowed.high) else 0.0


cdef inline double bound_inside(
    Cell cell, Edge low, Edge high, NodeStats node, const Limits* limits
) noexcept nogil:
    cell.squares = bound_squares(cell, node.grid)
    cdef double squares = fabs(centred_squares(cell, node.centre))
    # The second is no less than sqrt(weight * squares), whatever the spread is.
    cdef double absolute = min(
        bound_absolute(cell, node.grid) + fabs(node.centre) * cell.weight,
        cell.weight * (node.spread / 2) + squares * (0.5 / node.spread),
    )
    cdef double max_deviation = (fabs(low.deviation + high.deviation) + absolute) / 2
    cdef Interval allowed
    if limits != NULL:
        allowed = allowed_deviations(high.left, low.right, limits)
        allowed.low = max(allowed.low, (low.deviation + high.deviation - absolute) / 2)
        allowed.high = min(allowed.high, (low.deviation + high.deviation + absolute) / 2)
        max_deviation = max(-allowed.low, allowed.high) if allowed.low <= allowed.high else 0.0
    return min(
        max_deviation * max_deviation * max(low.per_balance, high.per_balance),
        (low.gain * low.right + squares + high.gain * high.left) * (1 / node.weight),
    )
