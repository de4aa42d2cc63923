# The most that a cut inside a bin can gain, from the bin's sums alone.
#
# A cut gains D**2 / B, where D sums the left rows' weighted deviations and B is the product of the
# children's weights. Across a bin, D strays from the straight line between its values at the edges
# by no more than
#   (sum |w t| + |sum w t|) / 2, if the rows of one sign came first; and
#   sqrt(S s (1 - s)) at a share s of its weight, where S = sum w * sum w t**2 - (sum w t)**2.
# Along the line the gain is convex and B is concave. So the root of the gain exceeds its greater
# value at the edges by at most the first over sqrt(min B), and at most sqrt(S) / sum sqrt(B).

from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memset

from .base cimport SLACK, bits_of, from_bits, i64, intp, own_doubles, padded
from .bins cimport MAX_BINS, Grain, is_wide
from .cells cimport Cell, Grid, most_absolute, most_squares
from .columns cimport Column

ctypedef struct Frame:
    Grid grid
    double weight  # of the node
    double centre
    double l2

ctypedef struct Highs:
    # Roots of gains, as are the bounds.
    double edge
    double bound


cdef inline Highs bound_column(
    const Column* column, const Grain* grain, const Cell* cells, Frame frame, double* bounds
) noexcept nogil:
    cdef Highs highs = Highs(0, 0)
    cdef intp first
    if column.categorical:
        return Highs(INFINITY, 0)  # nothing is inside its bins, so it is tried with the edges
    memset(bounds, 0, grain.count * sizeof(double))
    for first in range(2 if column.has_missing and cells[0].tally else 1):
        raise_bounds(grain, cells, first, frame, bounds, &highs)
    return highs


cdef inline void raise_bounds(
    const Grain* grain, const Cell* cells, intp first, Frame frame, double* bounds, Highs* highs
) noexcept nogil:
    """Raise the bounds to cover the cuts that leave the bins before `first` on the right."""
    cdef double balances[MAX_BINS + SLACK]
    cdef double gains[MAX_BINS + SLACK]
    cdef double weight = 0, total = 0
    cdef intp b, n = grain.count
    for b in range(first + 1):
        balances[b] = gains[b] = 0
    for b in range(first, n):
        weight += cells[b].weight
        total += cells[b].sum
        balances[b + 1], gains[b + 1] = weight, total
    for b in range(n + 1, padded(n + 1) + 8):
        balances[b] = gains[b] = 0
    highs.edge = max(highs.edge, score_edges(balances, gains, n + 1, frame))
    highs.bound = bound_bins(grain[0], cells, balances, gains, frame.grid, bounds)


cdef inline double score_edges(
    own_doubles weights, own_doubles sums, intp n, Frame frame
) noexcept nogil:
    """Turn the left weights into roots of B, and the left sums into roots of gains."""
    cdef double left, right, tiny = 1e-12 * frame.weight
    cdef i64 highest = 0
    cdef intp b
    for b in range(padded(n)):
        left, right = weights[b] + frame.l2, frame.weight - weights[b] + frame.l2
        weights[b] = sqrt(max(left, tiny) * max(right, tiny))
        sums[b] = fabs(sums[b] - frame.centre * left) / weights[b]
        highest = max(highest, <i64>bits_of(sums[b]))
    return from_bits(highest)


cdef inline double bound_bins(
    Grain grain, const Cell* cells, own_doubles balances, own_doubles gains, Grid grid,
    own_doubles bounds,
) noexcept nogil:
    cdef double by_sign, by_spread, least, both, excess
    cdef bint tighter
    cdef i64 highest = 0
    cdef Cell cell
    cdef intp b
    for b in range(grain.count):
        cell = cells[b]
        by_sign = (most_absolute(cell, grid) + fabs(cell.sum)) / 2
        by_spread = sqrt(max(most_squares(cell, grid) * cell.weight - cell.sum * cell.sum, 0.0))
        least, both = min(balances[b], balances[b + 1]), balances[b] + balances[b + 1]
        tighter = by_sign * both < by_spread * least
        excess = (by_sign if tighter else by_spread) / (least if tighter else both)
        excess = excess if is_wide(&grain, b) else 0
        bounds[b] = max(bounds[b], max(gains[b], gains[b + 1]) + excess)
        highest = max(highest, <i64>bits_of(bounds[b]))
    return from_bits(highest)
