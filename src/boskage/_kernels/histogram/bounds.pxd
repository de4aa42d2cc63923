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
from ..common.types cimport bits_of, intp, own_u32s, u32
from ..data.columns cimport Column
from .binning cimport Binning
from .cells cimport Cell, Grid, centred_squares, minus, most_absolute, most_squares

ctypedef struct Frame:
    # The node, whose `weight` includes the L2 penalty of each side.
    Grid grid
    double weight
    double centre
    double spread
    double l2

ctypedef struct Highs:
    # Like the bounds, these are grades of gains.
    u32 edge
    u32 bound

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
    double left
    double right
    double deviation
    double per_balance
    double gain


cdef inline u32 grade(double gain) noexcept nogil:
    """The upper half of a number, which orders as it does."""
    return key_of(bits_of(gain))


cdef inline Frame frame_for(Cell total, Grid grid, double l2) noexcept nogil:
    cdef double centre = total.sum / (total.weight + 2 * l2)
    cdef double spread = sqrt(max(centred_squares(total, centre) / total.weight, 1e-290))
    return Frame(grid, total.weight + 2 * l2, centre, spread, l2)


cdef inline Highs bound_column(
    const Column* column, const Binning* resolution, const Cell* sums, Frame frame,
    const Limits* limits, u32* bounds,
) noexcept nogil:
    """Bound the cuts of each bin, its edges included, or with `limits` only the allowed ones.

    The bins of levels and of missing values get the highest key, so that they are never pruned.
    """
    cdef Highs highs = Highs(0, 0)
    cdef intp first
    memset(bounds, 0xFF if column.categorical else 0, resolution.count * sizeof(u32))
    if column.categorical:
        return Highs(0xFFFFFFFFU, 0)  # nothing is inside its bins, so it is tried with the edges
    for first in range(2 if column.has_missing and sums[1].count else 1):
        raise_bounds(
            resolution.count - first, resolution.starts + first, sums + first, frame, limits,
            bounds + first, &highs,
        )
    if column.has_missing:
        bounds[0] = 0xFFFFFFFFU
    return highs


cdef inline void raise_bounds(
    intp n, const u32* starts, const Cell* sums, Frame frame, const Limits* limits,
    own_u32s bounds, Highs* highs,
) noexcept nogil:
    """Raise the bounds to cover the cuts that leave all rows before sums[0] on the right."""
    cdef Cell before, after, base = sums[0]
    cdef Edge low, high
    cdef u32 edge = highs.edge, peak = highs.bound, inside
    cdef intp b
    for b in range(n):
        before, after = sums[b], sums[b + 1]
        low, high = edge_at(minus(before, base), frame), edge_at(minus(after, base), frame)
        inside = grade(most_inside(minus(after, before), low, high, frame, limits))
        inside &= -<u32>(starts[b + 1] - starts[b] > 1)
        if limits != NULL:
            low.gain, high.gain = allowed_gain(low, limits), allowed_gain(high, limits)
        bounds[b] = max(bounds[b], inside, grade(max(low.gain, high.gain)))
        edge, peak = max(edge, grade(high.gain)), max(peak, bounds[b])
    highs[0] = Highs(edge, peak)


cdef inline Edge edge_at(Cell sums, Frame frame) noexcept nogil:
    cdef double weight = sums.weight + frame.l2, tiny = 1e-12 * (frame.weight - 2 * frame.l2)
    cdef double left = max(weight, tiny), right = max(frame.weight - weight, tiny)
    cdef double deviation = sums.sum - frame.centre * weight, per_balance = 1 / (left * right)
    return Edge(left, right, deviation, per_balance, deviation * deviation * per_balance)


cdef inline Interval allowed_deviations(double left, double right, const Limits* limits) noexcept nogil:
    """Where D must lie if the children weigh at most `left` and `right`. It may be empty."""
    return Interval(
        -min(limits.fall * left, limits.rise * right, limits.max_negative) - limits.tolerance,
        min(limits.rise * left, limits.fall * right, limits.max_positive) + limits.tolerance,
    )


cdef inline double allowed_gain(Edge edge, const Limits* limits) noexcept nogil:
    cdef Interval allowed = allowed_deviations(edge.left, edge.right, limits)
    return edge.gain if (allowed.low <= edge.deviation) & (edge.deviation <= allowed.high) else 0.0


cdef inline double most_inside(
    Cell cell, Edge low, Edge high, Frame frame, const Limits* limits
) noexcept nogil:
    cell.squares = most_squares(cell, frame.grid)
    cdef double squares = fabs(centred_squares(cell, frame.centre))
    # The second is no less than sqrt(weight * squares), whatever the spread is.
    cdef double absolute = min(
        most_absolute(cell, frame.grid) + fabs(frame.centre) * cell.weight,
        cell.weight * (frame.spread / 2) + squares * (0.5 / frame.spread),
    )
    cdef double reach = (fabs(low.deviation + high.deviation) + absolute) / 2
    cdef Interval allowed
    if limits != NULL:
        allowed = allowed_deviations(high.left, low.right, limits)
        allowed.low = max(allowed.low, (low.deviation + high.deviation - absolute) / 2)
        allowed.high = min(allowed.high, (low.deviation + high.deviation + absolute) / 2)
        reach = max(-allowed.low, allowed.high) if allowed.low <= allowed.high else 0.0
    return min(
        reach * reach * max(low.per_balance, high.per_balance),
        (low.gain * low.right + squares + high.gain * high.left) * (1 / frame.weight),
    )
