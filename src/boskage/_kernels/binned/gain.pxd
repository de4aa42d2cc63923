# The gain of cuts from their running sums, in the units of a node's grid.

from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy

from ..common.types cimport intp, padded, u64
from .cells cimport Layout, count_of, gradient_of, hessian_of

ctypedef struct Range:
    intp start
    intp stop

ctypedef struct NodeSums:
    # One node's totals, and what its cuts must respect.
    Layout layout
    u64 total
    int gradient
    int hessian
    int min_rows
    int sure_hessian  # more than fewer rows than that could have
    int min_hessian
    double l1
    double l2
    double lower
    double upper
    double score  # of the node as a leaf
    # Of both children together, each with its L2 term: their hessian, their mean gradient, and how
    # far the node's score exceeds theirs at that mean.
    float both
    float mean
    float penalty
    bint bounded  # whether values are held by more than the L2 penalty


cdef inline double best_value(double gradient, double hessian, const NodeSums* node) noexcept nogil:
    cdef double shrunk = gradient - min(max(gradient, -node.l1), node.l1)
    return min(max(shrunk / (hessian + node.l2), node.lower), node.upper)


cdef inline double score_of(
    double value, double gradient, double hessian, const NodeSums* node
) noexcept nogil:
    """Twice the fall in the penalised loss that a leaf with this value brings."""
    return value * (2 * gradient - (hessian + node.l2) * value) - 2 * node.l1 * fabs(value)


cdef inline void score_node(NodeSums* node) noexcept nogil:
    """Fill in what follows from the node's sums and limits."""
    cdef double value = best_value(node.gradient, node.hessian, node)
    cdef double both = node.hessian + 2 * node.l2, mean = node.gradient / both
    node.score = score_of(value, node.gradient, node.hessian, node)
    node.both, node.mean, node.penalty = both, mean, node.score - node.gradient * mean
    node.bounded = node.l1 > 0 or node.lower > -INFINITY or node.upper < INFINITY


cdef inline bint is_enough(u64 cell, const NodeSums* node) noexcept nogil:
    """For a leaf. Where the count has wrapped round, the hessian may vouch for the rows."""
    cdef int hessian = hessian_of(cell, node.layout), count = count_of(cell, node.layout)
    cdef bint has_rows = (count >= node.min_rows) | (hessian >= node.sure_hessian)
    return has_rows & (hessian >= node.min_hessian)


cdef inline Range allowed_cuts(
    const NodeSums* node, const u64* running, u64 offset, Range cuts
) noexcept nogil:
    """Of at least one cut, whose left sums are `running` + `offset`, those that leave enough on
    both sides. They lie together, so two binary searches find them.
    """
    cdef u64 whole = node.total - offset
    cdef intp half, first = cuts.start, last = cuts.stop - 1, n = cuts.stop - cuts.start
    while n > 1:
        half = n // 2
        first += half * (not is_enough(running[first + half - 1] + offset, node))
        last -= half * (not is_enough(whole - running[last - half + 1], node))
        n -= half
    if is_enough(running[first] + offset, node) & is_enough(whole - running[last], node):
        return Range(first, last + 1)
    return Range(0, 0)


cdef inline int order_of(float gain) noexcept nogil:
    """An integer that orders as positive gains do, since a maximum of integers vectorises."""
    cdef int bits
    memcpy(&bits, &gain, 4)
    return bits


cdef inline float highest_of(const float* gains, intp n) noexcept nogil:
    cdef float highest
    cdef int best = 0
    cdef intp i
    for i in range(n):
        best = max(best, order_of(gains[i]))
    memcpy(&highest, &best, 4)
    return highest


cdef inline float score_cuts(
    const NodeSums* sums, const u64* running, u64 offset, Range cuts, int direction, float* gains
) noexcept nogil:
    """Fill `gains`, from its start, with those of these cuts. Return the highest."""
    cdef NodeSums node = sums[0]
    cdef float highest
    cdef int best, n = cuts.stop - cuts.start
    if n <= 0:
        return 0
    running += cuts.start
    if node.bounded or direction:
        best = score_bounded(&node, running, offset, n, direction, gains)
    else:
        best = score_plain(&node, running, offset, n, gains)
    memcpy(&highest, &best, 4)
    return highest


cdef inline int score_plain(
    const NodeSums* node, const u64* running, u64 offset, int n, float* gains
) noexcept nogil:
    cdef float gain
    cdef int i, best = 0
    for i in range(<int>padded(n)):
        gain = plain_gain(node, running[i] + offset)
        gains[i] = gain = gain if i < n else 0
        best = max(best, order_of(gain))
    return best


cdef inline int score_bounded(
    const NodeSums* node, const u64* running, u64 offset, int n, int direction, float* gains
) noexcept nogil:
    cdef float gain
    cdef int i, best = 0
    for i in range(<int>padded(n)):
        gain = bounded_gain(node, running[i] + offset, direction)
        gains[i] = gain = gain if i < n else 0
        best = max(best, order_of(gain))
    return best


cdef inline float plain_gain(const NodeSums* node, u64 cell) noexcept nogil:
    """Gradients are taken about the node's mean, so that single precision is enough."""
    cdef int hessian = hessian_of(cell, node.layout)
    cdef float l2 = node.l2, left = hessian + l2, right = (node.hessian - hessian) + l2
    cdef float deviation = gradient_of(cell, node.layout) - node.mean * left
    return deviation * deviation * node.both / (left * right) - node.penalty


cdef inline float bounded_gain(const NodeSums* node, u64 cell, int direction) noexcept nogil:
    cdef double gradient = gradient_of(cell, node.layout), hessian = hessian_of(cell, node.layout)
    cdef double left = best_value(gradient, hessian, node)
    cdef double right = best_value(node.gradient - gradient, node.hessian - hessian, node)
    cdef float rise = <float>(right - left), gain = <float>(
        score_of(left, gradient, hessian, node) - node.score
        + score_of(right, node.gradient - gradient, node.hessian - hessian, node)
    )
    return gain if (rise * direction >= 0) & (rise != 0) else 0
