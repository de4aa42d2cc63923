"""Squared error under an L1 penalty on the leaves' values. It rescores the sums of squared error.

The penalty is the response's `noise`: a sum of gradients below it counts as zero. A node's `value`
is still that without the penalty.
"""

from libc.math cimport fabs

from ..common.types cimport intp, own_doubles, padded, u64, vectorised
from .criterion cimport Buckets, Cuts, Response, Sample, Scorer, at_least_tiny
from .squared_error cimport SQUARED, describe_squared

ctypedef struct Penalised:
    # One node, in its response's units.
    double weight  # with both L2 terms
    double centre
    double l1
    double score  # as a leaf

cdef Scorer WITH_L1 = Scorer(
    sweep_with_l1, score_edges_with_l1, score_totals, NULL, False, False, False
)


cdef void describe_with_l1(
    Response* response, const Sample* samples, intp n, double l2
) noexcept nogil:
    describe_squared(response, samples, n, l2)
    if response.scorer != NULL:
        response.scorer, response.gain_offset = &WITH_L1, 0


cdef inline double leaf_score(double gradient, double weight, double l1) noexcept nogil:
    cdef double shrunk = max(fabs(gradient) - l1, 0.0)
    return shrunk * shrunk / at_least_tiny(weight)


cdef inline Penalised node_of(const Response* response) noexcept nogil:
    cdef double weight = response.total.weight, centre = response.centre / response.unit
    cdef double l1 = response.noise / response.weight / response.unit
    return Penalised(
        weight, centre, l1, leaf_score(centre * weight, weight - response.l2_term.weight, l1)
    )


cdef inline double gain(Penalised node, double weight, double deviation) noexcept nogil:
    """Of a cut whose left child has these sums."""
    cdef double rest = node.weight - weight
    cdef double left = leaf_score(node.centre * weight + deviation, weight, node.l1)
    cdef double right = leaf_score(node.centre * rest - deviation, rest, node.l1)
    return max(left + right - node.score, 0.0) / node.weight


cdef inline void score(
    Penalised node, own_doubles weights, own_doubles sums, intp n, own_doubles gains
) noexcept nogil:
    cdef intp i
    for i in range(padded(n)):
        gains[i] = gain(node, weights[i], sums[i])


cdef vectorised score_totals(
    const Response* response, double* lefts, intp n, Cuts* cuts
) noexcept nogil:
    score(node_of(response), cuts.left_weight, cuts.left_sum, n, cuts.gains)


cdef void sweep_with_l1(
    const Response* response, const u64* order, intp n, const double* sums, intp stride, Cuts* cuts
) noexcept nogil:
    SQUARED.sweep(response, order, n, sums, stride, cuts)
    score_totals(response, NULL, n, cuts)


cdef void score_edges_with_l1(
    const Response* response, Buckets* buckets, Cuts* cuts
) noexcept nogil:
    """This gain is convex too, so the corners of `peak_gain`'s hexagon bound it."""
    cdef const double* weights = buckets.sums
    cdef const double* positive = weights + buckets.stride
    cdef const double* negative = positive + buckets.stride
    cdef Penalised node = node_of(response)
    cdef double high, low, up, down
    cdef intp b
    SQUARED.score_edges(response, buckets, cuts)
    score_totals(response, NULL, buckets.count, cuts)
    for b in range(1, buckets.count if buckets.bounded else 0):
        high, low = positive[b + 1] + negative[b], positive[b] + negative[b + 1]
        up = (positive[b + 1] - positive[b]) * response.rise
        down = (negative[b] - negative[b + 1]) * response.fall
        cuts.bounds[b] = max(
            gain(node, weights[b] + up, high), gain(node, weights[b + 1] - down, high),
            gain(node, weights[b] + down, low), gain(node, weights[b + 1] - up, low),
            cuts.gains[b - 1], cuts.gains[b],
        )
