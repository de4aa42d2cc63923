"""Half the Poisson deviance. An item's value is its fraction of the node's weighted target."""

from ..common.fast_math cimport fast_log, x_log_x
from ..common.tolerances cimport SUM_NOISE, WEIGHT_NOISE
from ..common.types cimport intp, own_doubles, padded, u64, vectorised
from .criterion cimport (
    Buckets, Cuts, Item, Response, Sample, Scorer, at_least_tiny, reciprocal, run_totals,
)
from .squared_error cimport describe_squared

cdef extern from *:
    """
    #define NOISE_PER_ROW 1e-15
    #define LEAST_FRACTION 1e-100
    #define BARRED -1e300
    """
    const double NOISE_PER_ROW  # a few roundings of a sum of at most 1
    const double LEAST_FRACTION  # keeps the logarithm of an empty child finite
    const double BARRED  # a gain that stays negative when other outputs' are added

cdef Scorer POISSON = Scorer(sweep, score_edges, score_totals, NULL, False, False, False)


cdef void describe_poisson(
    Response* response, const Sample* samples, intp n, double l2
) noexcept nogil:
    describe_squared(response, samples, n, 0)
    response.impurity_at = impurity_at
    if response.scorer == NULL:
        return
    cdef double ratio, deviance = 0
    cdef intp i
    if samples[0].target > 4 * response.value:  # a mean taken about that target has lost digits
        response.value = 0
        for i in range(n):
            response.value += response.items[i].weight * samples[i].target
    cdef double per_mean = reciprocal(response.value)
    for i in range(n):
        ratio = samples[i].target * per_mean
        response.items[i].value = response.items[i].weight * ratio
        response.labels[i] = 0
        deviance += response.items[i].weight * (x_log_x(ratio) - (ratio - 1))
    response.scorer = &POISSON
    response.n_labels = 1
    response.centre = 0
    response.unit = response.value
    response.noise = WEIGHT_NOISE + NOISE_PER_ROW * n
    response.total = Item(1, 1)
    response.max_gain = max(deviance, 0.0)
    response.impurity = response.max_gain * response.value
    response.scale = response.weight * response.value


cdef double impurity_at(
    const Response* response, const Sample* samples, intp n, double value
) noexcept nogil:
    cdef double ratio = response.value * reciprocal(value)
    return response.impurity + value * max(x_log_x(ratio) - (ratio - 1), 0.0)


cdef inline double gain(double weight, double fraction) noexcept nogil:
    return (
        fraction * fast_log(max(fraction, LEAST_FRACTION) / at_least_tiny(weight))
        + (1 - fraction) * fast_log(max(1 - fraction, LEAST_FRACTION) / at_least_tiny(1 - weight))
    )


cdef inline void score(
    own_doubles weights, own_doubles sums, intp n, double noise, own_doubles gains
) noexcept nogil:
    """A child whose targets are all zero would predict a rate of zero, so that cut is barred."""
    cdef double value
    cdef intp i
    for i in range(padded(n)):
        value = max(gain(weights[i], sums[i]), 0.0)
        gains[i] = value if min(sums[i], 1 - sums[i]) > noise else BARRED


cdef vectorised sweep(
    const Response* response, const u64* order, intp n, const double* sums, intp stride, Cuts* cuts
) noexcept nogil:
    cdef Item left = Item(0, 0)
    if sums != NULL:
        left = Item(sums[0], sums[stride])
    run_totals(response.items, order, n, left, cuts)
    score(cuts.left_weight, cuts.left_sum, n, response.noise, cuts.gains)


cdef vectorised score_totals(
    const Response* response, double* lefts, intp n, Cuts* cuts
) noexcept nogil:
    score(cuts.left_weight, cuts.left_sum, n, response.noise, cuts.gains)


cdef vectorised score_edges(const Response* response, Buckets* buckets, Cuts* cuts) noexcept nogil:
    """The gain is convex, so it is bounded by the corners of each bucket's box."""
    cdef const Item* cells = <Item*>buckets.cells
    cdef double* weights = buckets.sums
    cdef double* sums = weights + buckets.stride
    cdef double* bounds = cuts.bounds
    cdef Item left = Item(0, 0)
    cdef intp b
    weights[0] = sums[0] = 0
    for b in range(buckets.count):
        left.weight += cells[b].weight
        left.value += cells[b].value
        cuts.left_weight[b] = weights[b + 1] = left.weight
        cuts.left_sum[b] = sums[b + 1] = left.value
    score(cuts.left_weight, cuts.left_sum, buckets.count, response.noise, cuts.gains)
    if buckets.bounded:
        # It grows with the distance from weight == fraction, so only two corners can be highest.
        for b in range(1, 1 + padded(buckets.count - 1)):
            bounds[b] = max(gain(weights[b], sums[b + 1]), gain(weights[b + 1], sums[b]))
            bounds[b] += SUM_NOISE
